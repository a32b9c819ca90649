//! A directory of tools and components that every profile shares, so that each is made once.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) struct Workshop {
    directory: PathBuf,
    /// Builds of other profiles wait for this one.
    _lock: File,
}

impl Workshop {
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

/// Runs a tool. If the tool is missing, the error asks for `to_install`.
pub(crate) fn run(command: &mut Command, to_install: &str) -> Result<()> {
    let program = command.get_program().display().to_string();
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => {
            let said = [output.stdout, output.stderr].concat();
            Err(format!("`{program}` failed ({}):\n{}", output.status, String::from_utf8_lossy(&said).trim())
                .into())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(format!("`{program}` was not found. Install {to_install}.").into())
        }
        Err(error) => Err(format!("`{program}` did not start: {error}").into()),
    }
}

/// An environment variable that the build depends on. An empty one is unset.
pub(crate) fn var(name: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={name}");
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
