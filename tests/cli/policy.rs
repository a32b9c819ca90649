//! The policy flags, the operator's files, and `why`.

use serde_json::{Value, json};
use transom_tests::{Host, Tree, example};

use crate::run::module;
use crate::{command, finish, ran};

fn tree() -> Tree {
    Tree::new(json!({ ".env": "x", "a.csv": "x", "b.csv": "x", "src/c": "x", "link": { "link": "src" } }))
}

/// The files that can be read.
#[track_caller]
fn readable(tree: &Tree, flags: &str) -> String {
    let answer: Value =
        serde_json::from_str(&ran(tree, &format!("grep -l ^ --json {flags}")).stdout).unwrap();
    serde_json::from_value::<Vec<String>>(answer["filenames"].clone()).unwrap().join(" ")
}

#[test]
fn flags_form_lists_and_allow_lifts_only_the_defaults() {
    let tree = tree();
    for (flags, want) in [
        ("--hide *.CSV", "src/c"),
        ("--hide *.csv --hide !b.csv", "b.csv src/c"),
        ("--hide *.csv --deny !b.csv", "src/c"),
        ("--hide src --hide !src/c", "a.csv b.csv"),
        ("--allow .env --deny *.csv --allow a.csv", ".env src/c"),
        ("--hide !.env", "a.csv b.csv src/c"),
    ] {
        assert_eq!(readable(&tree, flags), want, "{flags}");
    }
    ran(&tree, "read a.csv --hide a.csv").failed(2, "not-found");
    ran(&tree, "read a.csv --deny a.csv").failed(2, "access-denied");
}

#[test]
fn a_rule_that_cannot_work_is_refused_and_one_that_may_not_is_warned_of() {
    let tree = tree();
    tree.write(
        &json!({ ".git/x": "", "rules": "~/src\n", "empty": "", "typo": "hid = []", "fine": "hide = []" }),
    );
    for (flags, says) in [
        ("--hide $ROOT/src", "write `/src`"),
        ("--deny ~/src", "like `/src`"),
        ("--hide ../src", "leaves the root"),
        ("--deny link/c", "write `/src`"),
        ("--deny link/*.txt", "write `/src`"),
        ("--hide {other,link}/c", "write `/src`"),
        ("--hide {link/*.txt,other}", "write `/src`"),
        ("--hide link/../a.csv", "`link` is a symlink"),
        ("--allow [", "--allow"),
        ("--hide-from rules", "rules: the rule `~/src` is refused"),
        ("--hide-from absent", "absent cannot be read"),
        ("--hide-from src", "src"),
        ("--config empty", "is empty"),
        ("--config typo", "unknown field `hid`"),
        ("--config fine --config fine", "multiple times"),
        ("--policy rules", "the policy rules"),
        ("--root .git", "`--allow .git`"),
    ] {
        for name in ["ls", "call", "mcp"] {
            ran(&tree, &format!("{name} {flags}")).failed(2, says);
        }
    }
    ran(&tree, "ls --hide /scr").failed(0, "warning: --hide: `/scr` does not exist");
    ran(&tree, "ls --hide scr/*.key").failed(0, "the directory `scr` of `scr/*.key` does not exist");
    assert_eq!(ran(&tree, "ls --root .git --allow .git").stderr, "");
    assert_eq!(ran(&tree, "ls --hide /src --deny *.none").stderr, "");
}

