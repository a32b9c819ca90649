//! A memory store's entries, as one map that is sorted by path.
//!
//! A directory exists while some key starts with its path and a `/`. One that must stay while it is empty
//! has just that as a key. So nothing here is recursive, and an update is undone by putting keys back.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;
use std::time::SystemTime;

use compact_str::CompactString;

use super::MemoryEntry;
use crate::view::store::Stamp;
use crate::view::store::embedded::{file_identity, keys_under, nanos_since_1970};
use crate::{Charge, Error, Kind, MemoryBudget, Purpose, path};

/// Roughly what an entry takes besides its path and its content.
const ENTRY_BYTES: usize = 256;

pub(super) struct Entry {
    pub(super) stamp: Stamp,
    pub(super) bytes: Arc<Vec<u8>>,
}

pub(super) struct Entries {
    by_path: BTreeMap<String, Entry>,
    /// Counts the entries ever put, so that each has an identity of its own.
    versions: u64,
    bytes: usize,
    charge: Charge,
}

/// Each key that an update has set, with what it held before.
type UndoLog = Vec<(String, Option<Entry>)>;

impl Entries {
    pub(super) fn new(budget: &MemoryBudget) -> Self {
        Self { by_path: BTreeMap::new(), versions: 0, bytes: 0, charge: budget.charge(Purpose::Kept) }
    }

    /// The file or symlink at `path`.
    pub(super) fn get(&self, path: &str) -> Option<&Entry> {
        self.by_path.get(path)
    }

    pub(super) fn is_dir(&self, path: &str) -> bool {
        path.is_empty() || self.by_path.range(keys_under(path)).next().is_some()
    }

    pub(super) fn list(&self, dir: &str) -> Vec<(CompactString, Kind)> {
        let prefix = path::join(dir, "");
        let from = |key: &str| self.by_path.range::<str, _>((Included(key), Unbounded));
        let (mut listed, mut keys) = (Vec::new(), from(&prefix));
        while let Some((key, entry)) = keys.next()
            && let Some(rest) = key.strip_prefix(&prefix)
        {
            match rest.split_once('/') {
                Some((name, _)) => {
                    listed.push((name.into(), Kind::Dir));
                    keys = from(&keys_under(&path::join(dir, name)).end);
                }
                None if rest.is_empty() => {}
                None => listed.push((rest.into(), entry.stamp.kind)),
            }
        }
        listed
    }

    /// Makes all the changes or none. Gives the paths that an index must read again.
    pub(super) fn apply<'a>(
        &mut self,
        changes: impl Iterator<Item = (&'a str, Option<MemoryEntry>)>,
    ) -> Result<Vec<&'a str>, Error> {
        let (removals, additions): (Vec<_>, Vec<_>) = changes.partition(|(_, entry)| entry.is_none());
        let (mut undo, mut touched, now) = (UndoLog::new(), Vec::new(), SystemTime::now());
        for (path, _) in removals {
            self.remove(path, &mut undo);
            touched.push(self.first_absent(path));
        }
        let mut additions = additions.into_iter().filter_map(|(path, entry)| Some((path, entry?)));
        let added = additions.try_for_each(|(path, entry)| {
            touched.push(self.first_absent(path));
            self.put(path, entry, now, &mut undo)
        });
        let result = added.and_then(|()| match self.bytes.saturating_sub(self.charge.bytes()) {
            0 => Ok(()),
            more => self.charge.try_grow(more),
        });
        if result.is_err() {
            undo.into_iter().rev().for_each(|(key, earlier)| _ = self.set(&key, earlier));
        }
        self.charge.set(self.bytes);
        result.map(|()| touched)
    }

    /// The highest directory on the way to `path` that does not exist, or else `path`.
    fn first_absent<'a>(&self, path: &'a str) -> &'a str {
        let parent = path::split(path).0;
        let absent = || path::ancestry(parent).find(|dir| !self.is_dir(dir));
        if self.is_dir(parent) { path } else { absent().unwrap_or(path) }
    }

    fn remove(&mut self, path: &str, undo: &mut UndoLog) {
        let below: Vec<_> = self.by_path.range(keys_under(path)).map(|(key, _)| key.clone()).collect();
        for key in below.into_iter().chain([path.into()]) {
            let earlier = self.set(&key, None);
            undo.push((key, earlier));
        }
    }

    fn put(
        &mut self,
        path: &str,
        entry: MemoryEntry,
        now: SystemTime,
        undo: &mut UndoLog,
    ) -> Result<(), Error> {
        let MemoryEntry { kind, mut bytes, modified } = entry;
        let (key, dir) =
            if kind == Kind::Dir { (format!("{path}/"), path) } else { (path.into(), path::split(path).0) };
        let file_on_the_way = path::ancestry(dir).find(|dir| self.by_path.contains_key(*dir));
        if let Some(both) = file_on_the_way.or((kind != Kind::Dir && self.is_dir(path)).then_some(path)) {
            let why = format!("{both:?} would be both a file and a directory; remove one of them");
            return Err(Error::invalid_request("path", why));
        }
        if kind == Kind::Symlink && (bytes.is_empty() || bytes.contains(&0)) {
            return Err(Error::invalid_request(
                "path",
                format!("the target of {path:?} is empty or holds a NUL"),
            ));
        }
        bytes.shrink_to_fit();
        self.versions += 1;
        let modified = nanos_since_1970(modified.unwrap_or(now));
        let stamp = Stamp::fixed(kind, file_identity(self.versions), bytes.len() as u64, modified);
        let earlier = self.set(&key, Some(Entry { stamp, bytes: Arc::new(bytes) }));
        undo.push((key, earlier));
        Ok(())
    }

    /// Gives what the key held before.
    fn set(&mut self, key: &str, entry: Option<Entry>) -> Option<Entry> {
        let weight = |entry: &Entry| ENTRY_BYTES + key.len() + entry.bytes.len();
        self.bytes += entry.as_ref().map_or(0, weight);
        let earlier = match entry {
            Some(entry) => self.by_path.insert(key.into(), entry),
            None => self.by_path.remove(key),
        };
        self.bytes -= earlier.as_ref().map_or(0, weight);
        earlier
    }
}
