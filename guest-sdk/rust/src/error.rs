//! Why a query failed. It wraps the WIT's error, and converts to `std::io::Error` so that a guest can
//! mix queries with `std::fs`.

use std::{fmt, io};

use crate::raw::types;

/// The result of a query.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query failed. It displays as a message that names the cause and the way out.
#[derive(Clone, PartialEq)]
pub struct Error(types::Error);

impl Error {
    /// The typed error, with its facts.
    pub fn detail(&self) -> &types::Error {
        &self.0
    }

    /// The kind's name: `not-found`, `access-denied` and so on.
    pub fn kind(&self) -> &'static str {
        self.parts().0
    }

    fn parts(&self) -> (&'static str, io::ErrorKind, &str) {
        use io::ErrorKind as Io;
        use types::Error as Is;
        match &self.0 {
            Is::NotFound(error) => ("not-found", Io::NotFound, &error.message),
            Is::NotADirectory(error) => ("not-a-directory", Io::NotADirectory, &error.message),
            Is::NotAFile(error) if error.kind == types::EntryKind::Dir => {
                ("not-a-file", Io::IsADirectory, &error.message)
            }
            Is::NotAFile(error) => ("not-a-file", Io::Unsupported, &error.message),
            Is::NotText(error) => ("not-text", Io::InvalidData, &error.message),
            Is::AccessDenied(error) => ("access-denied", Io::PermissionDenied, &error.message),
            Is::OutsideRoot(error) => ("outside-root", Io::PermissionDenied, &error.message),
            Is::InvalidPattern(error) => ("invalid-pattern", Io::InvalidInput, &error.message),
            Is::InvalidRequest(error) => ("invalid-request", Io::InvalidInput, &error.message),
            Is::LimitExceeded(error) => ("limit-exceeded", Io::QuotaExceeded, &error.message),
            Is::TimedOut(message) => ("timed-out", Io::TimedOut, message),
            // Not `Interrupted`, which the standard library takes as a cue to try again.
            Is::Cancelled(message) => ("cancelled", Io::Other, message),
            Is::Other(message) => ("other", Io::Other, message),
        }
    }
}

impl From<types::Error> for Error {
    fn from(error: types::Error) -> Self {
        Self(error)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.parts().1, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.parts().2)
    }
}

/// This is what `main` prints when it returns the error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
