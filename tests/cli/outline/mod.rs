//! `outline`: each language, broken and oddly saved files, its limits, and its text.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use transom::{Definitions, Outline, OutlineError, Outliner, Source, Workspace};
use transom_tests::{Host, Tree, ask_directly};

use crate::ran;

/// Each sample's file name, its source and the rows that it must give.
fn samples() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("samples.txt").split("\n===== ").skip(1).map(|sample| {
        let (name, rest) = sample.split_once('\n').unwrap();
        let (source, rows) = rest.split_once("..... gives\n").unwrap();
        (name, source, rows.trim_end())
    })
}

fn symbols(host: &mut Host, path: &str) -> Vec<Value> {
    let answer = host.ask(&json!({ "op": "outline", "path": path, "limit": 0 }));
    answer[1]["symbols"].as_array().unwrap_or_else(|| panic!("{answer}")).clone()
}

fn listed(symbols: &[Value]) -> String {
    let line = |row: &Value| {
        let text = |field: &str| row[field].as_str().unwrap();
        let parent = row["parent"].as_str().map(|parent| format!("{parent} > ")).unwrap_or_default();
        let (kind, name, signature) = (text("kind"), text("name"), text("signature"));
        format!("{}-{} {kind} {parent}{name} | {signature}", row["line"], row["end_line"])
    };
    symbols.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_sample_gives_its_rows_however_it_is_saved() {
    let tree = Tree::new(json!({}));
    let mut host = Host::call(tree.path(), &["--no-index"]);
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, source, rows) in samples() {
        let crlf = source.replace('\n', "\r\n");
        let forms: [Vec<u8>; 4] =
            [source.into(), source.trim_end().into(), format!("\u{feff}{crlf}").into(), utf16(&crlf)];
        for (number, bytes) in forms.into_iter().enumerate() {
            std::fs::write(tree.join(name), bytes).unwrap();
            let got = listed(&symbols(&mut host, name));
            assert!(got == rows, "form {number} of {name} gives:\n{got}");
        }
    }
    assert!(samples().count() >= 12);
}

#[test]
fn every_definition_is_found_by_its_name() {
    let tree = Tree::new(samples().map(|(name, source, _)| (name, source)).collect());
    let mut host = Host::call(tree.path(), &[]);
    let all = symbols(&mut host, ".");
    for row in &all {
        let answer = host.ask(&json!({ "op": "outline", "name": row["name"], "kind": row["kind"] }));
        let same = all.iter().filter(|other| other["name"] == row["name"] && other["kind"] == row["kind"]);
        assert_eq!(answer[1]["symbols"], same.cloned().collect::<Value>(), "{row}");
    }
}

#[test]
fn a_syntax_error_in_one_method_loses_no_other() {
    let braces = |head: &str, member: &str| {
        (format!("{head} {{\n"), format!("    {member} {{\n        BODY\n    }}\n\n"), "}\n")
    };
    let languages = [
        ("a.py", ("class OWNER:\n".into(), "    def NAME(self):\n        BODY\n\n".into(), "")),
        ("a.java", braces("class OWNER", "void NAME()")),
        ("a.ts", braces("export class OWNER", "NAME(): void")),
        ("a.js", braces("class OWNER", "NAME()")),
        ("a.rs", braces("impl OWNER", "fn NAME(&self)")),
        ("a.cpp", (String::from("struct OWNER {\n"), braces("", "void NAME()").1, "};\n")),
        ("a.go", (String::new(), "func (x OWNER) NAME() {\n\tBODY\n}\n\n".into(), "")),
    ];
    let tree = Tree::new(json!({}));
    let mut host = Host::call(tree.path(), &["--no-index"]);
    for (file, (head, member, tail)) in languages {
        for error in ["f(1,", "x = [", "if (x) {", "x = ;", "f(1));", "x = y +"] {
            let body = |owner, name| if (owner, name) == ("A", "two") { error } else { "f(1);" };
            let class = |owner| {
                let members = ["one", "two", "three"]
                    .map(|name| member.replace("NAME", name).replace("BODY", body(owner, name)));
                format!("{head}{}{tail}\n", members.concat()).replace("OWNER", owner)
            };
            tree.write(&json!({ file: class("A") + &class("B") }));
            let rows = symbols(&mut host, file);
            for (owner, name) in [("A", "one"), ("A", "three"), ("B", "one"), ("B", "two"), ("B", "three")] {
                let is_it =
                    |row: &Value| row["name"] == name && row["parent"] == owner && row["kind"] == "method";
                assert!(
                    rows.iter().any(is_it),
                    "{file} with `{error}` lost {owner}.{name}:\n{}",
                    listed(&rows)
                );
            }
        }
    }
}

#[test]
fn a_huge_file_is_a_skip_or_an_error_that_names_the_limit() {
    let tree =
        Tree::new(json!({ "huge.py": { "join": [["kiwi = 1\n", 2 << 20]] }, "small.py": "kiwi = 2\n" }));
    assert_eq!(ran(&tree, "outline").printed(), "small.py\n  1 kiwi = 2\n[Skipped 1 too-large: huge.py]\n");
    ran(&tree, "outline huge.py").failed(2, "16777216 bytes in a file to outline");
}