#[test]
fn a_warning_says_what_a_rule_misses_wherever_it_is_written() {
    let tree = tree();
    tree.write(&json!({ "list": "*.csv  # pay\n\"secrts\"\n", "conf": "deny = ['scr']" }));
    assert_eq!(readable(&tree, "--hide-from list"), "conf src/c");
    for (flags, says) in [
        ("--hide-from list", "list: `secrts` does not exist"),
        ("--hide-from list", "`*.csv  # pay` is also read as `*.csv`"),
        ("--config conf", "conf: `scr` does not exist"),
        ("--hide /link", "`/link` is a symlink, so the rule leaves what it leads to; add `/src`"),
        ("--allow .env,*.pem", "write `.env` and `*.pem` if that was meant"),
    ] {
        ran(&tree, &format!("ls {flags}")).failed(0, says);
    }
    assert_eq!(ran(&tree, "ls --hide /SRC/C --deny A.CSV").stderr, "");
    ran(&tree, r"ls --hide src\").failed(2, "was `src/` meant?");
    ran(&tree, "ls --hide a.csv,~/src").failed(2, "like `/src`");
    tree.write(&json!({ "src/transom.toml": "hide = ['d']" }));
    ran(&tree, "ls src").failed(0, "transom.toml: `d` does not exist");
}

#[test]
fn the_operators_files_apply_and_are_hidden_under_the_root() {
    let tree = tree();
    tree.write(&json!({
        "rules": "\u{feff}# pay\r\n*.csv\r\n\r\n!b.csv\r\n",
        "conf": "allow = ['.env']\nhide = ['a.csv']\ndeny = ['b.csv']\nignore = ['src']\n",
        "cache/x": "x",
    }));
    assert_eq!(readable(&tree, "--hide-from rules"), "b.csv cache/x conf src/c");
    assert_eq!(readable(&tree, "--config conf"), ".env cache/x rules");
    ran(&tree, "read conf --config conf").failed(2, "not-found");
    let mut cached = command(&tree, "read cache/x");
    finish(cached.env("TRANSOM_CACHE_DIR", tree.join("cache")), b"").failed(2, "not-found");
}

#[test]
fn a_policy_component_applies_is_explained_and_is_hidden() {
    let tree = Tree::new(json!({ "9999-01-01-launch": "", "a.draft.md": "" }));
    std::fs::copy(example("embargo"), tree.join("p.wasm")).unwrap();
    assert_eq!(ran(&tree, "ls --policy p.wasm").printed(), "./\n  a.draft.md  (denied)\n");
    assert!(ran(&tree, "why 9999-01-01-launch --policy p.wasm").printed().contains("is hidden by"));
}

#[test]
fn an_edit_applies_to_the_next_query_and_a_broken_file_fails_it() {
    for (flag, [first, second], broken) in [
        ("--hide-from", ["a.csv", "b.csv"], "../secret"),
        ("--config", ["hide = ['a.csv']", "hide = ['b.csv']"], "hide = ['secret"),
    ] {
        let (tree, operator) = (tree(), Tree::new(json!({ "file": first })));
        let mut host = Host::call(tree.path(), &[flag, operator.join("file").to_str().unwrap()]);
        let mut ask = || host.ask(&json!({ "op": "glob", "pattern": "*.csv" }));
        assert_eq!(ask()[1]["filenames"], json!(["b.csv"]));
        for unusable in [Some(broken), Some(""), None] {
            unusable.map_or_else(|| operator.remove("file"), |text| operator.write(&json!({ "file": text })));
            let answer = ask();
            assert!(
                answer[2] == "other" && answer[1].as_str().unwrap().contains("operator's policy"),
                "{answer}"
            );
            assert!(!answer.to_string().contains("secret"));
        }
        operator.write(&json!({ "file": second }));
        assert_eq!(ask()[1]["filenames"], json!(["a.csv"]));
    }
}

#[test]
fn limits_come_from_the_file_and_flags_win() {
    let tree = Tree::new(json!({ "say.wat": module("(call $say)"), "spin.wat": module("(loop (br 0))") }));
    let with = |limits: &str, args: &str| {
        tree.write(&json!({ "conf": format!("[limits]\n{limits}") }));
        ran(&tree, &format!("run --config conf {args}"))
    };
    with("timeout = 0.05", "spin.wat").failed(124, "50ms");
    with("output = 2", "say.wat").failed(126, "output limit");
    with("guest_size = '10B'", "say.wat").failed(125, "10 bytes in a guest");
    assert_eq!(with("output = 2", "say.wat --max-output 1KiB").printed(), "x\x1b\n");
    for (limits, says) in [
        ("timeot = 1", "unknown field `timeot`"),
        ("timeout = '-1s'", "not a time"),
        ("memory = 'lots'", "not a size"),
        ("concurrency = 0", "concurrency"),
    ] {
        with(limits, "say.wat").failed(125, says);
    }
}

#[test]
fn why_names_the_rule_and_where_it_is_written() {
    let tree = tree();
    tree.write(&json!({
        ".gitignore": "out/\n", "out/o": "", "rules": "b.csv", "src/transom.toml": "deny = ['c']",
        "key": "-----BEGIN PRIVATE KEY-----", ".aiignore": "*.db",
        "bad/transom.toml": "", "cache/CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55",
    }));
    for (args, want) in [
        ("a.csv", "\"a.csv\" is allowed: no rule applies to it\n"),
        ("$ROOT/a.csv --hide *.csv", "\"a.csv\" is hidden by `*.csv` in --hide\n"),
        ("b.csv --hide-from rules", "\"b.csv\" is hidden by `b.csv` in $ROOT/rules\n"),
        (".env", "\".env\" is denied by `*.env` in the defaults, which --allow lifts\n"),
        (
            "link/c",
            "\"link\" is a symlink to \"src\"\n\"src/c\" is denied by `c` in $ROOT/src/transom.toml\n",
        ),
        ("key", "\"key\" is denied by the private key at its start, which --allow lifts\n"),
        (
            "x.db",
            "\"x.db\" does not exist\n\"x.db\" is denied by `*.db` in $ROOT/.aiignore, which --allow lifts\n",
        ),
        ("out/o", "\"out\" is ignored by `out/` in $ROOT/.gitignore\n"),
        ("bad/x", "\"bad\" is denied by its broken transom.toml\n"),
        ("cache", "\"cache\" is ignored by the CACHEDIR.TAG that it holds\n"),
        ("new/x --deny x", "\"new\" does not exist\n\"new/x\" is denied by `x` in --deny\n"),
        ("a.csv/x", "\"a.csv/x\" does not exist\n\"a.csv/x\" is allowed: no rule applies to it\n"),
    ] {
        let said = ran(&tree, &format!("why {args}")).printed();
        assert_eq!(said.replace(tree.path().to_str().unwrap(), "$ROOT"), want);
    }
    ran(&tree, "why ../x").failed(2, "outside-root");
}
