//! What a file of cases cannot describe.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::support::{Tree, ask, indexed};

/// macOS refuses to make such a name.
#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_reported_unless_it_is_hidden() {
    use std::os::unix::ffi::OsStrExt;
    let tree = Tree::new(&[("good", "kiwi")]);
    let builder = || tree.builder("").hide(["*.secret"]);
    let workspaces = [builder().open().unwrap(), indexed(builder())];
    [&b"bad\xff"[..], b"dir\xfe/x", b"x\xff.secret"]
        .iter()
        .for_each(|name| tree.write(std::ffi::OsStr::from_bytes(name), "kiwi"));
    for workspace in workspaces {
        let answer = ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi" }));
        assert_eq!(answer["filenames"], json!(["good"]));
        assert_eq!(
            answer["skipped"],
            json!([{ "reason": "bad-name", "count": 2, "paths": ["bad\u{fffd}", "dir\u{fffd}"] }])
        );
        assert_eq!(ask(&workspace, &json!({ "op": "read", "path": "bad\u{fffd}" }))["error"], "not-found");
    }
}

#[test]
fn sorting_by_time_puts_the_newest_first_and_directories_and_denied_entries_last() {
    let tree = Tree::new(&[("a", "kiwi"), ("b/c", "kiwi"), ("d", "kiwi"), ("e", "kiwi"), (".env", "kiwi")]);
    for (file, seconds) in [("a", 10), ("b/c", 30), ("d", 20), ("e", 20), (".env", 99)] {
        File::open(tree.join(file)).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
    }
    for workspace in [tree.scanned(), tree.indexed()] {
        let names = |request| ask(&workspace, &request)["filenames"].clone();
        assert_eq!(
            names(json!({ "op": "glob", "pattern": "*", "kind": "any", "sort": "modified" })),
            json!(["b/c", "d", "e", "a", ".env", "b"])
        );
        assert_eq!(
            names(json!({ "op": "grep", "pattern": "kiwi", "sort": "modified" })),
            json!(["b/c", "d", "e", "a"])
        );
        assert_eq!(
            ask(&workspace, &json!({ "op": "ls", "path": "b" }))["listings"][0]["entries"][0]["modified_ms"],
            30_000
        );
    }
}

/// Permissions do not bind root, so this thread takes another user's for files.
#[cfg(target_os = "linux")]
#[test]
fn what_the_system_refuses_is_reported() {
    use std::os::unix::fs::PermissionsExt;
    let tree = Tree::new(&[("closed/a", "kiwi"), ("open", "kiwi"), ("private", "kiwi")]);
    let set_mode =
        |path, mode| std::fs::set_permissions(tree.join(path), PermissionsExt::from_mode(mode)).unwrap();
    [("", 0o755), ("open", 0o644), ("closed", 0), ("private", 0)]
        .into_iter()
        .for_each(|(path, mode)| set_mode(path, mode));
    let workspace = tree.scanned();
    let as_a_user = std::thread::spawn(move || {
        if rustix::process::geteuid().is_root() {
            rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(65534)).unwrap();
        }
        let requests = [
            json!({ "op": "grep", "pattern": "kiwi" }),
            json!({ "op": "read", "path": "private" }),
            json!({ "op": "ls", "path": "closed" }),
        ];
        requests.map(|request| ask(&workspace, &request))
    });
    let [grep, read, list] = as_a_user.join().unwrap();
    set_mode("closed", 0o755);
    assert_eq!(grep["filenames"], json!(["open"]));
    assert_eq!(
        grep["skipped"],
        json!([{ "reason": "unreadable", "count": 2, "paths": ["closed", "private"] }])
    );
    assert_eq!([&read["error"], &list["error"]], ["access-denied"; 2]);
}

#[test]
fn whether_a_pattern_is_too_large_does_not_depend_on_the_text() {
    let tree = Tree::new(&[("ascii", "needle abc\n"), ("other", "ü\n"), ("empty", "")]);
    let mut random = fastrand::Rng::with_seed(1);
    let words = (0..2999).map(|_| (0..86).map(|_| random.char('a'..='j')).collect::<String>() + "|");
    // Only its ASCII part is too short a list for the library to spare it an automaton.
    let long_list = words.collect::<String>() + "é";
    let nested = format!("needle.*   (?:a{}){{9000}}", "*".repeat(20));
    for workspace in [tree.scanned(), tree.indexed()] {
        for path in ["ascii", "other", "empty"] {
            let grep = |pattern| ask(&workspace, &json!({ "op": "grep", "pattern": pattern, "path": path }));
            assert_eq!(grep(&nested)["error"], "limit-exceeded", "{path}");
            assert_eq!(grep(&long_list)["filenames"], json!([]), "{path}");
        }
    }
}
