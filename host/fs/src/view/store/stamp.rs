//! Stamps: what a store says of an entry, in a form that shows whether it has changed since.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{FileType, Stat};

use crate::Kind;

const NANOS: i128 = 1_000_000_000;
const SAVED_BYTES: usize = 48;

/// A device and an inode.
pub(in crate::view) type Identity = (u64, u64);

/// Two equal stamps mean an unchanged file, provided that the first [was settled](Self::is_settled).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::view) struct Stamp {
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
    /// How soon a stamp [settles](Self::is_settled), where times have fractions.
    pub(crate) const SETTLING_TIME: Duration = Duration::from_millis(50);

    /// All but the kind, as a saved index has it.
    pub(crate) fn to_bytes(self) -> [u8; SAVED_BYTES] {
        let Self { identity: (device, inode), size, modified, changed, .. } = self;
        let fractions =
            (u64::from(modified.1) << 32) | (u64::from(changed.1) << 1) | u64::from(self.is_linked);
        let words =
            [device, inode, size, modified.0 as u64, changed.0 as u64, fractions].map(u64::to_le_bytes);
        std::array::from_fn(|at| words[at / 8][at % 8])
    }

    /// The inverse of [`Self::to_bytes`], for a regular file.
    #[inline]
    pub(crate) fn of_saved_file(bytes: &[u8; SAVED_BYTES]) -> Self {
        let [device, inode, size, modified, changed, fractions] =
            std::array::from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
        Self {
            kind: Kind::File,
            is_linked: fractions & 1 != 0,
            identity: (device, inode),
            size,
            modified: (modified as i64, (fractions >> 32) as u32),
            changed: (changed as i64, fractions as u32 >> 1),
        }
    }

    /// The stamp of an entry that changes only when its store says so. The store must then give it another
    /// identity. `modified` is in nanoseconds since 1970.
    pub(crate) fn fixed(kind: Kind, identity: Identity, size: u64, modified: i128) -> Self {
        let modified = (modified.div_euclid(NANOS) as i64, modified.rem_euclid(NANOS) as u32);
        Self { kind, is_linked: false, identity, size, modified, changed: (0, 0) }
    }

    /// Nanoseconds since 1970.
    pub(crate) fn modified(&self) -> i128 {
        nanos(self.modified)
    }

    /// Whether both are of one file. Some file systems give a file a new inode number once the kernel
    /// has forgotten it, so an equal size and equal times count too.
    pub(crate) fn is_same_file(&self, other: &Self) -> bool {
        let has_real_times = self.changed != (0, 0);
        self.identity == other.identity
            || (has_real_times && *self == Self { identity: self.identity, ..*other })
    }

    /// Whether a write from now on must change the stamp. File times move in steps: a clock tick
    /// on most systems, and up to two seconds on those that keep no fraction.
    pub(crate) fn is_settled(&self) -> bool {
        self.is_older_than(if self.has_fine_times() { Self::SETTLING_TIME } else { Duration::from_secs(3) })
    }

    /// Whether its change time has a fraction. Those without are mostly no change times at all: FAT, SquashFS and
    /// SSHFS repeat the modification time, which an image's next version may share, along with the inode and size.
    pub(crate) fn has_fine_times(&self) -> bool {
        self.changed.1 != 0
    }

    /// Whether the entry last changed longer ago than `age`.
    pub(crate) fn is_older_than(&self, age: Duration) -> bool {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        nanos(self.changed) < now.saturating_sub(age).as_nanos() as i128
    }

    /// The stamp without the parts that a directory's entries change.
    pub(super) fn without_entries(self) -> Self {
        match self.kind {
            Kind::Dir => Self { size: 0, modified: (0, 0), changed: (0, 0), ..self },
            _ => self,
        }
    }
}
