//! The kernel's table of mounts. A change to it can move entries with no event, so it is watched too.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

const TABLE: &str = "/proc/self/mountinfo";

/// A handle that `poll` marks urgent once after each change to the table.
pub(super) fn open() -> Option<OwnedFd> {
    std::fs::File::open(TABLE).ok().map(Into::into)
}

/// The directories in which a single file is mounted, as container engines do.
pub(super) fn dirs_with_mounted_files() -> HashSet<PathBuf> {
    let table = std::fs::read(TABLE).unwrap_or_default();
    let mounts = table.split(|&byte| byte == b'\n').filter_map(|line| {
        let mut fields = line.split(|&byte| byte == b' ').skip(3);
        // The top of a file system is a directory. Not asking spares a wait on a dead server.
        fields.next().filter(|source| *source != b"/").and(fields.next())
    });
    let files = mounts.map(unescape).filter(|point| point.is_file());
    files.filter_map(|file| Some(file.parent()?.into())).collect()
}

/// The table writes a space, tab, line end or backslash as `\` and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte: u8, digit| (byte << 3) | (digit & 7)));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
