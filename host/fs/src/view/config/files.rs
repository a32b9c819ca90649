//! Finding the configuration files of one directory, in a store or above a root.
//!
//! A directory may hold any of a dozen, and nearly always holds none. So a name is asked for only if the
//! directory's listing has it or, with no listing, if it is not known to be absent.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::text::read_text;
use crate::fault::Fault;
use crate::view::policy::{ASSISTANT_FILES, FILE_NAME};
use crate::view::store::{Aspect, Identity, Probes, Stamp, StoreDir, StoreReader, StoredFile, found, host};
use crate::{Kind, path};

pub(super) const GIT: &str = ".git";
pub(super) const CACHE_TAG: &str = "CACHEDIR.TAG";
pub(super) const DOT_IGNORE: &str = ".ignore";
pub(super) const GIT_IGNORE: &str = ".gitignore";
const MOST_REMEMBERED_DIRS: usize = 1 << 14;

fn config_names() -> impl Iterator<Item = &'static str> {
    [FILE_NAME].into_iter().chain(ASSISTANT_FILES).chain([GIT, CACHE_TAG, DOT_IGNORE, GIT_IGNORE])
}

/// Whether a change to this name can change what is in force in its directory.
pub(in crate::view) fn is_config_name(name: &str) -> bool {
    NameSet::of(name) != NameSet::NONE
}

/// Some of the names of configuration files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::view) struct NameSet(u16);

impl NameSet {
    const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u16::MAX);

    /// A disk may ignore case, so a name counts in any.
    #[inline]
    fn of(name: &str) -> Self {
        let may_be_one =
            name.starts_with('.') || name.len() == FILE_NAME.len() || name.len() == CACHE_TAG.len();
        let at =
            may_be_one.then(|| config_names().position(|known| known.eq_ignore_ascii_case(name))).flatten();
        at.map_or(Self::NONE, |at| Self(1 << at))
    }

    pub(crate) fn among<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        Self(names.fold(0, |set, name| set | Self::of(name).0))
    }

    /// A listing can miss a file that is being replaced. A policy file must then be asked for by name.
    pub(crate) fn with_policy_files(self) -> Self {
        Self(self.0 | Self::among([FILE_NAME].into_iter().chain(ASSISTANT_FILES)).0)
    }
}

/// For directories that were entered without a listing: the names that each may hold, as long as its
/// version stays the same. It spares a named path a dozen system calls at each step.
#[derive(Default)]
pub(in crate::view) struct AbsentNames(Mutex<HashMap<Identity, (Stamp, NameSet)>>);

impl AbsentNames {
    pub(crate) fn possible_in(&self, version: &Stamp) -> NameSet {
        let known = self.0.lock().get(&version.identity).filter(|(then, _)| then == version).copied();
        known.map_or(NameSet::ALL, |(_, possible)| possible)
    }

    pub(crate) fn remember(&self, version: Stamp, possible: NameSet) {
        let mut known = self.0.lock();
        if known.len() >= MOST_REMEMBERED_DIRS {
            known.clear();
        }
        known.insert(version.identity, (version, possible));
    }
}

/// A directory in a store.
pub(in crate::view) struct StoreLocation<'a> {
    pub(crate) reader: &'a mut dyn StoreReader,
    pub(crate) dir: StoreDir<'a>,
    /// The directory's path in the workspace.
    pub(crate) path: &'a str,
    /// Where the store's top lies on the host, if it does.
    pub(crate) host_top: Option<&'a Path>,
}

enum Location<'a> {
    InStore(StoreLocation<'a>),
    /// No watch covers such a directory, so each name that is asked for is probed.
    AboveRoot(&'a Path),
}

/// One directory, as a place to read configuration from.
pub(in crate::view) struct ConfigFiles<'a> {
    location: Location<'a>,
    /// The names that the directory may hold. Each that is found absent is taken out.
    pub(crate) possible: NameSet,
    pub(super) probes: Probes,
}

impl<'a> ConfigFiles<'a> {
    pub(crate) fn in_store(location: StoreLocation<'a>, possible: NameSet) -> Self {
        Self { location: Location::InStore(location), possible, probes: Probes::default() }
    }

    pub(crate) fn above_root(dir: &'a Path) -> Self {
        Self { location: Location::AboveRoot(dir), possible: NameSet::ALL, probes: Probes::default() }
    }

    /// The probes that no [`DirConfig`](super::DirConfig) has taken.
    pub(crate) fn into_probes(self) -> Probes {
        self.probes
    }

    pub(super) fn holds_none(&self) -> bool {
        self.possible == NameSet::NONE
    }

    pub(super) fn is_above_root(&self) -> bool {
        matches!(self.location, Location::AboveRoot(_))
    }

    pub(super) fn host_dir(&self) -> Option<PathBuf> {
        match &self.location {
            Location::InStore(location) => Some(location.host_top?.join(location.dir.path)),
            Location::AboveRoot(dir) => Some(dir.into()),
        }
    }

