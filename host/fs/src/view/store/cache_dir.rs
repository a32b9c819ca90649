//! The one directory that transom writes to. It holds compiled guests and saved indexes.
//!
//! Its entries are trusted once their checksums hold, so the directory must be this user's alone. All of
//! them share one bound on their size, and those used longest ago go first.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "stores make the system calls")]

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::{Mode, OFlags};

/// Only files with these extensions are ever removed.
const EXTENSIONS: [&str; 3] = [CacheDir::COMPILED, CacheDir::INDEX, PARTIAL];
/// An entry that is still being written, or whose writer was killed.
const PARTIAL: &str = "transom-partial";
/// What an entry counts for at least, which bounds their number too.
const LEAST_SIZE: u64 = 256 << 10;
/// An entry's last use is known to within this.
const RENEWAL: Duration = Duration::from_secs(600);

/// A directory of files that can all be made again. It is public only for the sandbox's compile cache.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct CacheDir {
    dir: PathBuf,
    most_bytes: u64,
}

impl CacheDir {
    pub const COMPILED: &str = "cwasm";
    pub const INDEX: &str = "transom-index";
    /// A small file beside an entry, which goes with it. Writing it counts as a use of the entry.
    pub const RECEIPT: &str = "verified";
    pub const DEFAULT_BYTES: usize = 1 << 30;

    /// The cache in `dir`, which is made when first needed, and holds at most `most_bytes`.
    pub fn new(dir: impl Into<PathBuf>, most_bytes: usize) -> Self {
        let dir = dir.into();
        Self { dir: std::path::absolute(&dir).unwrap_or(dir), most_bytes: most_bytes as u64 }
    }

    /// Where it lies.
    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// Opens a regular file that only this user can have written.
    pub fn open(&self, name: &Path) -> Option<(File, Metadata)> {
        self.check_dir().ok()?;
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let file = File::from(rustix::fs::open(self.dir.join(name), flags, Mode::empty()).ok()?);
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file() && is_private(metadata))?;
        Some((file, metadata))
    }

    pub fn is_due_for_renewal(metadata: &Metadata) -> bool {
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        age.is_none_or(|age| age > RENEWAL)
    }

    pub fn note_use(file: &File, metadata: &Metadata) {
        if Self::is_due_for_renewal(metadata) {
            _ = file.set_modified(SystemTime::now());
        }
    }

    /// Makes the directory, and room in it for the entry `name` to take `bytes`.
    pub fn prepare(&self, name: &Path, bytes: u64) -> io::Result<()> {
        if bytes > self.most_bytes {
            let cause = format!("it needs {bytes} bytes, and `cache_size` is {}", self.most_bytes);
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
        }
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
        if self.check_dir()?.mode() & 0o077 != 0 && fs::read_dir(&self.dir)?.next().is_none() {
            fs::set_permissions(&self.dir, fs::Permissions::from_mode(0o700))?;
        }
        self.make_room(&self.dir.join(name), bytes)
    }

    /// Renaming makes a file appear whole, even when two processes write it at once.
    pub fn replace(&self, name: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<File> {
        let file = tempfile::Builder::new().suffix(&format!(".{PARTIAL}")).tempfile_in(&self.dir)?;
        // The lock ends with this process, which tells others what it has left behind.
        _ = file.as_file().try_lock();
        write(file.as_file())?;
        file.persist(self.dir.join(name)).map_err(|failed| failed.error)
    }

    /// A process that has the entry open keeps it.
    pub fn remove(&self, name: &Path) {
        _ = fs::remove_file(self.dir.join(name).with_extension(Self::RECEIPT));
        _ = fs::remove_file(self.dir.join(name));
    }

    fn check_dir(&self) -> io::Result<Metadata> {
        Some(fs::metadata(&self.dir)?)
            .filter(is_private)
            .ok_or_else(|| io::Error::other("other users can write to it"))
    }

    fn make_room(&self, replaced: &Path, mut total: u64) -> io::Result<()> {
        let paths = fs::read_dir(&self.dir)?.flatten().map(|entry| entry.path());
        let ours = paths.filter(|path| path != replaced && EXTENSIONS.iter().any(|ours| ends_in(path, ours)));
        let mut entries: Vec<_> =
            ours.filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path))).collect();
        entries.sort_by_cached_key(|(metadata, path)| {
            let receipt = fs::metadata(path.with_extension(Self::RECEIPT));
            std::cmp::Reverse(
                metadata.modified().ok().max(receipt.and_then(|receipt| receipt.modified()).ok()),
            )
        });
        for (metadata, path) in entries {
            let is_abandoned = is_abandoned(&path, &metadata);
            total += if is_abandoned { 0 } else { metadata.len().max(LEAST_SIZE) };
            if is_abandoned || total > self.most_bytes {
                self.remove(&path);
            }
        }
        Ok(())
    }
}

fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

fn ends_in(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// A writer locks its file before the first byte, so an empty one may yet be alive.
fn is_abandoned(path: &Path, metadata: &Metadata) -> bool {
    ends_in(path, PARTIAL)
        && metadata.is_file()
        && (metadata.len() > 0 || CacheDir::is_due_for_renewal(metadata))
        && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}
