//! What `stat` says of an entry.

use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{FileType, Stat};

use crate::Kind;

const NANOS: i128 = 1_000_000_000;

/// A device and an inode.
pub(crate) type Identity = (u64, u64);

/// Two equal stamps mean an unchanged file, provided that the first [was settled](Self::is_settled).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) kind: Kind,
    /// It has other names, through which it can be written unseen.
    pub(crate) is_linked: bool,
    pub(crate) identity: Identity,
    pub(crate) size: u64,
    modified: (i64, u32),
    changed: (i64, u32),
}

pub(super) fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Dir,
        FileType::Symlink => Kind::Symlink,
        _ => Kind::Other,
    }
}

impl From<Stat> for Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ by platform")]
    fn from(stat: Stat) -> Self {
        let kind = kind_of(FileType::from_raw_mode(stat.st_mode));
        Self {
            kind,
            is_linked: kind == Kind::File && stat.st_nlink > 1,
            identity: (stat.st_dev as u64, stat.st_ino as u64),
            size: stat.st_size as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        }
    }
}

fn nanos((seconds, nanos): (i64, u32)) -> i128 {
    i128::from(seconds) * NANOS + i128::from(nanos)
}

impl Stamp {
    /// Nanoseconds since 1970.
    pub(crate) fn modified(&self) -> i128 {
        nanos(self.modified)
    }

    /// Whether a write from now on must change the stamp. File times move in steps: a clock tick
    /// on most systems, and up to two seconds on those that keep no fraction.
    pub(crate) fn is_settled(&self) -> bool {
        let step = if self.changed.1 == 0 { 3 * NANOS } else { NANOS / 20 };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        nanos(self.changed) + step < now.as_nanos() as i128
    }

    /// Without what a directory's entries change.
    pub(super) fn of_itself(self) -> Self {
        match self.kind {
            Kind::Dir => Self { size: 0, modified: (0, 0), changed: (0, 0), ..self },
            _ => self,
        }
    }
}
