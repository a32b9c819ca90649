//! Several directories as one workspace, a tenant's own root, and directories that are replaced mid-query.

use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};
use transom_fs::{Kind, Verdict, View, Workspace, WorkspaceBuilder};

use crate::support::{Tree, ask, files_with, indexed};

/// Without an index, with one, and with one that has no events.
fn each_way(builder: impl Fn() -> WorkspaceBuilder) -> [Workspace; 3] {
    [builder().open().unwrap(), indexed(builder()), indexed(builder().portable(true))]
}

/// The real path and the text, or the kind of error.
fn read(view: &View, path: &str) -> Value {
    let answer = ask(view, &json!({ "op": "read", "path": path }));
    answer.get("error").cloned().unwrap_or_else(|| json!([answer["path"], answer["text"]]))
}

#[test]
fn mounts_stand_among_the_roots_entries_with_their_own_files() {
    let tree = Tree::new(&[
        ("w/a.log", "kiwi"),
        ("w/docs/shadowed", "kiwi"),
        ("w/z", "kiwi"),
        ("w/.gitignore", "*.log\ndocs\n"),
        ("w/transom.toml", "hide = ['n']"),
        ("top/transom.toml", "deny = ['/notes/above']"),
        ("top/notes/.gitignore", "i"),
        ("top/notes/transom.toml", "hide = ['/p']"),
    ]);
    ["above", "b.log", "i", "n", "p", "vault/k"]
        .iter()
        .for_each(|name| tree.write(format!("top/notes/{name}"), "kiwi"));
    for workspace in
        each_way(|| tree.builder("w").mount("docs", tree.join("top/notes")).hide(["/docs/vault"]))
    {
        assert_eq!(files_with(&workspace, "kiwi"), json!(["docs/b.log", "docs/n", "z"]));
        let first = ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi", "limit": 1 }));
        let rest =
            ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi", "cursor": first["next_cursor"] }));
        assert_eq!(rest["filenames"], json!(["docs/n", "z"]));
        let errors = ["docs/shadowed", "docs/p", "docs/above", "docs/../../top/notes/n"]
            .map(|path| read(&workspace, path));
        assert_eq!(errors, ["not-found", "not-found", "access-denied", "outside-root"]);
        assert_eq!(read(&workspace, "docs/../z"), json!(["z", "kiwi"]));
        let mut host_path = tree.join("top/notes/n").to_str().unwrap().to_owned();
        workspace.localize_path(&mut host_path).unwrap();
        assert_eq!(host_path, "/docs/n");
        let tenant =
            workspace.narrow(|path: &str, _| if path == "docs" { Verdict::Hide } else { Verdict::Allow });
        assert_eq!(files_with(&tenant, "kiwi"), json!(["z"]));
    }
}

#[test]
fn a_change_in_a_mount_or_above_it_shows_at_once_and_spares_the_others() {
    let tree = Tree::new(&[("one/a/x", "kiwi"), ("b/y", "kiwi")]);
    let workspaces =
        each_way(|| WorkspaceBuilder::default().mount("a", tree.join("one/a")).mount("b", tree.join("b")));
    let grep = json!({ "op": "grep", "pattern": "kiwi" });
    tree.write("one/a/new", "kiwi");
    workspaces
        .iter()
        .for_each(|workspace| assert_eq!(files_with(workspace, "kiwi"), json!(["a/new", "a/x", "b/y"])));
    tree.write("one/transom.toml", "hide = [");
    for answer in workspaces.iter().map(|workspace| ask(workspace, &grep)) {
        assert_eq!(answer["filenames"], json!(["b/y"]));
        assert_eq!(answer["skipped"], json!([{ "reason": "denied", "count": 1, "paths": ["a"] }]));
    }
    tree.write("one/transom.toml", "hide = ['new']");
    workspaces.iter().for_each(|workspace| assert_eq!(files_with(workspace, "kiwi"), json!(["a/x", "b/y"])));
}

