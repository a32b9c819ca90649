//! How a preview 1 call fails: with a number that the guest can handle, or with a trap at a limit.

use wasmtime::component::ResourceTableError;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, StreamError};

pub(super) type Result<T> = std::result::Result<T, Failure>;

/// The error numbers that we give, as preview 1 numbers them.
#[derive(Clone, Copy)]
pub(super) enum Errno {
    Access = 2,
    WouldBlock = 6,
    BadDescriptor = 8,
    Quota = 19,
    BadAddress = 21,
    IllegalByteSequence = 25,
    Invalid = 28,
    Io = 29,
    IsDirectory = 31,
    Loop = 32,
    NameTooLong = 37,
    NoEntry = 44,
    NotDirectory = 54,
    NotSocket = 57,
    Unsupported = 58,
    NotPermitted = 63,
    ReadOnly = 69,
    InvalidSeek = 70,
}

pub(super) enum Failure {
    Errno(Errno),
    Trap(wasmtime::Error),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<wasmtime::Error> for Failure {
    fn from(trap: wasmtime::Error) -> Self {
        Self::Trap(trap)
    }
}

impl From<ResourceTableError> for Failure {
    fn from(error: ResourceTableError) -> Self {
        Self::Trap(error.into())
    }
}

impl From<FsError> for Failure {
    fn from(error: FsError) -> Self {
        Self::Errno(match error.downcast() {
            Err(trap) => return Self::Trap(trap),
            Ok(ErrorCode::Access) => Errno::Access,
            Ok(ErrorCode::Invalid) => Errno::Invalid,
            Ok(ErrorCode::IsDirectory) => Errno::IsDirectory,
            Ok(ErrorCode::Loop) => Errno::Loop,
            Ok(ErrorCode::NameTooLong) => Errno::NameTooLong,
            Ok(ErrorCode::NoEntry) => Errno::NoEntry,
            Ok(ErrorCode::NotDirectory) => Errno::NotDirectory,
            Ok(ErrorCode::NotPermitted) => Errno::NotPermitted,
            Ok(ErrorCode::Quota) => Errno::Quota,
            Ok(ErrorCode::ReadOnly) => Errno::ReadOnly,
            Ok(ErrorCode::Unsupported) => Errno::Unsupported,
            Ok(_) => Errno::Io,
        })
    }
}

impl From<StreamError> for Failure {
    fn from(error: StreamError) -> Self {
        match error {
            StreamError::Trap(trap) => Self::Trap(trap),
            StreamError::Closed | StreamError::LastOperationFailed(_) => Self::Errno(Errno::Io),
        }
    }
}
