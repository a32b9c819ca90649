//! A Python function as a view's `fs-access` hook. Queries call it from any thread, and it takes
//! the GIL for each verdict.

use pyo3::prelude::*;
use transom::{FsAccess, HookError, Kind, Verdict};

use crate::rows::kind_name;

/// Gives `(is_hidden, reason_to_deny)`. The package has already checked the user's verdict.
pub(crate) struct Hook(pub(crate) Py<PyAny>);

impl FsAccess for Hook {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        let answer = Python::try_attach(|py| {
            let answer = self
                .0
                .call1(py, (path, kind_name(kind)))
                .and_then(|answer| answer.extract::<(bool, Option<String>)>(py));
            answer.map_err(|error| error.to_string())
        });
        Ok(match answer.ok_or("Python is shutting down")?? {
            (true, _) => Verdict::Hide,
            (false, Some(reason)) => Verdict::deny(reason),
            (false, None) => Verdict::Allow,
        })
    }
}
