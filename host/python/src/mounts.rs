//! The storage that a workspace mounts: directories, git revisions, dicts and Python providers.
//!
//! The package has already checked the types of what the user gave, and of what a provider returns.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyString;
use transom::{ProviderEntry, ProviderError};

use crate::hook::in_python;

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
        files: Vec<(String, PyBackedBytes)>,
    },
    Provider {
        #[pyo3(item)]
        provider: Py<PyAny>,
        #[pyo3(item)]
        concurrency: usize,
    },
}

impl From<Storage> for transom_tools::Storage {
    fn from(storage: Storage) -> Self {
        match storage {
            Storage::Dir { dir } => Self::Dir(dir),
            Storage::Git { repository, revision } => Self::Git { repository, revision },
            Storage::Memory { files } => {
                Self::Memory(files.into_iter().map(|(path, content)| (path, content.to_vec())).collect())
            }
            Storage::Provider { provider, concurrency } => {
                Self::Provider(Box::new(Provider { object: provider, concurrency }))
            }
        }
    }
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
        Ok(in_python(|py| self.object.bind(py).call_method1(method, (path,)).and_then(convert))?)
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
    transom_tools::provider_entry(name.to_str().unwrap_or_default(), &kind, modified)
        .map_err(PyValueError::new_err)
}
