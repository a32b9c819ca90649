//! Errors as Python exceptions. The classes are those that scripts get, and an error's facts
//! become the exception's attributes.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use serde_json::Value;
use transom::OpenError;
use transom_tools::Failure;

pub(crate) fn of_failure(py: Python<'_>, failure: Failure) -> PyErr {
    match failure {
        Failure::Open(OpenError::Root(why)) => PyOSError::new_err(why),
        Failure::Open(_) | Failure::Closed => PyValueError::new_err(failure.message()),
        Failure::Query(_) | Failure::Sandbox(_) => {
            let parts = (failure.kind(), failure.message(), Value::from(failure.facts()).to_string());
            let made = py.import("transom._backend").and_then(|backend| backend.call_method1("error", parts));
            made.map_or_else(|failure| failure, PyErr::from_value)
        }
    }
}
