//! `wasi:filesystem` is the view, read-only, and so is preview 1's file system.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};
use transom::{Kind, List, Run, Verdict, View, Workspace};
use transom_tests::Tree;

use crate::{FILES_GUESTS, SANDBOX, load, use_files, use_files_as};

fn sample() -> (Tree, Workspace) {
    let tree = Tree::new(json!({
        "plain.txt": "plain\n", ".env": "TOKEN=1", ".gitignore": "built\n", "built/out.o": "object",
        "vault/gold": "secret", "shut/in": "secret", "src/a.rs": "a", "src/é.rs": "e", "src/empty": null,
        "pipe": { "fifo": true }, "to-src": { "link": "src" }, "to-vault": { "link": "vault/gold" },
        "to-host": { "link": "/" }, "to-above": { "link": ".." }, "loop": { "link": "loop" },
    }));
    let workspace = Workspace::builder(tree.path()).hide(["vault"]).deny(["shut"]).open().unwrap();
    (tree, workspace)
}

#[test]
fn it_is_the_tree_that_the_imports_list() {
    let (_tree, workspace) = sample();
    let listed = workspace.list(&List { depth: 9, ignored: true, ..List::new(".") }).unwrap();
    let row = |entry: &Value| {
        let number = |name: &str| entry[name].as_u64().unwrap_or(0);
        json!({ "path": entry["path"], "kind": entry["kind"], "size": number("size"),
            "modified_ms": number("modified_ms"), "target": entry["target"] })
    };
    let mut expected: Vec<_> = listed.listings[0].entries.iter().map(|entry| row(&json!(entry))).collect();
    expected.sort_by_key(|row| row["path"].as_str().unwrap().replace('/', "\0"));
    assert_eq!(expected.len(), 16);
    for name in FILES_GUESTS {
        let walked = &use_files_as(name, &workspace, &["tree"])[0];
        assert_eq!(serde_json::from_str::<Vec<Value>>(walked).unwrap(), expected, "{name}");
    }
}

#[test]
fn each_refusal_has_its_ordinary_error() {
    let cases = [
        ("read plain.txt", "plain\\n"),
        ("read /to-src/../built/out.o", "object"),
        ("list to-src", "a.rs empty é.rs"),
        ("link to-src", "src"),
        ("read missing", "NotFound"),
        ("read vault/gold", "NotFound"),
        ("read vault/../plain.txt", "NotFound"),
        ("list vault", "NotFound"),
        ("read to-vault", "NotFound"),
        ("list to-host", "NotFound"),
        ("list to-above", "NotFound"),
        ("read loop", "NotFound"),
        ("link to-host", "PermissionDenied"),
        ("list ..", "PermissionDenied"),
        ("read .env", "PermissionDenied"),
        ("list shut", "PermissionDenied"),
        ("read shut/in", "PermissionDenied"),
        ("read shut/missing", "PermissionDenied"),
        ("read src", "IsADirectory"),
        ("list plain.txt", "NotADirectory"),
        ("read plain.txt/x", "NotADirectory"),
        ("read pipe", "Unsupported"),
    ];
    let (_tree, workspace) = sample();
    let commands = cases.map(|(command, _)| command);
    // A view with a hook is served from another thread.
    for view in [workspace.view(), workspace.narrow(|_: &str, _: Kind| Verdict::Allow)] {
        for name in FILES_GUESTS {
            let answers = use_files_as(name, &view, &commands);
            assert_eq!(
                commands.into_iter().zip(answers.iter().map(String::as_str)).collect::<Vec<_>>(),
                cases
            );
        }
    }
}

#[test]
fn every_write_fails_alike() {
    let (_tree, workspace) = sample();
    let before = use_files(&workspace, &["tree"]);
    for target in ["plain.txt", "src", "missing", "missing/below", "vault", "vault/gold", ".env", "to-vault"]
    {
        for name in FILES_GUESTS {
            let answers = use_files_as(
                name,
                &workspace,
                &[&format!("writes {target}"), &format!("raw-writes {target}")],
            );
            assert_eq!(answers[0], format!("[{}]", ["Err(ReadOnlyFilesystem)"; 10].join(", ")), "{target}");
            assert_eq!(answers[1], ["read-only"; 7].join(" "), "{target}");
        }
    }
    assert_eq!(use_files(&workspace, &["tree"]), before);
}

