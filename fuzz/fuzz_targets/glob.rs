//! A glob in each place that takes one, and a regular expression.
#![no_main]

use transom_fs::{FsAccess, Glob, Grep, Kind, Request, Workspace};
use transom_fuzz::check;

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    check(&Request::Glob(Glob { ignore_case: pattern.len().is_multiple_of(2), ..Glob::new(pattern) }));
    check(&Request::Glob(Glob { path: "a".into(), exclude: vec![pattern.into()], ..Glob::new("*") }));
    check(&Request::Grep(Grep { glob: vec![pattern.into()], ..Grep::new(pattern) }));
    if let Ok(rules) = Workspace::open(env!("CARGO_MANIFEST_DIR")).unwrap().rules(&[pattern], &[]) {
        rules.check("a/b/c.rs", Kind::File).unwrap();
    }
});
