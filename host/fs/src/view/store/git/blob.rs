//! The bytes of a file or a symlink in a revision. Opening one reads only its size, unless it is small.

use std::cell::OnceCell;
use std::sync::Arc;

use gix_hash::ObjectId;

use super::objects::{Content, Object, Type};
use super::{GitStore, corrupt, unreadable};
use crate::Cancel;
use crate::fault::Fault;
use crate::view::store::FileBytes;

/// The sizes of a Git LFS pointer. Its three lines take at least the first, and its specification sets the
/// second.
const LFS_POINTER_BYTES: std::ops::Range<u64> = 100..1024;
const LFS_VERSIONS: [&str; 2] = ["https://git-lfs.github.com/spec/v1", "https://hawser.github.com/spec/v1"];
/// Linux's limit.
const LINK_BYTES: u64 = 4096;

pub(super) struct Blob {
    store: Arc<GitStore>,
    object: Object,
    /// All its bytes, once they have been needed.
    content: OnceCell<Arc<Content>>,
    cancel: Cancel,
}

impl Blob {
    pub(super) fn open(store: &Arc<GitStore>, id: ObjectId, cancel: &Cancel) -> Result<Self, Fault> {
        let object = store.objects.find(id, cancel)?.of_type(Type::Blob)?;
        if object.size > i64::MAX as u64 {
            return Err(corrupt("object, which is larger than a file can be"));
        }
        Ok(Self { store: store.clone(), object, content: OnceCell::new(), cancel: cancel.clone() })
    }

    pub(super) fn size(&self) -> u64 {
        self.object.size
    }

    /// A pointer stands for a file that the repository does not hold, so searching it would miss matches.
    pub(super) fn unless_lfs_pointer(self) -> Result<Self, Fault> {
        if LFS_POINTER_BYTES.contains(&self.size()) && is_lfs_pointer(self.content()?) {
            return Err(unreadable("it is a Git LFS pointer, whose file is kept outside the repository"));
        }
        Ok(self)
    }

    /// A target that no real symlink could have leads nowhere.
    pub(super) fn link_target(&self) -> Result<String, Fault> {
        if !(1..LINK_BYTES).contains(&self.size()) {
            return Err(Fault::Gone);
        }
        let target = str::from_utf8(self.content()?).ok().filter(|target| !target.contains('\0'));
        target.map(String::from).ok_or(Fault::Gone)
    }

    fn content(&self) -> Result<&[u8], Fault> {
        if let Some(content) = self.content.get() {
            return Ok(&content.bytes);
        }
        let content = self.store.objects.read(&self.object, &self.cancel)?;
        Ok(&self.content.get_or_init(|| content).bytes)
    }
}

impl FileBytes for Blob {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let count = self.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..count];
        if count == 0 {
            return Ok(0);
        }
        if self.content.get().is_some()
            || !self.store.objects.read_part(&self.object, buffer, offset, &self.cancel)?
        {
            buffer.copy_from_slice(&self.content()?[offset as usize..][..count]);
        }
        Ok(count)
    }
}

fn is_lfs_pointer(bytes: &[u8]) -> bool {
    let Some(Ok(text)) = bytes.strip_prefix(b"version ").map(str::from_utf8) else { return false };
    let has = |key| text.lines().any(|line| line.starts_with(key));
    text.lines().next().is_some_and(|version| LFS_VERSIONS.contains(&version))
        && has("oid sha256:")
        && has("size ")
}
