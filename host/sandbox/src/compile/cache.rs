//! Compiled guests on disk. An entry is native code, so the directory must be this user's alone.
//! Whatever goes wrong here only costs time.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use wasmtime::Engine;
use wasmtime::component::Component;

const EXTENSION: &str = "cwasm";
/// An entry's time is its last use, to within this.
const USE_PRECISION: Duration = Duration::from_secs(600);
/// What an entry counts for at least, which bounds their number too.
const LEAST_SIZE: u64 = 256 << 10;

pub(crate) struct Cache {
    dir: PathBuf,
    most_bytes: u64,
    /// Stands for the engine's version and settings, and for how we prepare a guest.
    build: u64,
}

fn is_private(metadata: &fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

impl Cache {
    pub(crate) fn new(dir: PathBuf, most_bytes: usize, engine: &Engine) -> Self {
        let mut build = DefaultHasher::new();
        (engine.precompile_compatibility_hash(), env!("CARGO_PKG_VERSION")).hash(&mut build);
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

    pub(crate) fn get(&self, engine: &Engine, key: blake3::Hash) -> Option<Component> {
        self.check_dir().ok()?;
        let file = File::open(self.path(key)).ok()?;
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file() && is_private(metadata))?;
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > USE_PRECISION) {
            _ = file.set_modified(SystemTime::now());
        }
        // SAFETY: only this user can have written the file, and `put` writes only compiler output,
        // whole and never in place. One that was cut short lacks the ELF section table at its end,
        // and so is refused.
        unsafe { Component::deserialize_file(engine, self.path(key)) }.ok()
    }

    pub(crate) fn put(&self, key: blake3::Hash, compiled: &[u8]) -> Option<()> {
        let put = (compiled.len() as u64 <= self.most_bytes).then(|| self.write(key, compiled))?;
        put.inspect_err(|error| {
            tracing::warn!("the compile cache in {} is not used: {error}", self.dir.display())
        })
        .ok()
    }

    /// Renaming makes an entry appear whole, even when two processes write it at once.
    fn write(&self, key: blake3::Hash, compiled: &[u8]) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
        if self.check_dir()?.mode() & 0o077 != 0 && fs::read_dir(&self.dir)?.next().is_none() {
            fs::set_permissions(&self.dir, fs::Permissions::from_mode(0o700))?;
        }
        self.make_room(compiled.len() as u64)?;
        let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.dir)?;
        file.write_all(compiled)?;
        file.as_file().sync_data()?;
        file.persist(self.path(key)).map(drop).map_err(|failed| failed.error)
    }

    /// Removes the entries used longest ago. A process that has one mapped keeps it.
    fn make_room(&self, mut total: u64) -> io::Result<()> {
        let paths = fs::read_dir(&self.dir)?.flatten().map(|entry| entry.path());
        let ours = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        let mut entries: Vec<_> =
            ours.filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path))).collect();
        entries.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        for (metadata, path) in entries {
            total += metadata.len().max(LEAST_SIZE);
            if total > self.most_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
