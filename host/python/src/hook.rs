//! Python functions as a tenant's `fs-access` hook and as its audit. Queries call them from any thread,
//! which takes the GIL for each call.

use pyo3::prelude::*;
use transom::{FsAccess, HookError, Kind, Verdict};
use transom_tools::AuditFunction;

use crate::rows::kind_name;

/// Calls into Python from any thread. An exception becomes its text.
pub(crate) fn in_python<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, String> {
    Python::try_attach(|py| call(py).map_err(|error| error.to_string())).ok_or("Python is shutting down")?
}

/// Gives `(is_hidden, reason_to_deny)`. The package has already checked the user's verdict.
pub(crate) struct Hook(pub(crate) Py<PyAny>);

impl FsAccess for Hook {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        let ask =
            |py: Python<'_>| self.0.call1(py, (path, kind_name(kind)))?.extract::<(bool, Option<String>)>(py);
        Ok(match in_python(ask)? {
            (true, _) => Verdict::Hide,
            (false, Some(reason)) => Verdict::deny(reason),
            (false, None) => Verdict::Allow,
        })
    }
}

/// `audit` takes a line's JSON.
pub(crate) fn audit_function(audit: Py<PyAny>) -> AuditFunction {
    Box::new(move |line| {
        let line = line.to_string();
        in_python(|py| audit.call1(py, (line,)).map(drop))
    })
}
