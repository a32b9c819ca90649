//! What a request or a file can make the host do.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::process::Command;

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use serde_json::{Value, json};
use transom::{Glob, Grep, Read, SkipReason, Workspace};
use transom_tests::{Host, Tree, binary, cache_dir, fits, guest};

use crate::{SANDBOX, load, plain};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Makes `depth` directories, one in another, with the file `end` in the last.
fn nest(tree: &Tree, name: &str, depth: usize) {
    let mut dir: OwnedFd = File::open(tree.path()).unwrap().into();
    for _ in 0..depth {
        mkdirat(&dir, name, Mode::RWXU).unwrap();
        dir = openat(&dir, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).unwrap();
    }
    let file = openat(&dir, "end", OFlags::CREATE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::RWXU).unwrap();
    rustix::io::write(file, b"needle\n").unwrap();
}

#[test]
fn a_request_past_a_limit_is_told_which() {
    let glob = |pattern: String| json!({ "op": "glob", "pattern": pattern });
    let grep = |pattern: String| json!({ "op": "grep", "pattern": pattern });
    let nested = |open: &str, close: &str, depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
    type Sized<'a> = &'a dyn Fn(usize) -> Value;
    let cases: [(Sized<'_>, usize, usize, &str); 15] = [
        (
            &|n| json!({ "op": "ls", "path": "./".repeat(n / 2) }),
            64 * KIB,
            64 * KIB + 2,
            "65536 bytes in a path",
        ),
        (&|n| json!({ "op": "ls", "paths": vec!["."; n] }), 100, 10_001, "10000 patterns or paths"),
        (
            &|n| json!({ "op": "glob", "pattern": "*", "exclude": vec!["x"; n] }),
            9_999,
            10_001,
            "10000 patterns",
        ),
        (&|n| json!({ "op": "grep", "pattern": "a", "type": vec!["py"; n] }), 100, 10_001, "10000 patterns"),
        (&|n| glob("a".repeat(n)), 64 * KIB, 64 * KIB + 1, "65536 bytes in a glob"),
        (&|n| glob(nested("{b,", "}", n)), 30, 34, "32 levels of braces"),
        (&|n| glob("{a,b}".repeat(n)), 8, 40, "1048576 characters in a list of globs"),
        (&|n| grep("a".repeat(n)), 4 * KIB, 256 * KIB + 1, "262144 bytes in a regular expression"),
        (&|n| grep(nested("(", ")", n)), 100, 129, "128 levels of nesting"),
        (&|n| grep("[ab]".repeat(n)), 2048, 2049, "2048 classes"),
        (&|n| grep(r"\p{Greek}".repeat(n)), 64, 65, "64 Unicode properties"),
        (&|n| grep(format!("((a{{{n}}}){{{n}}}){{{n}}}")), 10, 1000, "16777216 bytes in a compiled"),
        (
            &|n| json!({ "op": "grep", "pattern": "a", "context": n }),
            10_000,
            10_001,
            "10000 lines of context",
        ),
        (&|n| json!({ "op": "ls", "paths": vec!["."; n] }), 1, 100_001, "100000 values in a request"),
        (&|n| grep("a".repeat(n)), 1, 64 * MIB, "67108864 bytes in a request"),
    ];
    let (tree, _) = plain();
    let mut host = Host::call(tree.path(), &[]);
    for (request, enough, too_much, limit) in cases {
        let refusal = host.ask(&request(too_much));
        assert!(
            fits(&json!([false, { "has": limit }, "limit-exceeded"]), &refusal),
            "{limit}: {refusal:.300}"
        );
        assert_eq!(host.ask(&request(enough))[2], Value::Null, "{limit}");
    }
}

#[test]
fn a_tree_past_a_limit_is_skipped_and_reported() {
    for (name, enough, too_deep, limit) in [
        ("d".into(), 1024, 1025, "1024 directories in a path"),
        ("d".repeat(255), 255, 257, "65536 bytes in a path"),
    ] {
        for depth in [enough, too_deep] {
            let tree = Tree::new(json!({}));
            nest(&tree, &name, depth);
            let workspace = Workspace::open(tree.path()).unwrap();
            let found = workspace.grep(&Grep::new("needle")).unwrap();
            let read = workspace.read(&Read::new(format!("{name}/").repeat(depth) + "end"));
            if depth == enough {
                assert_eq!((found.matches().len(), &*read.unwrap().text), (1, "needle\n"));
            } else {
                assert_eq!((found.matches().len(), found.page.skipped[0].reason), (0, SkipReason::TooLarge));
                assert!(read.unwrap_err().to_string().contains(limit));
            }
            // The standard library holds a descriptor for each level.
            assert!(Command::new("rm").arg("-rf").arg(tree.join(&name)).status().unwrap().success());
        }
    }
}

#[test]
fn an_oversized_ignore_or_policy_file_fails_closed() {
    let padded = |size| json!({ "join": [["#", size]] });
    let tree = Tree::new(json!({
        "fine/.gitignore": padded(MIB), "fine/a": "", "ignore/.gitignore": padded(4 * MIB + 1), "ignore/a": "",
        "policy/transom.toml": padded(4 * MIB + 1), "policy/a": "",
    }));
    let workspace = Workspace::open(tree.path()).unwrap();
    let skipped =
        json!([{ "reason": "denied", "paths": ["policy"] }, { "reason": "too-large", "paths": ["ignore"] }]);
    let found = json!(workspace.glob(&Glob::new("a")).unwrap());
    assert!(fits(&json!({ "filenames": ["fine/a"], "skipped": skipped }), &found), "{found}");
    let named = workspace.glob(&Glob { path: "ignore".into(), ..Glob::new("a") }).unwrap_err();
    assert!(named.to_string().contains("4194304 bytes of ignore and policy files"));
}

#[test]
fn a_long_chain_of_links_counts_as_a_loop() {
    let links = (1..=41).map(|hop| (hop.to_string(), json!({ "link": (hop - 1).to_string() })));
    let tree = Tree::new(links.chain([("0".into(), json!("end"))]).collect());
    let workspace = Workspace::open(tree.path()).unwrap();
    assert_eq!(workspace.read(&Read::new("40")).unwrap().text, "end");
    assert_eq!(workspace.read(&Read::new("41")).unwrap_err().kind(), "not-found");
}

#[test]
fn a_page_ends_at_its_byte_budget() {
    let line = "x".repeat(MIB) + "\n";
    let tree = Tree::new(json!({ "wide": { "join": [[line, 70]] } }));
    let workspace = Workspace::open(tree.path()).unwrap();
    let found = workspace.grep(&Grep::new("x")).unwrap();
    assert!(found.page.truncated && (60..=64).contains(&found.matches().len()));
    let crowded = workspace.grep(&Grep { context: 100, ..Grep::new("x") }).unwrap();
    assert_eq!((crowded.matches().len(), crowded.page.skipped[0].reason), (0, SkipReason::TooLarge));
}

#[test]
fn extreme_files_are_handled_under_a_cap_of_one_gibibyte() {
    let tree = Tree::new(json!({
        "long-line": { "join": [["x".repeat(1000), 300_000], ["needle", 1]] },
        "sparse": "", "sparse-text": { "join": [["text\n", 10_000]] },
    }));
    nest(&tree, "d", 400);
    for name in ["sparse", "sparse-text"] {
        File::options().write(true).open(tree.join(name)).unwrap().set_len(8 << 30).unwrap();
    }
    let expected = json!({
        "filenames": ["d/".repeat(400) + "end"],
        "skipped": [{ "reason": "binary", "paths": ["sparse"] }, { "reason": "too-large", "paths": ["long-line", "sparse-text"] }],
    });
    load(&SANDBOX, "relay");
    let relay = guest("relay");
    for args in [&["call", "--no-index"][..], &["call"], &["run", "--timeout", "5m", relay.to_str().unwrap()]]
    {
        let mut capped = Command::new("sh");
        capped.args(["-c", "ulimit -d 1048576 && exec \"$@\"", "sh"]).arg(binary()).args(args);
        let mut host = Host::spawn(capped.current_dir(tree.path()).env("TRANSOM_CACHE_DIR", cache_dir()));
        for multiline in [false, true] {
            let found = host.ask(&json!({ "op": "grep", "pattern": "needle", "multiline": multiline }));
            assert!(fits(&expected["filenames"], &found[1]["filenames"]), "{args:?}: {found}");
            assert!(multiline || fits(&expected, &found[1]), "{args:?}: {found}");
        }
        let refusal = host.ask(&json!({ "op": "read", "path": "long-line" }));
        assert!(fits(&json!([false, { "has": "67108864 bytes in a line" }, "limit-exceeded"]), &refusal));
    }
}
