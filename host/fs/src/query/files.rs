//! The same view as a plain read-only file system, for `wasi:filesystem`.

use std::sync::Arc;

use crate::door::{OpenFile, Stamp};
use crate::source::{Explorer, Resolved, Seen, Source, Target};
use crate::{Error, Kind, path};

/// Tells a file from one that has since taken its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId((u64, u64));

/// What may be known of an entry. Nothing in it depends on a hidden one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// Its real location.
    pub path: String,
    /// What it is.
    pub kind: Kind,
    /// 0 for all but a readable file.
    pub size: u64,
    /// Nanoseconds since 1970. Only a readable file has a time.
    pub modified: Option<i128>,
}

/// A view at one moment, as the tree that queries see with `ignored` set.
///
/// It takes paths and keeps no handle, so each call obeys the policy as it then stands.
pub struct Files(Explorer);

impl Files {
    pub(crate) fn new(source: &Arc<Source>) -> Self {
        Self(source.explorer())
    }

    /// Describes an entry. Without `follow`, a symlink at the end of the path is that entry.
    pub fn metadata(&mut self, path: &str, follow: bool) -> Result<Metadata, Error> {
        let found = self.0.resolve(path, follow, false)?;
        let stamp = found.file().ok().map(|file| self.0.stamp(file)).transpose();
        let stamp = stamp.map_err(|fault| fault.at(&found.path))?;
        let (size, modified) = (stamp.map_or(0, |stamp| stamp.size), stamp.as_ref().map(Stamp::modified));
        Ok(Metadata { path: path::shown(&found.path), kind: found.kind, size, modified })
    }

    /// The names in a directory, in byte order.
    pub fn read_dir(&mut self, path: &str) -> Result<Vec<(String, Kind)>, Error> {
        let dir = self.0.resolve(path, true, false)?.dir()?;
        let dir = self.0.listed(dir)?;
        let mut names = Vec::with_capacity(dir.items.len());
        for item in dir.items.iter().filter(|item| !item.entry.has_bad_name()) {
            if !matches!(self.0.see(&dir, item)?, Seen::Hidden) {
                names.push((item.entry.name().into(), item.entry.kind()));
            }
        }
        Ok(names)
    }

    /// A symlink's target. None if the entry is not a symlink; an absolute target is never shown.
    pub fn read_link(&mut self, path: &str) -> Result<Option<String>, Error> {
        let found = self.0.resolve(path, false, false)?;
        match found.target {
            _ if found.kind != Kind::Symlink => Ok(None),
            Target::Leaf(link) if let Some(target) = self.0.relative_target(&link) => Ok(Some(target)),
            Target::Refused(error) => Err(error),
            _ => Err(Error::AccessDenied {
                path: found.path,
                reason: "only a relative link's target is shown".into(),
            }),
        }
    }

    /// Checks that a directory can be listed or, unless `only_dir`, a file read. Gives its real
    /// location and, for a file, the identity that [`Self::read_at`] takes.
    pub fn open(
        &mut self,
        path: &str,
        follow: bool,
        only_dir: bool,
    ) -> Result<(String, Option<FileId>), Error> {
        let found = self.0.resolve(path, follow, false)?;
        let file = match only_dir || found.kind == Kind::Dir {
            true => found.dir().map(|_| None)?,
            false => Some(FileId(self.open_file(&found)?.stamp.identity)),
        };
        Ok((path::shown(&found.path), file))
    }

    fn open_file(&mut self, found: &Resolved) -> Result<OpenFile, Error> {
        self.0.open(found.file()?).map_err(|fault| fault.at(&found.path))
    }

    /// Up to `most` bytes from `offset`: fewer only at the end. A file that was replaced is not found.
    pub fn read_at(&mut self, path: &str, id: FileId, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
        let found = self.0.resolve(path, false, false)?;
        let file = self.open_file(&found)?;
        if FileId(file.stamp.identity) != id {
            return Err(crate::door::Fault::Gone.at(path));
        }
        let mut bytes = vec![0; file.stamp.size.saturating_sub(offset).min(most as u64) as usize];
        let count = file.read_at(&mut bytes, offset).map_err(|fault| fault.at(path))?;
        bytes.truncate(count);
        Ok(bytes)
    }
}
