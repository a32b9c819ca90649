//! An open file that gives no byte until its start has been seen not to be a private key's.
//!
//! A search reads each file from its start anyway, so the check looks at that first read and costs no
//! system call of its own. Any other first read is preceded by a read of the start.

use std::cell::Cell;

use crate::fault::Fault;
use crate::text::ReadAt;
use crate::view::policy::{KEY_DENIAL, KEY_HEAD_BYTES, starts_as_private_key};
use crate::view::store::{Stamp, StoredFile};

pub(in crate::view) struct CheckedFile {
    file: StoredFile,
    may_be_read: Cell<bool>,
}

impl CheckedFile {
    pub(super) fn new(file: StoredFile) -> Self {
        Self { file, may_be_read: Cell::new(false) }
    }

    pub(crate) fn stamp(&self) -> &Stamp {
        &self.file.stamp
    }

    /// For a file that the operator allows whatever it holds, or that the index has checked as it now is.
    pub(crate) fn waive_key_check(&self) {
        self.may_be_read.set(true);
    }

    /// Fails as denied for a private key.
    pub(crate) fn check_for_key(&self) -> Result<(), Fault> {
        if self.may_be_read.get() {
            return Ok(());
        }
        // Some virtual files have content and no size.
        let size = usize::try_from(self.size()).ok().filter(|&size| size > 0);
        let mut head = vec![0; size.map_or(KEY_HEAD_BYTES, |size| size.min(KEY_HEAD_BYTES))];
        let count = self.file.bytes.read_at(&mut head, 0)?;
        self.check_head(&head[..count])
    }

    fn check_head(&self, head: &[u8]) -> Result<(), Fault> {
        if starts_as_private_key(&head[..head.len().min(KEY_HEAD_BYTES)]) {
            return Err(Fault::Denied(KEY_DENIAL.into()));
        }
        self.may_be_read.set(true);
        Ok(())
    }
}

impl ReadAt for CheckedFile {
    fn size(&self) -> u64 {
        self.file.stamp.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let covers_head = buffer.len() >= KEY_HEAD_BYTES || (1..=buffer.len() as u64).contains(&self.size());
        if self.may_be_read.get() || offset > 0 || !covers_head {
            self.check_for_key()?;
            return self.file.bytes.read_at(buffer, offset);
        }
        let count = self.file.bytes.read_at(buffer, 0)?;
        self.check_head(&buffer[..count]).inspect_err(|_| buffer.fill(0)).map(|()| count)
    }
}
