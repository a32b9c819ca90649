//! Compiled guests on disk. Whatever goes wrong here only costs time.
//!
//! An entry is native code that wasmtime runs unchecked. So the directory must be this user's alone,
//! and each entry ends in a checksum, which is verified before the entry is used.
//!
//! Reading all of a large entry would take longer than the rest of a short run: Python's is 40 MB.
//! So a large entry that has passed gets a receipt, a small file beside it that records the entry's
//! inode, size and change time. No write can keep the change time, so while the receipt matches,
//! the entry is the one that was verified. A receipt expires after some minutes, which catches damage
//! that the disk itself has done.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use wasmtime::Engine;

use super::Compiled;

/// Changes with the layout of an entry, or with how a guest is prepared.
const FORMAT: u32 = 3;
const EXTENSION: &str = "cwasm";
const RECEIPT_EXTENSION: &str = "verified";
/// A smaller entry is verified at each use, which takes under a millisecond.
const LARGE_ENTRY: u64 = 1 << 20;
/// How long a receipt lasts. An entry's last use is known to within this too.
const RENEWAL: Duration = Duration::from_secs(600);
/// What an entry counts for at least, which bounds their number too.
const LEAST_SIZE: u64 = 256 << 10;

pub(crate) struct Cache {
    dir: PathBuf,
    most_bytes: u64,
    /// Stands for the engine's version and settings, and for our own.
    build: u64,
}

fn is_private(metadata: &fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

impl Cache {
    pub(crate) fn new(dir: PathBuf, most_bytes: usize, engine: &Engine) -> Self {
        let mut build = DefaultHasher::new();
        (engine.precompile_compatibility_hash(), env!("CARGO_PKG_VERSION"), FORMAT).hash(&mut build);
        Self { dir, most_bytes: most_bytes as u64, build: build.finish() }
    }

    fn path(&self, key: blake3::Hash) -> PathBuf {
        self.dir.join(format!("{key}-{:016x}.{EXTENSION}", self.build))
    }

    fn check_dir(&self) -> io::Result<fs::Metadata> {
        Some(fs::metadata(&self.dir)?)
            .filter(is_private)
            .ok_or_else(|| io::Error::other("other users can write to it"))
    }

    pub(crate) fn get(&self, engine: &Engine, key: blake3::Hash) -> Option<Compiled> {
        self.check_dir().ok()?;
        let path = self.path(key);
        let file = File::open(&path).ok()?;
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file() && is_private(metadata))?;
        if !has_receipt(&path, &metadata) {
            // This is judged first, so that a write during the reading must change the time.
            let can_have_receipt = metadata.len() >= LARGE_ENTRY && is_settled(&metadata);
            if !has_right_checksum(&file, metadata.len(), key).ok()? {
                tracing::warn!("{} is damaged, and will be compiled again", path.display());
                remove(&path);
                return None;
            }
            if can_have_receipt {
                _ = self.replace(&path.with_extension(RECEIPT_EXTENSION), &[receipt(&metadata).as_bytes()]);
            } else if is_due_for_renewal(&metadata) {
                _ = file.set_modified(SystemTime::now());
            }
        }
        // SAFETY: only this user can have written the file, `put` writes only compiler output, and
        // the checksum shows that it is still what `put` wrote.
        let mapped = unsafe { Compiled::from_file(engine, &path) };
        // A `noexec` mount lets no code be mapped from it, but a copy in memory can run.
        // SAFETY: as above.
        mapped.ok().or_else(|| unsafe { Compiled::from_bytes(engine, &fs::read(&path).ok()?) }.ok())
    }

    pub(crate) fn put(&self, key: blake3::Hash, compiled: &[u8]) -> Option<()> {
        let put = (compiled.len() as u64 <= self.most_bytes).then(|| self.write(key, compiled))?;
        put.inspect_err(|error| {
            tracing::warn!("the compile cache in {} is not used: {error}", self.dir.display())
        })
        .ok()
    }

    fn write(&self, key: blake3::Hash, compiled: &[u8]) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
        if self.check_dir()?.mode() & 0o077 != 0 && fs::read_dir(&self.dir)?.next().is_none() {
            fs::set_permissions(&self.dir, fs::Permissions::from_mode(0o700))?;
        }
        self.make_room(compiled.len() as u64)?;
        self.replace(&self.path(key), &[compiled, checksum(key).update(compiled).finalize().as_bytes()])
    }

    /// Renaming makes a file appear whole, even when two processes write it at once.
    fn replace(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        // With this suffix, what a killed process leaves behind is evicted in its turn.
        let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.dir)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    }

    /// Removes the entries used longest ago. A process that has one mapped keeps it.
    fn make_room(&self, mut total: u64) -> io::Result<()> {
        let paths = fs::read_dir(&self.dir)?.flatten().map(|entry| entry.path());
        let ours = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        let mut entries: Vec<_> =
            ours.filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path))).collect();
        entries.sort_by_cached_key(|(metadata, path)| {
            let receipt = fs::metadata(path.with_extension(RECEIPT_EXTENSION));
            std::cmp::Reverse(
                metadata.modified().ok().max(receipt.and_then(|receipt| receipt.modified()).ok()),
            )
        });
        for (metadata, path) in entries {
            total += metadata.len().max(LEAST_SIZE);
            if total > self.most_bytes {
                remove(&path);
            }
        }
        Ok(())
    }
}

fn remove(entry: &Path) {
    _ = fs::remove_file(entry.with_extension(RECEIPT_EXTENSION));
    _ = fs::remove_file(entry);
}

/// It covers the key, so that one guest's entry cannot pass under another's name.
fn checksum(key: blake3::Hash) -> blake3::Hasher {
    blake3::Hasher::new_keyed(key.as_bytes())
}

fn has_right_checksum(file: &File, length: u64, key: blake3::Hash) -> io::Result<bool> {
    let Some(code_length) = length.checked_sub(blake3::OUT_LEN as u64) else { return Ok(false) };
    let mut recorded = [0; blake3::OUT_LEN];
    file.read_exact_at(&mut recorded, code_length)?;
    Ok(checksum(key).update_reader(file.take(code_length))?.finalize() == recorded)
}

fn receipt(entry: &fs::Metadata) -> String {
    format!("{} {} {}.{:09}\n", entry.ino(), entry.len(), entry.ctime(), entry.ctime_nsec())
}

fn has_receipt(path: &Path, entry: &fs::Metadata) -> bool {
    let is_valid = |file: File| {
        file.metadata().is_ok_and(|metadata| is_private(&metadata) && !is_due_for_renewal(&metadata))
            && io::read_to_string(file).is_ok_and(|text| text == receipt(entry))
    };
    entry.len() >= LARGE_ENTRY && File::open(path.with_extension(RECEIPT_EXTENSION)).is_ok_and(is_valid)
}

fn is_due_for_renewal(metadata: &fs::Metadata) -> bool {
    let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
    age.is_none_or(|age| age > RENEWAL)
}

/// Whether a write from now on must move the change time. File times move in steps: a clock tick
/// on most file systems, and up to two seconds on those that keep no fraction.
fn is_settled(entry: &fs::Metadata) -> bool {
    let step = Duration::from_millis(if entry.ctime_nsec() == 0 { 3000 } else { 20 });
    let changed = Duration::new(entry.ctime().try_into().unwrap_or(0), entry.ctime_nsec() as u32);
    UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + step)
}
