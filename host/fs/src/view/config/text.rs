//! The text of one configuration file.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::LazyLock;

use crate::fault::Fault;
use crate::limits::CONFIG_BYTES;
use crate::view::store::{StoredFile, host};

/// Folds text into a digest. The key is random, so a file cannot be made to collide.
pub(in crate::view) fn digest(so_far: u64, text: impl std::hash::Hash) -> u64 {
    static KEY: LazyLock<std::hash::RandomState> = LazyLock::new(Default::default);
    KEY.hash_one((so_far, text))
}

/// As [`digest`], but the same in every process. It only ever spares work on entries that would go unreported.
pub(in crate::view) fn stable_digest(so_far: u64, text: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((so_far, text))
}

/// The text of a file of at most `room` bytes. A byte-order mark selects its encoding.
pub(super) fn read_text(file: &StoredFile, room: usize) -> Result<String, Fault> {
    if file.stamp.size > room as u64 {
        return Err(Fault::TooLarge(CONFIG_BYTES));
    }
    let mut bytes = vec![0; file.stamp.size as usize];
    let length = file.bytes.read_at(&mut bytes, 0)?;
    Ok(encoding_rs::UTF_8.decode(&bytes[..length]).0.into_owned())
}

/// The text of a file that the operator named, which may be a symlink.
pub(in crate::view) fn read_operator_file(file: &Path) -> Result<String, String> {
    let origin = file.display().to_string();
    let real = host::real_path(file).map_err(|cause| format!("{origin} cannot be read: {cause}"))?;
    let text = host::open(&real).and_then(|file| read_text(&file, CONFIG_BYTES.value));
    refuse_garbled(&origin, text.map_err(|fault| why_unread(&origin, &fault))?, &['\0', '\u{fffd}'])
}

/// Refuses a policy file whose text shows a sign of the wrong encoding, since a rule in it would be lost.
pub(super) fn refuse_garbled(origin: &str, text: String, signs: &[char]) -> Result<String, String> {
    match text.contains(signs) {
        true => Err(format!("{origin} is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8")),
        false => Ok(text),
    }
}

/// For the operator's log.
pub(super) fn why_unread(origin: &str, fault: &Fault) -> String {
    match fault {
        Fault::TooLarge(limit) => {
            format!("{origin} takes the policy in force past its limit of {} bytes", limit.value)
        }
        Fault::Gone => format!("{origin} is not a regular file"),
        Fault::Unreadable(cause) | Fault::Denied(cause) => format!("{origin} cannot be read: {cause}"),
        _ => format!("{origin} cannot be read: permission is denied"),
    }
}