#[test]
fn overlaps_and_odd_names_are_refused() {
    let tree =
        Tree::new(&[("a/sub/x", ""), ("b/x", ""), ("b/.ssh/x", ""), ("conf.toml", "[mounts]\nB = 'b'")]);
    symlink("a/sub", tree.join("link")).unwrap();
    let rootless = WorkspaceBuilder::default;
    for (builder, says) in [
        (tree.builder("a").mount("m", tree.join("link")), "overlap"),
        (rootless().mount("m", tree.join("a/sub")).mount("n", tree.join("a")), "overlap"),
        (rootless().mount("m/n", tree.join("a")), "one directory's name"),
        (rootless().mount("..", tree.join("a")), "one directory's name"),
        (rootless().mount("b", tree.join("a")).config(tree.join("conf.toml")), "another mount has it"),
        (rootless().mount("m", tree.join("none")), "the mount `m` at"),
        (rootless().mount("m", tree.join("b/.ssh")), "denied by default"),
    ] {
        let refusal = builder.open().err().unwrap().to_string();
        assert!(refusal.contains(says), "{refusal}");
    }
    let configured = rootless().default_root(tree.join("a")).config(tree.join("conf.toml")).open().unwrap();
    assert_eq!(ask(&configured, &json!({ "op": "glob", "pattern": "x" }))["filenames"], json!(["B/x"]));
}

#[test]
fn a_link_is_followed_only_into_the_workspace() {
    let tree = Tree::new(&[("w/real/a", "kiwi"), ("notes/n", "plum"), ("notes/p", ""), ("outside/o", "")]);
    let absolute = |path| tree.join(path).to_str().unwrap().to_owned();
    for (link, target) in [
        ("w/abs", absolute("w/real")),
        ("w/to_notes", "../notes".into()),
        ("notes/back", "../w/real/a".into()),
        ("w/hidden", absolute("notes/p")),
        ("w/absent", absolute("notes/q")),
        ("w/out", "../outside/o".into()),
        ("w/through", "../outside/../notes/n".into()),
        ("notes/by_name", "../real/a".into()),
    ] {
        symlink(target, tree.join(link)).unwrap();
    }
    for workspace in each_way(|| tree.builder("w").mount("m", tree.join("notes")).hide(["/m/p"])) {
        assert_eq!(read(&workspace, "abs/a"), json!(["real/a", "kiwi"]));
        assert_eq!(read(&workspace, "to_notes/n"), json!(["m/n", "plum"]));
        assert_eq!(read(&workspace, "to_notes/back"), json!(["real/a", "kiwi"]));
        for link in ["hidden", "absent", "out", "through", "m/by_name"] {
            let message = ask(&workspace, &json!({ "op": "read", "path": link }))["message"].to_string();
            assert!(
                message.contains(&format!("{link}\\\" is a symlink with no target in the workspace")),
                "{message}"
            );
        }
    }
}

#[test]
fn a_tenants_root_has_no_way_up_or_sideways() {
    let tree = Tree::new(&[
        ("alice/a", "kiwi"),
        ("alice/d/b", "kiwi"),
        ("alice/d/c", "kiwi"),
        ("alice/e", "kiwi"),
        ("bob/a", "kiwi"),
    ]);
    symlink("../bob/a", tree.join("alice/up")).unwrap();
    symlink(tree.join("bob"), tree.join("alice/across")).unwrap();
    symlink(tree.join("alice/a"), tree.join("alice/d/own")).unwrap();
    let tenants = each_way(|| tree.builder("").hide(["e"])).map(|workspace| {
        assert_eq!(workspace.with_root("alice/a").err().unwrap().kind(), "not-a-directory");
        let alice = workspace.with_root("alice").unwrap();
        alice.narrow(alice.rules(&["/d/c"], &[]).unwrap())
    });
    for alice in &tenants {
        assert_eq!(files_with(alice, "kiwi"), json!(["a", "d/b"]));
        assert_eq!(ask(alice, &json!({ "op": "glob", "pattern": "/d/b" }))["filenames"], json!(["d/b"]));
        assert_eq!(ask(alice, &json!({ "op": "ls" }))["listings"][0]["path"], ".");
        assert_eq!(read(alice, "/d/own"), json!(["a", "kiwi"]));
        let errors = ["../bob/a", "../alice/a", "up", "across/a", "e"].map(|path| read(alice, path));
        assert_eq!(errors, ["outside-root", "outside-root", "not-found", "not-found", "not-found"]);
        assert!(alice.localize_path(&mut tree.join("bob/a").to_str().unwrap().into()).is_err());
    }
    tree.rename("alice", "gone");
    symlink("bob", tree.join("alice")).unwrap();
    tenants.iter().for_each(|alice| assert_eq!(read(alice, "a"), "not-found"));
}

