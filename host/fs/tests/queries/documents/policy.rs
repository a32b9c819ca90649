//! What the policy makes of compressed files, and of what they hold.

use serde_json::json;
use transom_fs::{Kind, Verdict, View, WorkspaceBuilder};

use super::mock::{Mock, marked, packed};
use super::{bytes_of, grep, read, scanned, tree_of};
use crate::support::{files_with, indexed};

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nkiwi\n";

/// The kind of error by each route, which must be the same, or else `open`.
fn outcome(view: &View, path: &str) -> String {
    let kind = read(view, path)["error"].as_str().unwrap_or("open").to_string();
    assert_eq!(bytes_of(view, path).map_or_else(|error| error.kind(), |_| "open"), kind, "{path}");
    assert_eq!(files_with(view, "kiwi").as_array().unwrap().contains(&json!(path)), kind == "open", "{path}");
    kind
}

fn outcome_under(path: &str, policy: impl FnOnce(WorkspaceBuilder) -> WorkspaceBuilder) -> String {
    let tree = tree_of(&[(path, packed("kiwi\n")), (".cursorignore", "*.db\n".into())]);
    let mock = Mock::new();
    let kind = outcome(&indexed(policy(mock.on(tree.builder("")))), path);
    assert_eq!(mock.take_runs() > 0, kind == "open", "{path}");
    kind
}

#[test]
fn a_rule_covers_compressed_copies() {
    for ending in ["gz", "BZ2", "Xz", "zst", "z\u{17f}t", "gz.xz.gz.zst.bz2", "tgz", "TBZ2", "txz", "tzst"] {
        let named = |name: &str| format!("{name}.{ending}");
        assert_eq!(outcome_under(&named("d/a.csv"), |it| it.hide(["*.csv"])), "not-found");
        assert_eq!(outcome_under(&named("d/a.csv"), |it| it.deny(["/d/a.csv"])), "access-denied");
        assert_eq!(outcome_under(&named("transom.toml"), |it| it), "not-found");
        for secret in ["a.db", ".env", ".pgpass.old.1~", ".docker/config.json"] {
            assert_eq!(outcome_under(&named(secret), |it| it), "access-denied", "{secret}.{ending}");
        }
    }
    assert_eq!(outcome_under("a.csv.gz/b.gz", |it| it.hide(["*.csv"])), "open");
    assert_eq!(outcome_under("logs.gz", |it| it.hide(["logs/"])), "open");
}

#[test]
fn a_negation_uncovers_only_what_it_names() {
    let cases = [
        (["*.csv", "!a.csv.gz"], "open"),
        (["*.csv", "!a.csv"], "open"),
        (["/*", "!/a.csv.gz"], "open"),
        (["!a.csv.gz", "*.csv"], "not-found"),
        (["*.gz", "!a.csv"], "not-found"),
    ];
    for (rules, expected) in cases {
        assert_eq!(outcome_under("a.csv.gz", |it| it.hide(rules)), expected, "{rules:?}");
    }
}

#[test]
fn an_allowance_covers_compressed_copies_and_so_does_its_exception() {
    assert_eq!(outcome_under("a.pem.gz", |it| it.allow(["*.pem"])), "open");
    assert_eq!(outcome_under("a.db.gz", |it| it.allow(["a.db.gz"])), "open");
    assert_eq!(outcome_under("a.pem.gz", |it| it.allow(["a.*", "!a.pem"])), "access-denied");
}

#[test]
fn why_names_the_rule_and_the_original() {
    let tree = tree_of(&[("a.csv.gz", packed("")), ("key.doc", packed(KEY))]);
    let workspace = Mock::new().on(tree.builder("")).hide(["*.csv"]).open().unwrap();
    let why = |path| workspace.explain(path).unwrap()[0].to_string();
    assert_eq!(why("a.csv.gz"), "\"a.csv.gz\" is hidden by `*.csv` in hide, as a compressed `a.csv`");
    assert!(why("key.doc").contains("denied by the private key at its start"));
}

#[test]
fn a_compressed_key_is_denied_by_every_route() {
    let tree = tree_of(&[
        ("a.gz", packed(KEY)),
        ("b.gz.xz", packed(packed(KEY))),
        ("c.tgz", packed(KEY)),
        ("cut.gz", marked(b'D', KEY)),
    ]);
    for view in [scanned(&tree).0, indexed(Mock::new().on(tree.builder("")))] {
        for path in ["a.gz", "b.gz.xz", "c.tgz", "cut.gz", "a.gz"] {
            assert_eq!(outcome(&view, path), "access-denied");
        }
        assert_eq!(grep(&view, "plum")["skipped"][0]["count"], 4);
    }
    assert_eq!(outcome(&indexed(Mock::new().on(tree.builder("")).allow(["a.gz"])), "a.gz"), "open");
}

#[test]
fn one_views_cached_text_never_reaches_another() {
    let tree = tree_of(&[("a.csv.gz", packed("kiwi\n")), ("b.doc", packed("kiwi\n"))]);
    let (workspace, mock) = scanned(&tree);
    let ruled = workspace.narrow(workspace.rules(&["*.csv"], &["*.doc"]).unwrap());
    let hooked = workspace.narrow(|_: &str, _: Kind| Verdict::deny("private"));
    for runs in [2, 0] {
        assert_eq!([outcome(&ruled, "a.csv.gz"), outcome(&ruled, "b.doc")], ["not-found", "access-denied"]);
        assert_eq!((&*outcome(&hooked, "b.doc"), mock.take_runs()), ("access-denied", 0));
        assert_eq!((files_with(&workspace, "kiwi"), mock.take_runs()), (json!(["a.csv.gz", "b.doc"]), runs));
    }
}
