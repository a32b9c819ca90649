//! Keeps the tools and components that the build makes, in one directory that every profile shares.
//!
//! Each entry is a directory with a stamp beside it, which is a hash of all that went into it. An entry
//! is made again only when that hash changes. No absolute path is hashed, so the cache can be copied.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) struct BuildCache {
    directory: PathBuf,
    /// Builds of other profiles wait for this one.
    _lock: File,
}

impl BuildCache {
    pub(crate) fn open(out: &Path) -> Result<Self> {
        // `out` is TARGET/PROFILE/build/PACKAGE/out, unless something other than cargo builds us.
        let in_cargo = out.ancestors().nth(2).is_some_and(|build| build.ends_with("build"));
        let target = out.ancestors().nth(4).filter(|_| in_cargo).unwrap_or(out);
        let directory = target.join("interpreters");
        fs::create_dir_all(&directory)?;
        let lock = File::create(directory.join("lock"))?;
        lock.lock()?;
        Ok(Self { directory, _lock: lock })
    }

    /// A directory for a tool that tells by itself what is out of date.
    pub(crate) fn kept(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// The directory `name`, which `make` fills from empty unless it has already done so for the same
    /// `recipe` and the same content of `inputs`: files and directories, relative to this crate.
    pub(crate) fn made(
        &self,
        name: &str,
        recipe: &[u8],
        inputs: &[&str],
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(recipe);
        for input in inputs {
            hash_tree(Path::new(input), &mut hasher).map_err(|error| format!("{input}: {error}"))?;
        }
        let key = hasher.finalize().to_hex();
        let (directory, stamp) = (self.directory.join(name), self.directory.join(format!("{name}.made")));
        if !directory.exists() || fs::read(&stamp).ok().as_deref() != Some(key.as_bytes()) {
            fs::write(&stamp, "")?;
            if directory.exists() {
                fs::remove_dir_all(&directory)?;
            }
            fs::create_dir(&directory)?;
            make(&directory)?;
            fs::write(&stamp, key.as_bytes())?;
        }
        Ok(directory)
    }
}

/// What tools leave beside the sources.
fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".") || name == b"__pycache__" || name == b"node_modules"
}

fn children(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| !is_litter(path));
    paths.sort();
    Ok(paths)
}

fn hash_tree(path: &Path, hasher: &mut blake3::Hasher) -> Result<()> {
    println!("cargo::rerun-if-changed={}", path.display());
    hasher.update(path.as_os_str().as_encoded_bytes());
    if path.is_dir() {
        return children(path)?.iter().try_for_each(|child| hash_tree(child, hasher));
    }
    hasher.update(blake3::hash(&fs::read(path)?).as_bytes());
    Ok(())
}

/// Copies a file, or merges a directory into `to`, so that a tool need not write among the sources.
pub(crate) fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return Ok(fs::write(to, fs::read(from)?)?);
    }
    fs::create_dir_all(to)?;
    children(from)?.iter().try_for_each(|child| copy_tree(child, &to.join(child.strip_prefix(from)?)))
}

/// An environment variable that the build depends on. An empty one is unset.
pub(crate) fn var(name: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={name}");
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