#[test]
fn deep_nesting_costs_at_most_its_own_file() {
    let tree = Tree::new(json!({
        "deep.js": { "join": [["function deep() {}\nx = ", 1], ["[", 50_000], ["]", 50_000]] },
        "deep.md": { "join": [["> ", 5000], ["# deep\n", 1]] },
        "plain.js": "function plain() {}\n",
    }));
    let printed = ran(&tree, "outline").printed();
    assert!(
        printed.contains("  1 function deep()\n") && printed.contains("  1 function plain()\n"),
        "{printed}"
    );
}

#[test]
fn the_text_indents_members_and_names_a_parent_that_is_not_shown() {
    let tree = Tree::new(json!({
        "a.py": "class A:\n    class B:\n        def m(self): pass\n    x = '\u{1b}[2J'\n",
        "b.go": "package b\nfunc (t T) m() {\n}\n",
    }));
    let whole = "a.py\n  1-4 class A\n    2-3 class B\n      3 def m(self)\n    4 x = ";
    let printed = ran(&tree, "outline").printed();
    assert!(printed.starts_with(whole) && !printed.contains('\u{1b}'), "{printed}");
    let named = "a.py\n  3 def m(self)  (in B)\nb.go\n  2-3 func (t T) m()\n";
    assert_eq!(ran(&tree, "outline --name m").printed(), named);
    let nothing = ran(&tree, "outline -n absent");
    assert_eq!((nothing.status, &*nothing.stdout), (1, "No definitions found\n"));
}

/// Finds nothing, fails as its text says, and keeps each text that it is given.
struct Recorder(Arc<Mutex<Vec<String>>>);

impl Outliner for Recorder {
    fn language_of(&self, _: &str) -> Option<&'static str> {
        Some("any")
    }

    fn languages(&self) -> &str {
        "any"
    }

    fn outline(&self, source: &Source<'_>) -> Result<Definitions, OutlineError> {
        self.0.lock().unwrap().push(source.text.into());
        match source.text {
            "slow" => Err(OutlineError::TooSlow),
            "crash" => Err(OutlineError::Failed("a trap".into())),
            _ => Ok(Definitions::default()),
        }
    }
}

fn recorded(tree: &Tree, index: bool) -> (Workspace, impl Fn() -> Vec<String>) {
    let texts = Arc::default();
    let workspace =
        Workspace::builder(tree.path()).outliner(Recorder(Arc::clone(&texts))).index(index).open().unwrap();
    workspace.wait_for_index();
    (workspace, move || std::mem::take(&mut *texts.lock().unwrap()))
}

#[test]
fn only_files_that_hold_the_word_are_parsed_and_each_text_once() {
    let tree = Tree::new(json!({ "a": "one peel", "b": "peeler", "c": "other" }));
    for index in [false, true] {
        tree.write(&json!({ "a": "one peel" }));
        let (workspace, parsed) = recorded(&tree, index);
        let ask = || workspace.outline(&Outline::named("peel")).map(|_| parsed()).unwrap();
        assert_eq!(ask(), ["one peel"]);
        assert!(ask().is_empty());
        tree.write(&json!({ "a": "two peel" }));
        assert_eq!(ask(), ["two peel"]);
    }
}

#[test]
fn a_file_that_plainly_only_uses_a_name_is_not_parsed() {
    let uses = "x = peel(1); y.peel (2); struct peel *z;";
    let others = ["x = peel(1)\ndef peel(", "x =\npeel(", "my_struct peel *", "struct peel {"];
    let tree = Tree::new(
        (others.iter().chain([&uses]).enumerate()).map(|(at, text)| (at.to_string(), *text)).collect(),
    );
    let (workspace, parsed) = recorded(&tree, false);
    let ask = |name| workspace.outline(&Outline::named(name)).map(|_| BTreeSet::from_iter(parsed())).unwrap();
    assert_eq!(ask("peel"), others.map(String::from).into());
    // It could be a heading.
    assert_eq!(ask("x = peel(1)"), [uses.into()].into());
}

#[test]
fn a_slow_file_and_a_failed_parse_are_reported_and_tried_once() {
    let tree = Tree::new(json!({ "a": "slow", "b": "crash" }));
    let (workspace, parsed) = recorded(&tree, false);
    let ask = |path: &str| ask_directly(&workspace, &json!({ "op": "outline", "path": path }));
    let skip = |reason: &str, path: &str| json!({ "reason": reason, "count": 1, "paths": [path] });
    assert_eq!(ask(".")[1]["skipped"], json!([skip("too-large", "a"), skip("unreadable", "b")]));
    assert!(ask("a")[1].as_str().unwrap().contains("takes too long to parse"));
    assert!(ask("b")[1].as_str().unwrap().contains("the parser failed on it: a trap"));
    assert_eq!(parsed().len(), 2);
}

#[test]
fn a_cached_outline_never_reaches_a_view_that_may_not_read_its_file() {
    let tree = Tree::new(json!({ "hidden.py": "def kiwi(): pass", "denied.py": "kiwi = 1" }));
    let workspace = transom_tests::parsers().add_to(Workspace::builder(tree.path())).open().unwrap();
    assert_eq!(workspace.outline(&Outline::named("kiwi")).unwrap().symbols.len(), 2);
    let view = workspace.narrow(workspace.rules(&["hidden.py"], &["denied.py"]).unwrap());
    assert_eq!(view.outline(&Outline::named("kiwi")).unwrap().symbols, []);
    let refusals =
        ["hidden.py", "denied.py"].map(|path| view.outline(&Outline::new(path)).unwrap_err().kind());
    assert_eq!(refusals, ["not-found", "access-denied"]);
}
