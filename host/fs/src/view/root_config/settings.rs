//! What the operator asked for, and the mounts that come of it.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::pattern::Folding;
use crate::view::config::read_operator_file;
use crate::view::extractors::Extractors;
use crate::view::policy::{MountEntry, OperatorFile};
use crate::view::store::{EmptyStore, Store, host};
use crate::{FsAccess, Kind, OpenError};

/// What the operator calls each list of rules, for warnings, refusals and [`View::explain`](crate::View::explain).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SettingNames {
    /// The rules that hide.
    pub hide: &'static str,
    /// The rules that deny.
    pub deny: &'static str,
    /// The rules that lift the defaults.
    pub allow: &'static str,
}

impl Default for SettingNames {
    fn default() -> Self {
        Self { hide: "hide", deny: "deny", allow: "allow" }
    }
}

/// Storage that a workspace shows as one directory at its top. A path converts into one.
#[derive(Clone)]
pub struct Mount {
    storage: Storage,
}

impl Mount {
    pub(in crate::view) fn of_store(store: Arc<dyn Store>) -> Self {
        Self { storage: Storage::Store(store) }
    }
}

#[derive(Clone)]
enum Storage {
    /// It is opened again whenever another directory takes its path.
    Dir(PathBuf),
    Store(Arc<dyn Store>),
}

impl<P: AsRef<Path>> From<P> for Mount {
    fn from(dir: P) -> Self {
        Self { storage: Storage::Dir(dir.as_ref().into()) }
    }
}

#[derive(Clone, Default)]
pub(in crate::view) struct Settings {
    pub(crate) root: Option<PathBuf>,
    /// The root if there is neither a root nor a mount.
    pub(crate) default_root: Option<PathBuf>,
    pub(crate) mounts: Vec<(String, Mount)>,
    pub(crate) hide: Vec<String>,
    pub(crate) deny: Vec<String>,
    pub(crate) allow: Vec<String>,
    pub(crate) hide_from: Vec<PathBuf>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) python_path: Vec<PathBuf>,
    pub(crate) own_files: Vec<PathBuf>,
    pub(crate) hooks: Vec<Arc<dyn FsAccess>>,
    pub(crate) extractors: Arc<Extractors>,
    pub(crate) ignores_policy_files: bool,
    pub(crate) portable: bool,
    pub(crate) names: SettingNames,
}

/// How to find one mount's store at each reading of the configuration.
pub(super) struct MountPlan {
    pub(super) name: String,
    pub(super) source: MountSource,
    pub(super) checkouts: Vec<HostDirPlan>,
}

pub(super) enum MountSource {
    Dir(HostDirPlan),
    Store(Arc<dyn Store>),
}

/// A directory as the operator named it.
///
/// A symlink in that name is followed anew each time, since swapping `current` is how a release goes live.
/// A symlink that later takes the place of a real directory is not followed, since the operator never
/// asked for one there.
pub(super) struct HostDirPlan {
    /// The whole name, made absolute.
    pub(super) given: PathBuf,
    /// The part of `given` that ends at its last symlink or `..`.
    through_links: PathBuf,
}

impl HostDirPlan {
    fn new(dir: &Path) -> std::io::Result<Self> {
        let given: PathBuf = std::path::absolute(dir)?.components().collect();
        let is_indirect = |path: &&Path| {
            path.components().next_back() == Some(Component::ParentDir)
                || host::stat(path).is_ok_and(|stamp| stamp.kind == Kind::Symlink)
        };
        let plan = Self {
            through_links: given.ancestors().find(is_indirect).unwrap_or(Path::new("/")).into(),
            given,
        };
        // A disk that ignores case has its own spelling of the rest, which only `realpath` gives.
        match host::real_path(&plan.given)? {
            real if plan.real_path()? == real => Ok(plan),
            _ => Ok(Self { through_links: plan.given.clone(), ..plan }),
        }
    }

    /// The canonical path that the name stands for now.
    pub(super) fn real_path(&self) -> std::io::Result<PathBuf> {
        let rest = self.given.strip_prefix(&self.through_links).unwrap_or(&self.given);
        Ok(host::real_path(&self.through_links)?.components().chain(rest.components()).collect())
    }
}

