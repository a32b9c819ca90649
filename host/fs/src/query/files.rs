//! The same view as a plain read-only file system, for `wasi:filesystem`.

use crate::fault::{Fault, unless_fatal};
use crate::text::ReadAt;
use crate::view::{Children, FileId, KnownDirs, OpenFile, Resolved, Session, ViewReader};
use crate::{Error, Kind, path};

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

/// What [`Files::open_and_read`] reads while an entry is open.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadAhead {
    /// All of a file that has at most so many bytes.
    pub file_bytes: u64,
    /// Whether to list a directory.
    pub names: bool,
}

/// What [`Files::open_and_read`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Opening {
    /// What it is, as it was opened.
    pub metadata: Metadata,
    /// For a file, the identity that [`Files::read_at`] takes.
    pub file: Option<FileId>,
    /// All of a file that is small enough.
    pub bytes: Option<Vec<u8>>,
    /// What [`Files::read_dir`] gives for a directory, if that was asked for.
    pub names: Option<Vec<(String, Kind)>>,
}

/// A view at one moment, as the tree that queries see with `ignored` set.
///
/// It takes paths and keeps no handle, so each call obeys the policy as it then stands.
pub struct Files {
    reader: ViewReader,
    known: KnownDirs,
    last_policy_digest: u64,
    last_listing_has_denied_dir: bool,
}

impl Files {
    pub(super) fn new(session: &Session, known: KnownDirs) -> Self {
        Self { reader: session.reader(), known, last_policy_digest: 0, last_listing_has_denied_dir: false }
    }

    pub(super) fn into_known_dirs(self) -> KnownDirs {
        self.known
    }

    fn resolve(&mut self, path: &str, follow: bool) -> Result<Resolved, Error> {
        self.reader.resolve_near(path, follow, &mut self.known)
    }

    /// Describes an entry. Without `follow`, a symlink at the end of the path is that entry.
    pub fn metadata(&mut self, path: &str, follow: bool) -> Result<Metadata, Error> {
        let found = self.resolve(path, follow)?;
        self.last_policy_digest = found.policy_digests.0;
        let stat = match found.file().ok().map(|file| unless_fatal(self.reader.stat(file))).transpose()? {
            None | Some(Err(Fault::Denied(_))) => None,
            Some(stat) => Some(stat.map_err(|fault| fault.at(&found.path))?),
        };
        let (size, modified) = (stat.map_or(0, |stat| stat.size), stat.map(|stat| stat.modified));
        Ok(Metadata { path: path::shown(&found.path), kind: found.kind, size, modified })
    }

    /// The names in a directory, in byte order.
    pub fn read_dir(&mut self, path: &str) -> Result<Vec<(String, Kind)>, Error> {
        let found = self.resolve(path, true)?;
        self.names_in(&found)
    }

    fn names_in(&mut self, found: &Resolved) -> Result<Vec<(String, Kind)>, Error> {
        self.last_policy_digest = found.policy_digests.1;
        let dir = self.reader.listed(found.dir()?)?;
        let (mut children, mut names) = (Children::of(&dir), Vec::new());
        self.last_listing_has_denied_dir = false;
        while let Some(child) = self.reader.next_child(&mut children)? {
            self.last_listing_has_denied_dir |= child.kind() == Kind::Dir && child.denial().is_some();
            names.extend(child.omission(false).is_none().then(|| (child.name().into(), child.kind())));
        }
        Ok(names)
    }

    /// A number that differs whenever the rules that could hide an entry of a directory do. While it stays
    /// the same, an earlier listing shows nothing that is now hidden. It fails as [`Self::read_dir`] does.
    pub fn policy_digest(&mut self, dir: &str) -> Result<u64, Error> {
        let found = self.resolve(dir, true)?;
        found.dir().map(|_| found.policy_digests.1)
    }

    /// The [digest](Self::policy_digest) of the directory that [`Self::read_dir`] last listed, or of the one
    /// that holds the entry that [`Self::metadata`] last described.
    pub fn last_policy_digest(&self) -> u64 {
        self.last_policy_digest
    }

    /// Whether the directory that was listed last holds a denied one, whose [metadata](Self::metadata) is audited.
    pub fn last_listing_has_denied_dir(&self) -> bool {
        self.last_listing_has_denied_dir
    }

    /// A symlink's target. None if the entry is not a symlink; an absolute target is never shown.
    pub fn read_link(&mut self, path: &str) -> Result<Option<String>, Error> {
        let found = self.resolve(path, false)?;
        if found.kind != Kind::Symlink {
            return Ok(None);
        }
        match self.reader.relative_target(found.file_of_kind(Kind::Symlink)?)? {
            None => Err(Fault::Denied("only a relative link's target is shown".into()).at(&found.path)),
            target => Ok(target),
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
        let opening = self.open_and_read(path, follow, only_dir, ReadAhead::default())?;
        Ok((opening.metadata.path, opening.file))
    }

    /// As [`Self::open`], and reads ahead. A failure of that is left for the call that meets it again.
    pub fn open_and_read(
        &mut self,
        path: &str,
        follow: bool,
        only_dir: bool,
        ahead: ReadAhead,
    ) -> Result<Opening, Error> {
        let found = self.resolve(path, follow)?;
        let mut metadata =
            Metadata { path: path::shown(&found.path), kind: found.kind, size: 0, modified: None };
        if only_dir || found.kind == Kind::Dir {
            found.dir()?;
            let names = ahead.names.then(|| self.names_in(&found).ok()).flatten();
            return Ok(Opening { metadata, file: None, bytes: None, names });
        }
        let file = self.open_file(&found)?;
        (metadata.size, metadata.modified) = (file.stat().size, Some(file.stat().modified));
        let bytes = (file.size() <= ahead.file_bytes).then(|| read(&file, 0, usize::MAX).ok()).flatten();
        Ok(Opening { metadata, file: Some(file.id()), bytes, names: None })
    }

    fn open_file(&mut self, found: &Resolved) -> Result<OpenFile, Error> {
        self.reader.open(found.file()?).map_err(|fault| fault.at(&found.path))
    }

    /// Up to `most` bytes from `offset`: fewer only at the end. A file that was replaced is not found.
    pub fn read_at(&mut self, path: &str, id: FileId, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
        let found = self.resolve(path, false)?;
        let file = self.open_file(&found)?;
        if file.id() != id {
            return Err(Fault::Gone.at(path));
        }
        read(&file, offset, most).map_err(|fault| fault.at(path))
    }
}

fn read(file: &OpenFile, offset: u64, most: usize) -> Result<Vec<u8>, Fault> {
    let mut bytes = vec![0; file.size().saturating_sub(offset).min(most as u64) as usize];
    let count = file.read_at(&mut bytes, offset)?;
    bytes.truncate(count);
    Ok(bytes)
}
