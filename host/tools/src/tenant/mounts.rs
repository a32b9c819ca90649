//! The storage that a workspace mounts, and the mounts that can be changed once it is open.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use transom::{
    Error, MemoryBudget, MemoryEntry, MemoryStore, Mount, Provider, ProviderEntry, ProviderError,
    ProviderStore,
};

use crate::Failure;

/// What a mount shows.
pub enum Storage {
    /// A directory.
    Dir(PathBuf),
    /// A revision of a git repository.
    Git {
        /// The repository's directory.
        repository: PathBuf,
        /// Such as `HEAD~1` or a tag.
        revision: String,
    },
    /// Paths with their content, which [`Tenant::update`](crate::Tenant::update) can change.
    Memory(Vec<(String, Vec<u8>)>),
    /// The embedder's own storage.
    Provider(Box<dyn Provider>),
}

#[derive(Default)]
pub(super) struct Stores {
    in_memory: BTreeMap<String, MemoryStore>,
    providers: BTreeMap<String, ProviderStore>,
}

impl Stores {
    pub(super) fn add(
        &mut self,
        name: &str,
        storage: Storage,
        budget: &MemoryBudget,
    ) -> Result<Mount, Failure> {
        Ok(match storage {
            Storage::Dir(dir) => dir.into(),
            Storage::Git { repository, revision } => Mount::git(repository, &revision)?,
            Storage::Memory(files) => {
                let store = MemoryStore::with_budget(budget);
                store.update(
                    files.into_iter().map(|(path, content)| (path, Some(MemoryEntry::file(content)))),
                )?;
                Mount::from(&*self.in_memory.entry(name.into()).or_insert(store))
            }
            Storage::Provider(provider) => {
                let store = ProviderStore::with_budget(BoxedProvider(provider), budget);
                Mount::from(&*self.providers.entry(name.into()).or_insert(store))
            }
        })
    }

    pub(super) fn update(&self, name: &str, files: Vec<(String, Option<Vec<u8>>)>) -> Result<(), Error> {
        let changes = files.into_iter().map(|(path, content)| (path, content.map(MemoryEntry::file)));
        named(&self.in_memory, name, "files in memory")?.update(changes)
    }

    pub(super) fn changed(&self, name: &str, paths: Vec<String>) -> Result<(), Error> {
        named(&self.providers, name, "a provider")?.changed(paths)
    }
}

fn named<'a, T>(stores: &'a BTreeMap<String, T>, name: &str, kind: &str) -> Result<&'a T, Error> {
    stores
        .get(name)
        .ok_or_else(|| Error::invalid_request("mount", format!("{name:?} is not the mount of {kind}")))
}

struct BoxedProvider(Box<dyn Provider>);

impl Provider for BoxedProvider {
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        self.0.list(dir)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        self.0.read(path)
    }

    fn concurrency(&self) -> usize {
        self.0.concurrency()
    }
}

/// An entry as a provider in another language gives it. `modified` is in seconds since 1970.
pub fn provider_entry(name: &str, kind: &str, modified: f64) -> Result<ProviderEntry, String> {
    let entry = match kind {
        "file" => ProviderEntry::file(name),
        "dir" => ProviderEntry::dir(name),
        "symlink" => ProviderEntry::symlink(name),
        _ => return Err(format!("the kind of {name:?} must be file, dir or symlink")),
    };
    let time = Duration::try_from_secs_f64(modified.abs()).ok().and_then(|span| {
        if modified < 0.0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) }
    });
    Ok(entry.modified(time.ok_or_else(|| format!("the time of {name:?} is out of range"))?))
}
