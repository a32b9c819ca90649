//! The text of one configuration file.

use std::hash::BuildHasher;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::sync::LazyLock;

use super::{Fault, Stamp, handle};
use crate::limits;

/// Folds text into a digest. The key is random, so a file cannot be made to collide.
pub(super) fn digest(so_far: u64, text: impl std::hash::Hash) -> u64 {
    static KEY: LazyLock<std::hash::RandomState> = LazyLock::new(Default::default);
    KEY.hash_one((so_far, text))
}

pub(super) enum Unread {
    Fault(Fault),
    TooLarge,
}

/// The text of a regular file of at most `room` bytes. A byte-order mark selects its encoding.
pub(super) fn read_text(dir: BorrowedFd<'_>, name: &Path, room: usize) -> Result<(String, Stamp), Unread> {
    let file = handle::open_file(dir, name).map_err(Unread::Fault)?;
    if file.stamp.size > room as u64 {
        return Err(Unread::TooLarge);
    }
    let mut bytes = vec![0; file.stamp.size as usize];
    let length = file.read_at(&mut bytes, 0).map_err(Unread::Fault)?;
    Ok((encoding_rs::UTF_8.decode(&bytes[..length]).0.into_owned(), file.stamp))
}

/// Refuses a policy file that was not read whole and right, since a rule in it would be lost.
pub(super) fn policy_text(origin: &str, read: Result<String, Unread>) -> Result<String, String> {
    let why = match read {
        Ok(text) if !text.contains(['\0', '\u{fffd}']) => return Ok(text),
        Ok(_) => "is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8".into(),
        Err(Unread::TooLarge) => return Err(too_large(origin)),
        Err(Unread::Fault(Fault::Gone)) => "is not a regular file".into(),
        Err(Unread::Fault(Fault::Refused(errno))) => format!("cannot be read: {errno}"),
    };
    Err(format!("{origin} {why}"))
}

pub(super) fn too_large(origin: &str) -> String {
    format!("{origin} takes the policy in force past its limit of {} bytes", limits::CONFIG_BYTES.value)
}
