//! Reading a file as a stream.
//!
//! Each read goes through the view by path. A view with hooks cannot be asked on the guest's own
//! stack. There a non-blocking read gives nothing until the guest has waited on the stream, and the
//! wait fetches the bytes on another thread.

use std::sync::Arc;

use bytes::Bytes;
use transom_fs::{Error, FileId, View};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

use super::freshness::Stamp;
use super::handles::{error_code, with_files};
use crate::access::{Access, Effort};
use crate::allowance::Share;
use crate::limits::READ_BYTES;

/// What a stream reads for a guest that waits on it without saying how much it wants.
pub(super) const READ_AHEAD: usize = 8 << 10;

pub(super) fn read_at(
    access: &Access,
    path: Arc<str>,
    file: FileId,
    offset: u64,
    most: usize,
) -> impl FnOnce(&View) -> Result<Vec<u8>, Error> + use<> {
    let freshness = access.freshness.clone();
    move |view| {
        with_files(view, &freshness, &path, |files, path| {
            files.read_at(path, file, offset, most.min(READ_BYTES))
        })
    }
}

pub(super) struct FileStream {
    pub(super) access: Access,
    pub(super) path: Arc<str>,
    pub(super) file: FileId,
    pub(super) offset: u64,
    /// What was read while the guest waited, and the view's count of refreshes before that.
    pub(super) fetched: Option<(Result<Vec<u8>, Error>, u64)>,
    pub(super) _share: Share,
}

impl FileStream {
    /// Reads what was fetched as the file was opened, if the present call is the only event since. That call
    /// then tells the guest nothing new, and so is no event after all.
    fn read_recent(&self, most: usize) -> Option<Vec<u8>> {
        let now = Stamp { events: self.access.freshness.events(), refreshes: self.access.refreshes() };
        let mut recent = self.access.freshness.recent();
        let file = recent.file_at(&self.path, Stamp { events: now.events - 1, ..now })?;
        file.stamp = now;
        file.read(self.offset, most)
    }

    fn deliver(&mut self, read: Result<Vec<u8>, Error>, most: usize) -> StreamResult<Bytes> {
        // A guest can see this error's text, so it is only the code.
        let mut bytes =
            read.map_err(|error| StreamError::LastOperationFailed(Failure(error_code(error)).into()))?;
        if bytes.is_empty() && most > 0 {
            return Err(StreamError::Closed);
        }
        bytes.truncate(most);
        self.offset += bytes.len() as u64;
        Ok(bytes.into())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Failure(pub(super) ErrorCode);

#[async_trait::async_trait]
impl InputStream for FileStream {
    fn read(&mut self, most: usize) -> StreamResult<Bytes> {
        if let Some(bytes) = self.read_recent(most) {
            return self.deliver(Ok(bytes), most);
        }
        let now = || {
            self.access
                .inline(
                    Effort::Slight,
                    read_at(&self.access, self.path.clone(), self.file, self.offset, most),
                )
                .ok()
        };
        let fetched = self.fetched.take().filter(|(_, refreshes)| *refreshes == self.access.refreshes());
        match fetched.map(|(read, _)| read).or_else(now) {
            Some(read) => self.deliver(read, most),
            None => Ok(Bytes::new()),
        }
    }

    async fn blocking_read(&mut self, most: usize) -> StreamResult<Bytes> {
        self.fetched = None;
        if let Some(bytes) = self.read_recent(most) {
            return self.deliver(Ok(bytes), most);
        }
        let read = self
            .access
            .ask(Effort::Slight, read_at(&self.access, self.path.clone(), self.file, self.offset, most))
            .await;
        self.deliver(read, most)
    }
}

#[async_trait::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {
        let is_always_ready = self.access.inline(Effort::Slight, |_: &View| Ok(())).is_ok();
        if !is_always_ready && self.fetched.is_none() {
            let read = read_at(&self.access, self.path.clone(), self.file, self.offset, READ_AHEAD);
            let refreshes = self.access.refreshes();
            self.fetched = Some((self.access.ask(Effort::Slight, read).await, refreshes));
        }
    }
}
