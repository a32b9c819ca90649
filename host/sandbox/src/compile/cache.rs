//! Compiled guests on disk. Whatever goes wrong here only costs time.
//!
//! An entry is native code that wasmtime runs unchecked. So it lies in a [`CacheDir`], which is this
//! user's alone, and each entry ends in a checksum, which is verified before the entry is used.
//!
//! Reading all of a large entry would take longer than the rest of a short run: Python's is 40 MB.
//! So a large entry that has passed gets a receipt, a small file beside it that records the entry's
//! inode, size and change time. No write can keep the change time, so while the receipt matches,
//! the entry is the one that was verified. A receipt expires after some minutes, which catches damage
//! that the disk itself has done.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use transom_fs::CacheDir;
use wasmtime::Engine;

use super::Compiled;

/// Changes with the layout of an entry, or with how a guest is prepared.
const FORMAT: u32 = 3;
/// A smaller entry is verified at each use, which takes under a millisecond.
const LARGE_ENTRY: u64 = 1 << 20;

pub(crate) struct Cache {
    dir: CacheDir,
    /// Stands for the engine's version and settings, and for our own.
    build: u64,
}

impl Cache {
    pub(crate) fn new(dir: PathBuf, most_bytes: usize, engine: &Engine) -> Self {
        let mut build = DefaultHasher::new();
        (engine.precompile_compatibility_hash(), env!("CARGO_PKG_VERSION"), FORMAT).hash(&mut build);
        Self { dir: CacheDir::new(dir, most_bytes), build: build.finish() }
    }

    fn name(&self, key: blake3::Hash) -> PathBuf {
        format!("{key}-{:016x}.{}", self.build, CacheDir::COMPILED).into()
    }

    pub(crate) fn get(&self, engine: &Engine, key: blake3::Hash) -> Option<Compiled> {
        let name = self.name(key);
        let (path, (file, metadata)) = (self.dir.path().join(&name), self.dir.open(&name)?);
        if !self.has_receipt(&name, &metadata) {
            // This is judged first, so that a write during the reading must change the time.
            let can_have_receipt = metadata.len() >= LARGE_ENTRY && is_settled(&metadata);
            if !has_right_checksum(&file, metadata.len(), key).ok()? {
                tracing::warn!("{} is damaged, and will be compiled again", path.display());
                self.dir.remove(&name);
                return None;
            }
            if can_have_receipt {
                _ = self.replace(&name.with_extension(CacheDir::RECEIPT), &[receipt(&metadata).as_bytes()]);
            } else {
                CacheDir::note_use(&file, &metadata);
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
        let name = self.name(key);
        let put = self.dir.prepare(&name, compiled.len() as u64).and_then(|()| {
            self.replace(&name, &[compiled, checksum(key).update(compiled).finalize().as_bytes()])
        });
        if let Some(error) = put.as_ref().err().filter(|error| error.kind() != io::ErrorKind::QuotaExceeded) {
            tracing::warn!("the compile cache in {} is not used: {error}", self.dir.path().display());
        }
        put.ok()
    }

    fn replace(&self, name: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let write = |mut file: &File| {
            parts.iter().try_for_each(|part| file.write_all(part))?;
            file.sync_data()
        };
        self.dir.replace(name, write).map(drop)
    }

    fn has_receipt(&self, name: &Path, entry: &fs::Metadata) -> bool {
        let is_valid = |(file, metadata): (File, fs::Metadata)| {
            !CacheDir::is_due_for_renewal(&metadata)
                && io::read_to_string(file).is_ok_and(|text| text == receipt(entry))
        };
        entry.len() >= LARGE_ENTRY
            && self.dir.open(&name.with_extension(CacheDir::RECEIPT)).is_some_and(is_valid)
    }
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

/// Whether a write from now on must move the change time. File times move in steps: a clock tick
/// on most file systems, and up to two seconds on those that keep no fraction.
fn is_settled(entry: &fs::Metadata) -> bool {
    let step = Duration::from_millis(if entry.ctime_nsec() == 0 { 3000 } else { 20 });
    let changed = Duration::new(entry.ctime().try_into().unwrap_or(0), entry.ctime_nsec() as u32);
    UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + step)
}
