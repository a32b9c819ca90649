//! A query's error as an exception, with its `kind` and its facts as properties.

use rquickjs::{Ctx, Object, Result};

use super::rows::ENTRY_KINDS;
use crate::bindings::transom::fs::types::Error;
use crate::runtime::throw;

pub(super) trait OrThrow<T> {
    fn or_throw(self, ctx: &Ctx) -> Result<T>;
}

impl<T> OrThrow<T> for std::result::Result<T, Error> {
    fn or_throw(self, ctx: &Ctx) -> Result<T> {
        self.or_else(|error| {
            let facts = Object::new(ctx.clone())?;
            let (kind, message) = describe(error, &facts)?;
            Err(throw(ctx, "failure", (kind, message, facts)))
        })
    }
}

/// Gives the error's kind and message, and puts the rest of it in `facts`.
fn describe(error: Error, facts: &Object) -> Result<(&'static str, String)> {
    Ok(match error {
        Error::NotFound(error) => {
            facts.set("path", error.path)?;
            facts.set("nearest", error.nearest)?;
            ("not-found", error.message)
        }
        Error::NotADirectory(error) => {
            facts.set("path", error.path)?;
            ("not-a-directory", error.message)
        }
        Error::NotAFile(error) => {
            facts.set("path", error.path)?;
            facts.set("entryKind", ENTRY_KINDS[error.kind as usize])?;
            ("not-a-file", error.message)
        }
        Error::NotText(error) => {
            facts.set("path", error.path)?;
            ("not-text", error.message)
        }
        Error::AccessDenied(error) => {
            facts.set("path", error.path)?;
            facts.set("reason", error.reason)?;
            ("access-denied", error.message)
        }
        Error::OutsideRoot(error) => {
            facts.set("path", error.path)?;
            ("outside-root", error.message)
        }
        Error::InvalidPattern(error) => {
            match error.position {
                Some(position) => facts.set("position", position)?,
                None => facts.set("position", rquickjs::Null)?,
            }
            ("invalid-pattern", error.message)
        }
        Error::InvalidRequest(error) => {
            facts.set("field", error.field)?;
            ("invalid-request", error.message)
        }
        Error::LimitExceeded(error) => {
            facts.set("limit", error.limit)?;
            facts.set("value", error.value as f64)?;
            ("limit-exceeded", error.message)
        }
        Error::TimedOut(message) => ("timed-out", message),
        Error::Cancelled(message) => ("cancelled", message),
        Error::Other(message) => ("other", message),
    })
}
