//! The calls of WASI 0.2 that `std` does not show as they are.

use std::sync::LazyLock;

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, NewTimestamp, OpenFlags, PathFlags};

static ROOT: LazyLock<Descriptor> = LazyLock::new(|| preopens::get_directories().remove(0).0);

pub(crate) fn stat(path: &str, follow: bool) -> String {
    let flags = if follow { PathFlags::SYMLINK_FOLLOW } else { PathFlags::empty() };
    format!("{:?}", (ROOT.stat_at(flags, path), ROOT.metadata_hash_at(flags, path)))
}

/// The writes that `std` does not reach, by path and on a file that is open for reading.
pub(crate) fn writes(path: &str) -> [&'static str; 7] {
    let file =
        ROOT.open_at(PathFlags::empty(), "plain.txt", OpenFlags::empty(), DescriptorFlags::READ).unwrap();
    [
        ROOT.symlink_at("plain.txt", path),
        ROOT.set_times_at(PathFlags::empty(), path, NewTimestamp::Now, NewTimestamp::Now),
        file.set_times(NewTimestamp::Now, NewTimestamp::Now),
        file.set_size(0),
        file.write(b"x", 0).map(drop),
        file.write_via_stream(0).map(drop),
        file.append_via_stream().map(drop),
    ]
    .map(|done| done.err().map_or("ok", |error| error.name()))
}