/// How messages name a mount's directory.
pub(super) fn describe(name: &str, dir: &Path) -> String {
    match name {
        "" => format!("the root {}", dir.display()),
        _ => format!("the mount `{name}` at {}", dir.display()),
    }
}

pub(super) fn cannot_open(name: &str, dir: &Path, cause: &std::io::Error) -> OpenError {
    OpenError::Root(format!("{} cannot be opened: {cause}", describe(name, dir)))
}

impl Settings {
    /// So that a later change of the working directory moves nothing.
    pub(super) fn make_paths_absolute(&mut self) -> Result<(), OpenError> {
        for file in self.hide_from.iter_mut().chain(&mut self.config).chain(&mut self.own_files) {
            *file = std::path::absolute(&*file)
                .map_err(|cause| OpenError::Policy(format!("{file:?}: {cause}")))?;
        }
        Ok(())
    }

    /// The operator's configuration file as it is now, which is empty without one.
    pub(crate) fn operator_file(&self) -> Result<OperatorFile, OpenError> {
        let read =
            |file: &PathBuf| OperatorFile::parse(&file.display().to_string(), &read_operator_file(file)?);
        Ok(self.config.as_ref().map(read).transpose().map_err(OpenError::Policy)?.unwrap_or_default())
    }

    /// The root, and then each named mount.
    pub(super) fn plan_mounts(&self) -> Result<Vec<MountPlan>, OpenError> {
        let config_dir = self.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let configured = self.operator_file()?.mounts.into_iter();
        let configured = configured.map(|(name, entry)| match entry {
            MountEntry::Dir(dir) => Ok((name, Mount::from(config_dir.join(dir)))),
            #[cfg(feature = "git")]
            MountEntry::Revision { git, revision } => {
                Ok((name, Mount::git(config_dir.join(git), &revision)?))
            }
        });
        let named = self.mounts.iter().cloned().map(Ok).chain(configured).collect::<Result<Vec<_>, _>>()?;
        check_names(named.iter().map(|(name, _)| name.as_str()))?;

        let root = self.root.as_ref().or(self.default_root.as_ref().filter(|_| named.is_empty()));
        let root = root.map_or_else(|| Mount::of_store(Arc::new(EmptyStore)), Mount::from);
        let mounts: Vec<_> = [(String::new(), root)].into_iter().chain(named).collect();
        let served = mounts.iter().filter_map(|(_, mount)| match &mount.storage {
            Storage::Dir(dir) => Some(dir.clone()),
            Storage::Store(_) => None,
        });
        let served: Vec<_> = served.collect();
        let plan = |(name, Mount { storage }): (String, Mount)| {
            let plan_dir =
                |dir: PathBuf| HostDirPlan::new(&dir).map_err(|cause| cannot_open(&name, &dir, &cause));
            let (checkouts, source) = match storage {
                Storage::Store(store) => (store.checkouts(&served), MountSource::Store(store)),
                Storage::Dir(dir) => (Vec::new(), MountSource::Dir(plan_dir(dir)?)),
            };
            let checkouts = checkouts.into_iter().map(plan_dir).collect::<Result<_, _>>()?;
            Ok(MountPlan { name, source, checkouts })
        };
        mounts.into_iter().map(plan).collect()
    }
}

/// A mount's name stands in paths and in globs, and rules ignore its case.
fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), OpenError> {
    let mut seen = foldhash::HashSet::default();
    for name in names {
        let is_special = |character: char| character.is_control() || "/\\*?[]{}".contains(character);
        let why = if matches!(name, "" | "." | "..") || name.contains(is_special) || name.len() > 255 {
            "it must be one directory's name, with no slash or wildcard"
        } else if !seen.insert(Folding::Caseless.fold(name)) {
            "another mount has it"
        } else {
            continue;
        };
        return Err(OpenError::Root(format!("{name:?} cannot be a mount's name: {why}")));
    }
    Ok(())
}
