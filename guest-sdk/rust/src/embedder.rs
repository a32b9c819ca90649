//! What passes between a guest and the program that runs it: inputs, calls of that program's functions,
//! and a value. Each is JSON text, so a guest can use whichever library for it that it likes.
//!
//! ```no_run
//! use transom_guest::embedder;
//!
//! let item = embedder::input("item").unwrap_or("null".into());
//! let price = embedder::call("price", &format!("[{item}]"))?;
//! embedder::set_value(&price);
//! # Ok::<(), embedder::CallError>(())
//! ```

use crate::raw::embedder::{self as raw, RunValue};
pub use crate::raw::embedder::{CallError, Exception};

/// The JSON of the input of this name, if the run has one.
pub fn input(name: &str) -> Option<String> {
    inputs().into_iter().find(|(given, _)| given == name).map(|(_, json)| json)
}

/// Each input's name and JSON.
pub fn inputs() -> Vec<(String, String)> {
    raw::context().inputs
}

/// The names that [`call`] accepts.
pub fn functions() -> Vec<String> {
    raw::context().functions
}

/// Calls one of the embedder's functions with a JSON array of arguments, and gives its result.
pub fn call(name: &str, arguments: &str) -> Result<String, CallError> {
    raw::call(name, arguments, "")
}

/// As [`call`], with a JSON object of named arguments too.
pub fn call_with_keywords(name: &str, arguments: &str, keywords: &str) -> Result<String, CallError> {
    raw::call(name, arguments, keywords)
}

/// Sets the run's value. It is kept if it is within the output limit and the guest exits with 0.
pub fn set_value(json: &str) {
    if let Some(limit) = raw::context().value_limit {
        raw::set_value(&if json.len() <= limit as usize {
            RunValue::Json(json.into())
        } else {
            RunValue::TooLarge
        });
    }
}