    /// A file of the directory as a caller may be told of it, with no host path.
    pub(super) fn shown(&self, name: &str) -> String {
        match &self.location {
            Location::InStore(location) => path::join(location.path, name),
            Location::AboveRoot(_) => format!("a {name} above the root"),
        }
    }

    /// A file of the directory as the operator is told of it.
    pub(super) fn origin(&self, name: &str) -> String {
        self.host_dir().map_or_else(|| self.shown(name), |dir| dir.join(name).display().to_string())
    }

    /// None if there is no such entry.
    pub(super) fn kind(&mut self, name: &str) -> Result<Option<Kind>, Fault> {
        let bit = NameSet::of(name).0;
        if self.possible.0 & bit == 0 {
            return Ok(None);
        }
        let kind = found(match &mut self.location {
            Location::InStore(location) => location.reader.kind(location.dir, name),
            Location::AboveRoot(dir) => {
                self.probes.record(dir.join(name), Aspect::Itself);
                host::stat(&dir.join(name)).map(|stamp| stamp.kind)
            }
        })?;
        if kind.is_none() {
            self.possible.0 &= !bit;
        }
        Ok(kind)
    }

    /// What is at a path below the directory, as far as its store can say at once.
    pub(super) fn known_kind(&mut self, below: &str) -> Option<Kind> {
        let Location::InStore(location) = &mut self.location else { return None };
        location.reader.known_kind(&path::join(location.dir.path, below))
    }

    /// Reads a regular file of at most `room` bytes.
    pub(super) fn read(&mut self, name: &str, room: usize) -> Result<String, Fault> {
        let file = match &mut self.location {
            Location::InStore(location) => location.reader.open(location.dir, name, None)?,
            Location::AboveRoot(dir) => host::open(&dir.join(name))?,
        };
        // A write through another hard link is not reported to this directory's watch.
        if file.stamp.is_linked
            && let Some(dir) = self.host_dir()
        {
            self.probes.record_as(dir.join(name), Aspect::Itself, Some(file.stamp));
        }
        read_text(&file, room)
    }

    /// Reads the ignore file that `path` leads to from this directory, through any symlinks. It is empty if
    /// there is none.
    pub(super) fn read_linked(&mut self, path: &str, room: usize) -> Result<String, Fault> {
        let Some(dir) = self.host_dir() else { return self.read_sibling(path, room) };
        let mut file = linked_ignore_file(&dir, Path::new(path))?;
        for _ in config_names() {
            match self.probes.record(file.clone(), Aspect::Itself).map(|stamp| stamp.kind) {
                None => return Ok(String::new()),
                Some(Kind::Symlink) => {
                    file = linked_ignore_file(file.parent().unwrap_or(&dir), &host::read_link(&file)?)?;
                }
                Some(_) => return read_text(&host::open(&file)?, room),
            }
        }
        Err(Fault::Gone)
    }

    /// Where there is no host path to probe, a link may lead only to other configuration in its own directory,
    /// since only a change to that is noticed.
    fn read_sibling(&mut self, name: &str, room: usize) -> Result<String, Fault> {
        let mut name = name.to_owned();
        for _ in config_names() {
            name = Some(name.trim_start_matches("./"))
                .filter(|name| is_config_name(name))
                .ok_or(Fault::Gone)?
                .into();
            name = match (self.kind(&name)?, &mut self.location) {
                (None, _) => return Ok(String::new()),
                (Some(Kind::Symlink), Location::InStore(location)) => {
                    location.reader.read_link(location.dir, &name)?
                }
                (Some(_), _) => return self.read(&name, room),
            };
        }
        Err(Fault::Gone)
    }

    /// Opens what a host path leads to, if its real path ends in `name` too.
    pub(super) fn open_target(&mut self, path: PathBuf, name: &str) -> Result<Option<StoredFile>, Fault> {
        if self.probes.record(path.clone(), Aspect::Target).is_none() {
            return Ok(None);
        }
        let real = host::real_path(&path).ok().filter(|real| real.ends_with(name));
        host::open(&real.ok_or(Fault::Gone)?).map(Some)
    }
}

/// The file that a link or an include in `dir` names. Which entries are denied shows what that file says,
/// and no policy has judged it. So it must be named as ignore files are, and lie in `dir` or above, where
/// nothing is hidden. Only the text decides, so a refusal says nothing of what exists.
fn linked_ignore_file(dir: &Path, written: &Path) -> Result<PathBuf, Fault> {
    let is_ignore_file = |name: &&str| name.ends_with("ignore") || name.ends_with("exclude");
    let name = written.file_name().and_then(|name| name.to_str()).filter(is_ignore_file);
    let holder = written.parent().and_then(|parent| match parent.is_absolute() {
        true => dir.starts_with(parent).then_some(parent),
        false => parent.components().try_fold(dir, |dir, step| match step {
            Component::CurDir => Some(dir),
            Component::ParentDir => dir.parent(),
            _ => None,
        }),
    });
    let why = "it leads to something other than an ignore file in its own directory or one above";
    holder.zip(name).map(|(holder, name)| holder.join(name)).ok_or_else(|| Fault::Denied(why.into()))
}