#[test]
fn without_policy_files_an_upload_is_an_ordinary_file() {
    let tree = Tree::new(&[
        ("transom.toml", "hide = ['b']"),
        ("up/transom.toml", "kiwi ["),
        ("up/.aiignore", "*"),
        ("up/a", "kiwi"),
    ]);
    ["up/b", "up/.env"].iter().for_each(|file| tree.write(file, "kiwi"));
    for workspace in each_way(|| tree.builder("up").policy_files(false)) {
        assert_eq!(files_with(&workspace, "kiwi"), json!(["a", "transom.toml"]));
    }
}

/// To a reader, a directory with a new inode number looks as if it had been replaced.
#[test]
fn a_directory_that_is_replaced_in_mid_query_is_judged_again() {
    for (policy, found, skipped) in [
        ("", json!(["d/a", "d/sub/b"]), Value::Null),
        (
            "hide = ['a']",
            json!([]),
            json!([{ "reason": "unreadable", "count": 2, "paths": ["d/a", "d/sub/b"] }]),
        ),
    ] {
        let files = ["root/d/a", "root/d/sub/b", "spare/a", "spare/sub/b"].map(|file| (file, "kiwi"));
        let tree = Tree::new(&files);
        if !policy.is_empty() {
            tree.write("spare/transom.toml", policy);
        }
        let ([old, new, aside], is_swapped) =
            (["root/d", "spare", "aside"].map(|dir| tree.join(dir)), AtomicBool::new(false));
        // The hook is asked once the directory has been listed, and before any of its files is opened.
        let view = tree.builder("root").open().unwrap().narrow(move |path: &str, _: Kind| {
            if path == "d/a" && !is_swapped.swap(true, SeqCst) {
                std::fs::rename(&old, &aside).and_then(|()| std::fs::rename(&new, &old)).unwrap();
            }
            Verdict::Allow
        });
        let answer = ask(&view, &json!({ "op": "grep", "pattern": "kiwi" }));
        assert_eq!((&answer["filenames"], &answer["skipped"]), (&found, &skipped));
    }
}

#[test]
fn a_mount_that_goes_away_is_reported_and_the_rest_is_served() {
    let tree = Tree::new(&[("w/a", "kiwi"), ("up/b", "kiwi")]);
    for workspace in each_way(|| tree.builder("w").mount("up", tree.join("up"))) {
        assert_eq!(files_with(&workspace, "kiwi"), json!(["a", "up/b"]));
        std::fs::remove_dir_all(tree.join("up")).unwrap();
        let found = ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi" }));
        assert_eq!(found["filenames"], json!(["a"]));
        assert!(found["skipped"].to_string().contains("unreadable"), "{found}");
        tree.write("up/b", "kiwi");
        assert_eq!(files_with(&workspace, "kiwi"), json!(["a", "up/b"]));
    }
}

#[test]
fn a_host_path_under_a_mounts_name_is_not_the_mounts_file() {
    let tree = Tree::new(&[("w/up/f", "shadowed"), ("up/f", "mounted")]);
    symlink(tree.join("w/up/f"), tree.join("w/link")).unwrap();
    let workspace = tree.builder("w").mount("up", tree.join("up")).open().unwrap();
    assert_eq!(read(&workspace, "link"), "not-found");
    assert_eq!(read(&workspace, "up/f"), json!(["up/f", "mounted"]));
}
