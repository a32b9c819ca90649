//! Resolving a path, for the queries and for WASI.
#![no_main]

use transom_fs::{List, Read, Request};
use transom_fuzz::{WORKSPACES, agree, check};

libfuzzer_sys::fuzz_target!(|path: &str| {
    check(&Request::Read(Read::new(path)));
    check(&Request::List(List::new(path)));
    agree(|view| view.with_files(|files| Ok((files.metadata(path, false), files.read_link(path)))));
    _ = WORKSPACES[0].explain(path);
    _ = WORKSPACES[0].localize_path(&mut path.into());
});
