//! Why a guest did not start.
//!
//! These errors go to the embedder, and never to a guest. A refusal may quote names from the guest's
//! own bytes, so its text is cut and escaped before anyone prints it.

/// Why a guest could not be loaded or started. Once it has started, its fate is a [`Report`](crate::Report).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SandboxError {
    /// The bytes are not a guest that can run here, such as one with an import that we lack.
    #[error("the guest cannot run: {0}")]
    InvalidGuest(String),
    /// The run was given something that it cannot use, such as an input whose name is a keyword.
    #[error("invalid \"{field}\": {reason}")]
    InvalidRun {
        /// The part of the run that is at fault.
        field: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// Too many runs are waiting.
    #[error("the sandbox is busy: over the limit of {0} waiting runs; try again shortly")]
    Busy(usize),
    /// The guest or its input is past a limit.
    #[error("over the limit of {value} {limit}")]
    LimitExceeded {
        /// What the limit counts.
        limit: &'static str,
        /// The most that it allows.
        value: u64,
    },
    /// The host cannot do what was asked, such as start a compiler or run a language that it was built without.
    #[error("{0}")]
    Unavailable(String),
}

impl SandboxError {
    /// The kind's name in JSON, from the same set as [`Error::kind`](crate::Error::kind).
    pub fn kind(&self) -> &'static str {
        match self {
            Self::InvalidGuest(_) | Self::InvalidRun { .. } => "invalid-request",
            Self::Busy(_) | Self::LimitExceeded { .. } => "limit-exceeded",
            Self::Unavailable(_) => "other",
        }
    }

    /// The text may quote the guest's own names, so it is cut and escaped.
    pub(crate) fn invalid(cause: impl std::fmt::Display) -> Self {
        let cause = format!("{:.2000}", format!("{cause:#}"));
        Self::InvalidGuest(cause.lines().map(transom_fs::escaped).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) fn check(amount: usize, value: usize, limit: &'static str) -> Result<(), Self> {
        if amount > value { Err(Self::LimitExceeded { limit, value: value as u64 }) } else { Ok(()) }
    }
}
