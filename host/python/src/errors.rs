//! Errors as Python exceptions. The classes are those that scripts get, and an error's fields
//! become the exception's attributes.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use transom::{Error, OpenError, SandboxError};
use transom_tools::Failure;

use crate::rows::kind_name;

fn exception(py: Python<'_>, kind: &str, message: String, facts: &Bound<'_, PyDict>) -> PyErr {
    let made = py
        .import("transom._queries")
        .and_then(|shared| shared.call_method("exception", (kind, message), Some(facts)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

fn note_limit(facts: &Bound<'_, PyDict>, limit: &str, value: u64) -> PyResult<()> {
    facts.set_item("limit", limit).and(facts.set_item("value", value))
}

pub(crate) fn of_query(py: Python<'_>, error: &Error) -> PyErr {
    let facts = PyDict::new(py);
    let noted = match error {
        Error::NotFound { path, nearest, .. } => {
            facts.set_item("path", path).and(facts.set_item("nearest", nearest))
        }
        Error::NotAFile { path, kind } => {
            facts.set_item("path", path).and(facts.set_item("entry_kind", kind_name(*kind)))
        }
        Error::AccessDenied { path, reason } => {
            facts.set_item("path", path).and(facts.set_item("reason", reason))
        }
        Error::NotADirectory { path } | Error::NotText { path, .. } | Error::OutsideRoot { path } => {
            facts.set_item("path", path)
        }
        Error::InvalidPattern { position, .. } => facts.set_item("position", position),
        Error::InvalidRequest { field, .. } => facts.set_item("field", field),
        Error::LimitExceeded { limit, value } => note_limit(&facts, limit, *value),
        Error::TimedOut | Error::Cancelled | Error::Other(_) => Ok(()),
    };
    noted.err().unwrap_or_else(|| exception(py, error.kind(), error.to_string(), &facts))
}

pub(crate) fn of_sandbox(py: Python<'_>, error: &SandboxError) -> PyErr {
    let facts = PyDict::new(py);
    let noted = match error {
        SandboxError::LimitExceeded { limit, value } => note_limit(&facts, limit, *value),
        SandboxError::Busy(value) => note_limit(&facts, "waiting runs", *value as u64),
        _ => Ok(()),
    };
    noted.err().unwrap_or_else(|| exception(py, error.kind(), error.to_string(), &facts))
}

pub(crate) fn of_failure(py: Python<'_>, failure: Failure) -> PyErr {
    match failure {
        Failure::Query(error) => of_query(py, &error),
        Failure::Sandbox(error) => of_sandbox(py, &error),
        Failure::Open(error) => of_opening(error),
    }
}

pub(crate) fn of_opening(error: OpenError) -> PyErr {
    match error {
        OpenError::Root(why) => PyOSError::new_err(why),
        policy => PyValueError::new_err(policy.to_string()),
    }
}