#[test]
fn metadata_does_not_move_with_hidden_entries() {
    let (tree, workspace) = sample();
    let commands = ["raw-stat .", "raw-stat src", "raw-stat plain.txt", "raw-lstat to-src", "raw-stat .env"];
    let stat_all = || FILES_GUESTS.map(|name| use_files_as(name, &workspace, &commands)).concat();
    let before = stat_all();
    assert!(
        before.iter().all(|answer| answer.contains("link-count: 1") && !answer.contains("Err")),
        "{before:?}"
    );
    tree.write(&json!({ "src/vault/more": "", ".env": "TOKEN=longer" }));
    std::fs::hard_link(tree.join("plain.txt"), tree.join("vault/copy")).unwrap();
    assert_eq!(stat_all(), before);
}

/// Makes a change while the guest waits at `pause`, and gives the answers to the other commands.
fn around(view: &View, commands: &str, change: impl FnMut() + Send + 'static) -> Vec<String> {
    around_as("files", view, commands, change)
}

fn around_as(
    name: &str,
    view: &View,
    commands: &str,
    mut change: impl FnMut() + Send + 'static,
) -> Vec<String> {
    let (sender, printed) = std::sync::mpsc::channel();
    let sink = move |_, bytes: &[u8]| {
        if bytes.starts_with(b"paused") {
            change();
        }
        sender.send(bytes.to_vec()).map_err(std::io::Error::other)
    };
    let run = Run::new().stdin(commands.replace(", ", "\n")).stream(sink);
    assert!(SANDBOX.block_on(load(&SANDBOX, name).run(view, run)).unwrap().succeeded());
    let printed = String::from_utf8(printed.iter().flatten().collect()).unwrap();
    printed.lines().filter(|line| !["held", "paused", "resumed"].contains(line)).map(Into::into).collect()
}

#[test]
fn open_handles_obey_a_changed_policy() {
    // The guest's libc reports every failure of a stream as an I/O error.
    let file = "hold d/b, next-byte, pause, next-byte, size";
    let cases = [
        ("hide", file, &["1", "Uncategorized", "NotFound"][..]),
        ("deny", file, &["1", "Uncategorized", "0"]),
        ("ignore", file, &["1", "2", "3"]),
        ("hide", "hold d, next-name, pause, other-names", &["a", "c"]),
        // However soon after the change the guest reads on.
        ("hide", "hold d, next-name, name-after-signal", &["a", "c"]),
    ];
    for ((key, commands, expected), index) in cases.into_iter().flat_map(|case| [(case, false), (case, true)])
    {
        let tree = Tree::new(json!({ "d/a": "", "d/b": "123", "d/c": "" }));
        let workspace = Workspace::builder(tree.path()).index(index).open().unwrap();
        workspace.wait_for_index();

        let is_strict = Arc::new(AtomicBool::new(false));
        let switch = is_strict.clone();
        let view = workspace.narrow(move |path: &str, _: Kind| match (key, path, is_strict.load(SeqCst)) {
            ("hide", "d/b", true) => Verdict::Hide,
            ("deny", "d/b", true) => Verdict::deny("no"),
            _ => Verdict::Allow,
        });
        let refreshed = view.clone();
        let tighten = move || {
            switch.store(true, SeqCst);
            refreshed.refresh();
        };
        assert_eq!(around(&view, commands, tighten), expected, "a hook: {key}");

        let policy = tree.join("transom.toml");
        let edit = move || std::fs::write(&policy, format!("{key} = ['b']")).unwrap();
        assert_eq!(around(&workspace, commands, edit), expected, "a file: {key}");
    }
}

#[test]
fn a_long_listing_loses_what_is_hidden_midway_and_nothing_else() {
    let names: Vec<_> = (0..2000).map(|number| format!("{number:04}")).collect();
    for guest in FILES_GUESTS {
        let tree = Tree::new(names.iter().map(|name| (format!("d/{name}"), json!(""))).collect());
        let (workspace, policy) = (Workspace::open(tree.path()).unwrap(), tree.join("transom.toml"));
        let edit = move || std::fs::write(&policy, "hide = ['1*5']").unwrap();
        let listed = around_as(guest, &workspace, "hold d, next-name, pause, other-names", edit).join(" ");
        let visible = names.iter().filter(|name| !(name.starts_with('1') && name.ends_with('5')));
        assert!(listed.split(' ').eq(visible), "{guest}: {listed}");
    }
}

#[test]
fn a_preview_1_descriptor_obeys_a_changed_policy() {
    let tree = Tree::new(json!({ "b": "123" }));
    let (workspace, policy) = (Workspace::open(tree.path()).unwrap(), tree.join("transom.toml"));
    let edit = move || std::fs::write(&policy, "hide = ['b']").unwrap();
    let answers = around_as("preview1/files", &workspace, "hold b, next-byte, pause, next-byte, size", edit);
    assert_eq!(answers, ["1", "NotFound", "NotFound"]);
}
