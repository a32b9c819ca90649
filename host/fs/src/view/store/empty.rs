//! The root of a workspace that has only mounts.

use std::sync::Arc;

use super::{
    ChangeFeed, EachEntry, Identity, OpenedDir, Stamp, Store, StoreDir, StoreReader, StoredFile, Watch,
};
use crate::Cancel;
use crate::fault::Fault;

/// One directory that never holds anything.
pub(in crate::view) struct EmptyStore;

impl Store for EmptyStore {
    fn reader(self: Arc<Self>, _: &Cancel) -> Box<dyn StoreReader> {
        Box::new(Self)
    }
}

impl StoreReader for EmptyStore {
    fn open_dir(&mut self, path: &str, _: Option<Identity>) -> Result<OpenedDir, Fault> {
        if path.is_empty() { Ok(OpenedDir { identity: (0, 0), version: None }) } else { Err(Fault::Gone) }
    }

    fn list(&mut self, _: StoreDir<'_>, _: EachEntry<'_>) -> Result<bool, Fault> {
        Ok(true)
    }

    fn stat(&mut self, _: StoreDir<'_>, _: &str) -> Result<Stamp, Fault> {
        Err(Fault::Gone)
    }

    fn open(&mut self, _: StoreDir<'_>, _: &str, _: Option<&Stamp>) -> Result<StoredFile, Fault> {
        Err(Fault::Gone)
    }

    fn read_link(&mut self, _: StoreDir<'_>, _: &str) -> Result<String, Fault> {
        Err(Fault::Gone)
    }

    fn watch(&mut self, _: StoreDir<'_>, _: &Arc<ChangeFeed>, _: &str) -> Option<Watch> {
        Some(Arc::new(()))
    }
}
