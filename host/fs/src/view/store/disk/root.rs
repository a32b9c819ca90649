//! Opening the directory that a disk store serves.

use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{self, Mode, OFlags};

use super::{calls, platform};
use crate::view::store::{Identity, Stamp};

/// Where macOS keeps the directories that firmlinks also show at the top, such as `/Users`.
const DATA_VOLUME: &str = "/System/Volumes/Data";

/// A directory on the host, held open.
pub(in crate::view) struct DiskStore {
    pub(super) fd: OwnedFd,
    /// Canonical.
    pub(super) path: PathBuf,
    pub(super) identity: Identity,
    /// Whether to keep to the system calls that every Unix has.
    pub(super) portable: bool,
    pub(super) uses_events: bool,
    /// Whether only this kernel changes it.
    pub(super) is_local: bool,
    /// Whether a directory's times move with each change of its names. On FUSE and FAT they need not.
    pub(super) has_dir_times: bool,
}

impl DiskStore {
    /// `path` was canonical once. A symlink that has since taken a place in it is not followed.
    pub(crate) fn open(path: &Path, portable: bool) -> std::io::Result<Self> {
        let fd = fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let location = platform::location(fd.as_fd()).map_or_else(|| path.canonicalize(), Ok)?;
        if !is_same_location(&location, path, cfg!(target_vendor = "apple")) {
            return Err(std::io::Error::other("it now leads through a symlink"));
        }
        // Old kernels lack `openat2`, and some sandboxes block it.
        let can_open_beneath =
            matches!(platform::open_beneath(fd.as_fd(), ".", calls::DIRECTORY), Some(Ok(_)));
        Ok(Self {
            identity: Stamp::from(fs::fstat(&fd)?).identity,
            has_dir_times: platform::has_dir_times(fd.as_fd()),
            fd,
            path: path.into(),
            portable: portable || !can_open_beneath,
            uses_events: !portable,
            is_local: !portable && platform::is_local(path),
        })
    }

    /// The same directory, where it has been moved to.
    pub(crate) fn follow_move(&self) -> Option<Self> {
        let moved = Self::open(&platform::location(self.fd.as_fd())?, !self.uses_events).ok()?;
        (moved.identity == self.identity).then_some(moved)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.identity == other.identity && self.path == other.path
    }
}

/// A firmlink gives a directory two canonical paths, and the kernel and `realpath` may choose differently.
fn is_same_location(a: &Path, b: &Path, has_firmlinks: bool) -> bool {
    let without_volume = |path: &Path| Path::new("/").join(path.strip_prefix(DATA_VOLUME).unwrap_or(path));
    a == b || (has_firmlinks && without_volume(a) == without_volume(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sides_of_a_firmlink_are_one_location() {
        let same = |a, b, has_firmlinks| is_same_location(Path::new(a), Path::new(b), has_firmlinks);
        assert!(same("/Users/a/src", "/System/Volumes/Data/Users/a/src", true));
        assert!(same("/System/Volumes/Data/opt/x", "/opt/x", true));
        assert!(!same("/System/Volumes/Data/opt/x", "/opt/y", true));
        assert!(!same("/System/Volumes/Data/opt/x", "/opt/x", false));
    }
}
