//! Why a request or a command failed.
//!
//! The library has one error type for each of its jobs. A front end handles them alike, as a
//! message and one of the contract's kinds, unless it wants their fields for an exception.

use std::fmt;

use serde_json::{Map, Value, json};
use transom::{Error, OpenError, SandboxError};

/// Any error that a front end reports. It displays as its kind and its message.
#[derive(Debug)]
pub enum Failure {
    /// A query failed, or a request could not be read.
    Query(Error),
    /// A guest could not be loaded or started.
    Sandbox(SandboxError),
    /// The workspace could not be opened.
    Open(OpenError),
    /// The [`Tenant`](crate::Tenant) was closed.
    Closed,
}

impl Failure {
    /// A failure of the kind `other`.
    pub fn other(message: impl fmt::Display) -> Self {
        Self::Query(Error::Other(message.to_string()))
    }

    /// The kind's name in JSON.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Query(error) => error.kind(),
            Self::Sandbox(error) => error.kind(),
            Self::Open(_) | Self::Closed => "other",
        }
    }

    /// What went wrong, without the kind.
    pub fn message(&self) -> String {
        match self {
            Self::Query(error) => error.to_string(),
            Self::Sandbox(error) => error.to_string(),
            Self::Open(error) => error.to_string(),
            Self::Closed => "the workspace is closed".into(),
        }
    }

    /// The error's fields, for the attributes of an exception.
    pub fn facts(&self) -> Map<String, Value> {
        let facts = match self {
            Self::Query(error) => match error {
                Error::NotFound { path, nearest, .. } => json!({ "path": path, "nearest": nearest }),
                Error::NotAFile { path, kind } => json!({ "path": path, "entry_kind": kind }),
                Error::AccessDenied { path, reason } => json!({ "path": path, "reason": reason }),
                Error::NotADirectory { path }
                | Error::NotText { path, .. }
                | Error::OutsideRoot { path, .. } => {
                    json!({ "path": path })
                }
                Error::InvalidPattern { position, .. } => json!({ "position": position }),
                Error::InvalidRequest { field, .. } => json!({ "field": field }),
                Error::LimitExceeded { limit, value } => json!({ "limit": limit, "value": value }),
                _ => Value::Null,
            },
            Self::Sandbox(SandboxError::InvalidRun { field, .. }) => json!({ "field": field }),
            Self::Sandbox(SandboxError::LimitExceeded { limit, value }) => {
                json!({ "limit": limit, "value": value })
            }
            Self::Sandbox(SandboxError::Busy(value)) => json!({ "limit": "waiting runs", "value": value }),
            _ => Value::Null,
        };
        if let Value::Object(facts) = facts { facts } else { Map::new() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            "other" => f.write_str(&self.message()),
            kind => write!(f, "{kind}: {}", self.message()),
        }
    }
}

impl std::error::Error for Failure {}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Query(error)
    }
}

impl From<SandboxError> for Failure {
    fn from(error: SandboxError) -> Self {
        Self::Sandbox(error)
    }
}

impl From<OpenError> for Failure {
    fn from(error: OpenError) -> Self {
        Self::Open(error)
    }
}
