//! What an operator can record of a view's use.

use std::time::Duration;

use crate::{Error, Request};

/// One query, or one plain file operation that the policy refused. It holds no file content.
#[derive(Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// None for a plain file operation.
    pub request: Option<&'a Request>,
    /// None if it succeeded.
    pub error: Option<&'a Error>,
    /// How long it took.
    pub duration: Duration,
    /// Paths that it named and the policy hid or denied, then the first that a walk skipped as denied.
    pub refused: Vec<String>,
}
