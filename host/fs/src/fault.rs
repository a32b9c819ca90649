//! Why one entry could not be reached.
//!
//! The same fault is an error where a request named the entry, and a reported skip where a walk met
//! it. Both translations are here, so that every query makes them alike.

use std::sync::Arc;

use crate::escape::quoted;
use crate::limits::Limit;
use crate::{Error, ExtractError, SkipReason, path};

const BROKEN_POLICY: &str = "its policy file is broken; the operator's log has the details";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// It is not there, or something of another kind has taken its place.
    Gone,
    /// Its directory is no longer the one that the policy judged.
    Replaced,
    /// The policy denies it, for this reason.
    Denied(Arc<str>),
    /// It is a directory that is denied because its policy file of this name is broken.
    BrokenPolicy(&'static str),
    TooLarge(Limit),
    /// The operating system's permissions refuse it.
    Forbidden,
    /// The store failed, with this cause.
    Unreadable(Arc<str>),
    /// It is a document whose text could not be extracted.
    NotExtracted(Box<ExtractError>),
    /// The whole query must end, as at its deadline or when a hook fails.
    Fatal(Box<Error>),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Fatal(Box::new(error))
    }
}

impl From<ExtractError> for Fault {
    fn from(error: ExtractError) -> Self {
        Self::NotExtracted(Box::new(error))
    }
}

impl Fault {
    /// The error for a path that a request named.
    pub(crate) fn at(self, named: &str) -> Error {
        let path = path::shown(named);
        let unreadable = |cause: &str| Error::Other(format!("{} cannot be read: {cause}", quoted(&path)));
        match self {
            Self::Gone => Error::NotFound {
                path,
                nearest: path::shown(path::split(named).0),
                dangling_link: None,
                similar: Vec::new(),
            },
            Self::Replaced => unreadable("its directory was replaced during the query; ask again"),
            Self::Denied(reason) => Error::AccessDenied { path, reason: reason.to_string() },
            Self::BrokenPolicy(_) => Error::AccessDenied { path, reason: BROKEN_POLICY.into() },
            Self::TooLarge(limit) => limit.exceeded(),
            Self::Forbidden => Error::AccessDenied { path, reason: "the operating system refuses it".into() },
            Self::Unreadable(cause) => unreadable(&cause),
            Self::NotExtracted(cause) => {
                let advice = match *cause {
                    ExtractError::Archive => "; in a Python script, use tarfile or zipfile",
                    _ => "",
                };
                Error::NotText {
                    path,
                    media_type: None,
                    description: format!("not readable as text: {cause}{advice}"),
                }
            }
            Self::Fatal(error) => *error,
        }
    }

    /// How a walk reports it. An entry that went away during the query was not skipped.
    pub(crate) fn skip_reason(&self) -> Result<Option<SkipReason>, Error> {
        Ok(match self {
            Self::Gone => None,
            Self::Denied(_) | Self::BrokenPolicy(_) => Some(SkipReason::Denied),
            Self::TooLarge(_) => Some(SkipReason::TooLarge),
            Self::Replaced | Self::Forbidden | Self::Unreadable(_) => Some(SkipReason::Unreadable),
            Self::NotExtracted(cause) => Some(match **cause {
                ExtractError::NoText | ExtractError::Archive => SkipReason::Binary,
                ExtractError::TooSlow | ExtractError::TooLarge => SkipReason::TooLarge,
                _ => SkipReason::Unreadable,
            }),
            Self::Fatal(error) => return Err((**error).clone()),
        })
    }

    /// Why a document gave no text, if that is the fault.
    pub(crate) fn extract_error(&self) -> Option<&ExtractError> {
        if let Self::NotExtracted(cause) = self { Some(cause) } else { None }
    }

    /// The policy's reason, if the fault is the policy's doing.
    pub(crate) fn denial(&self) -> Option<Arc<str>> {
        match self {
            Self::Denied(reason) => Some(reason.clone()),
            Self::BrokenPolicy(_) => Some(BROKEN_POLICY.into()),
            _ => None,
        }
    }
}

/// Separates a fault of one entry, which the caller may pass over, from one that ends the query.
pub(crate) fn unless_fatal<T>(result: Result<T, Fault>) -> Result<Result<T, Fault>, Error> {
    match result {
        Err(Fault::Fatal(error)) => Err(*error),
        other => Ok(other),
    }
}
