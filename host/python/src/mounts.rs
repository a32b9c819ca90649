//! The storage that a workspace mounts: directories, git revisions, dicts and Python providers.
//!
//! The package has already checked the types of what the user gave, and of what a provider returns.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyString;
use transom::{MemoryBudget, MemoryEntry, MemoryStore, Mount, ProviderEntry, ProviderError, ProviderStore};

use crate::errors;

/// Paths, each with its content or with None to remove it.
pub(crate) type Files = Vec<(String, Option<PyBackedBytes>)>;

/// One value of `mounts`, as a dict whose keys tell its kind.
#[derive(FromPyObject)]
pub(crate) enum Storage {
    Dir {
        #[pyo3(item)]
        dir: PathBuf,
    },
    Git {
        #[pyo3(item)]
        repository: PathBuf,
        #[pyo3(item)]
        revision: String,
    },
    Memory {
        #[pyo3(item)]
        files: Files,
    },
    Provider {
        #[pyo3(item)]
        provider: Py<PyAny>,
        #[pyo3(item)]
        concurrency: usize,
    },
}

/// The mounts that can be changed once the workspace is open, by name.
#[derive(Default)]
pub(crate) struct Stores {
    in_memory: BTreeMap<String, MemoryStore>,
    providers: BTreeMap<String, ProviderStore>,
}

impl Stores {
    pub(crate) fn add(
        &mut self,
        py: Python<'_>,
        name: &str,
        storage: Storage,
        budget: &MemoryBudget,
    ) -> PyResult<Mount> {
        Ok(match storage {
            Storage::Dir { dir } => dir.into(),
            Storage::Git { repository, revision } => {
                py.detach(|| Mount::git(repository, &revision)).map_err(errors::of_opening)?
            }
            Storage::Memory { files } => {
                self.in_memory.insert(name.into(), MemoryStore::with_budget(budget));
                self.update(py, name, files)?;
                Mount::from(&self.in_memory[name])
            }
            Storage::Provider { provider, concurrency } => {
                let store = ProviderStore::with_budget(Provider { object: provider, concurrency }, budget);
                Mount::from(&*self.providers.entry(name.into()).or_insert(store))
            }
        })
    }

    pub(crate) fn update(&self, py: Python<'_>, name: &str, files: Files) -> PyResult<()> {
        let store = named(&self.in_memory, name, "a dict")?;
        let changes = files.iter().map(|(path, content)| (path, content.as_deref().map(MemoryEntry::file)));
        py.detach(|| store.update(changes)).map_err(|error| errors::of_query(py, &error))
    }

    pub(crate) fn changed(&self, py: Python<'_>, name: &str, paths: Vec<String>) -> PyResult<()> {
        let store = named(&self.providers, name, "a provider")?;
        py.detach(|| store.changed(paths)).map_err(|error| errors::of_query(py, &error))
    }
}

fn named<'a, T>(stores: &'a BTreeMap<String, T>, name: &str, kind: &str) -> PyResult<&'a T> {
    stores.get(name).ok_or_else(|| PyValueError::new_err(format!("{name:?} is not the mount of {kind}")))
}

/// Calls come on any thread, and take the GIL for as long as the provider's own code holds it.
struct Provider {
    object: Py<PyAny>,
    concurrency: usize,
}

impl Provider {
    fn call<T>(
        &self,
        method: &str,
        path: &str,
        convert: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, ProviderError> {
        let answer = Python::try_attach(|py| {
            self.object
                .bind(py)
                .call_method1(method, (path,))
                .and_then(convert)
                .map_err(|error| error.to_string())
        });
        Ok(answer.ok_or("Python is shutting down")??)
    }
}

impl transom::Provider for Provider {
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        self.call("list", dir, |entries| entries.try_iter()?.map(|one| entry(&one?)).collect())
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        self.call("read", path, |content| Ok(content.extract::<PyBackedBytes>()?.to_vec()))
    }

    fn concurrency(&self) -> usize {
        self.concurrency
    }
}

fn entry(given: &Bound<'_, PyAny>) -> PyResult<ProviderEntry> {
    let (name, kind, modified): (Bound<'_, PyString>, String, f64) = given.extract()?;
    // A name with a lone surrogate has no UTF-8 form. An empty one is reported as a bad name in its place.
    let name = name.to_str().unwrap_or_default();
    let entry = match &*kind {
        "file" => ProviderEntry::file(name),
        "dir" => ProviderEntry::dir(name),
        "symlink" => ProviderEntry::symlink(name),
        _ => return Err(PyValueError::new_err(format!("the kind of {name:?} must be file, dir or symlink"))),
    };
    let time = Duration::try_from_secs_f64(modified.abs()).ok().and_then(|span| {
        if modified < 0.0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) }
    });
    let time = time.ok_or_else(|| PyValueError::new_err(format!("the time of {name:?} is out of range")))?;
    Ok(entry.modified(time))
}
