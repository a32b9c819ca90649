//! `fs-access` as a trait: what a hook is asked, and what comes of its answers.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use transom_fs::{Cancel, FsAccess, HookError, Kind, Verdict};

use crate::support::{Tree, ask, files_with, indexed};

fn orchard() -> Tree {
    Tree::new(&[("a/x", "kiwi"), ("a/y", "plum"), ("b/z", "kiwi"), ("c", "plum")])
}

#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<Vec<String>>>);

impl FsAccess for Recorder {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        self.0.lock().unwrap().push(format!("{path} {kind:?}"));
        Ok(Verdict::Allow)
    }
}

impl Recorder {
    fn take(&self) -> String {
        let mut asked = std::mem::take(&mut *self.0.lock().unwrap());
        asked.sort();
        asked.join(", ")
    }
}

#[test]
fn a_hook_is_asked_once_and_only_about_what_a_query_reaches() {
    let tree = orchard();
    for workspace in [tree.scanned(), tree.indexed(), indexed(tree.builder("").portable(true))] {
        let recorder = Recorder::default();
        let view = workspace.narrow(recorder.clone());
        ask(&view, &json!({ "op": "read", "path": "a/x" }));
        assert_eq!(recorder.take(), "a Dir, a/x File");
        ask(&view, &json!({ "op": "ls", "path": "a" }));
        assert_eq!(recorder.take(), "a/y File");
        (0..3).for_each(|_| assert_eq!(files_with(&view, "kiwi"), json!(["a/x", "b/z"])));
        assert_eq!(recorder.take(), "b Dir, b/z File, c File");
        tree.write("a/x", "kiwi!");
        files_with(&view, "kiwi");
        assert_eq!(recorder.take(), "", "an edit changes no verdict");
        view.refresh();
        ask(&view, &json!({ "op": "read", "path": "c" }));
        assert_eq!(recorder.take(), "c File");
    }
}

#[test]
fn a_refresh_brings_a_changed_verdict_in() {
    let tree = orchard();
    for (index, as_view) in [(false, false), (false, true), (true, false), (true, true)] {
        let is_closed = Arc::new(AtomicBool::new(false));
        let seen = is_closed.clone();
        let hook = move |path: &str, _| {
            if path == "b" && seen.load(SeqCst) { Verdict::deny("closed") } else { Verdict::Allow }
        };
        let builder = tree.builder("").index(index);
        let workspace = if as_view { builder } else { builder.fs_access(hook.clone()) }.open().unwrap();
        workspace.wait_for_index();
        let view = if as_view { workspace.narrow(hook) } else { workspace.view() }
            .narrow(|_: &str, _| Verdict::Allow);
        assert_eq!(files_with(&view, "kiwi"), json!(["a/x", "b/z"]));
        let watch = view.watch_policy().unwrap();
        is_closed.store(true, SeqCst);
        assert!(!watch.has_changed());
        workspace.refresh();
        assert!(watch.has_changed());
        let skipped = &ask(&view, &json!({ "op": "grep", "pattern": "absent" }))["skipped"];
        assert_eq!(skipped, &json!([{ "reason": "denied", "count": 1, "paths": ["b"] }]));
    }
}

#[test]
fn a_hook_that_fails_or_panics_fails_the_query_and_names_nothing() {
    struct Failing;
    impl FsAccess for Failing {
        fn check(&self, path: &str, _: Kind) -> Result<Verdict, HookError> {
            if path == "b/z" { Err("the directory service is down".into()) } else { Ok(Verdict::Allow) }
        }
    }
    let panicking = |path: &str, _| if path == "b/z" { panic!("on purpose") } else { Verdict::Allow };
    let tree = orchard();
    let views = [
        tree.scanned().narrow(Failing),
        tree.indexed().narrow(panicking),
        indexed(tree.builder("").fs_access(Failing)).view(),
    ];
    for view in views {
        let message = "the fs-access hook failed; the operator's log has the cause";
        assert_eq!(files_with(&view, "kiwi"), json!({ "error": "other", "message": message }));
        assert_eq!(ask(&view, &json!({ "op": "read", "path": "a/x" }))["text"], "kiwi");
    }
}

#[test]
fn the_strictest_verdict_wins_and_a_view_never_widens() {
    let tree = orchard();
    let workspace = indexed(tree.builder("").deny(["x", "y"]).hide(["c"]));
    let view = workspace.narrow(|path: &str, _| if path == "a/y" { Verdict::Hide } else { Verdict::Allow });
    let view = view.narrow(
        |path: &str, _| if path.ends_with(['y', 'z']) { Verdict::deny(path) } else { Verdict::Allow },
    );
    let error = |path| ask(&view, &json!({ "op": "read", "path": path }))["error"].clone();
    assert_eq!(
        ["a/x", "a/y", "b/z", "c"].map(error),
        ["access-denied", "not-found", "access-denied", "not-found"]
    );
    assert_eq!(ask(&view, &json!({ "op": "ls", "path": "b" }))["listings"][0]["entries"][0]["denied"], "b/z");
}

#[test]
fn a_thousand_tenants_share_one_index_and_each_sees_its_own() {
    let tree = Tree::new(&[]);
    (0..1000).for_each(|tenant| tree.write(format!("t{tenant}/notes"), "kiwi"));
    let workspace = tree.indexed();
    for tenant in 0..1000 {
        let own = format!("t{tenant}");
        let expected = json!({ "mode": "files_with_matches", "filenames": [format!("{own}/notes")], "num_files": 1, "truncated": false });
        let view = workspace.narrow(move |path: &str, _| {
            if path.split('/').next() == Some(&own) { Verdict::Allow } else { Verdict::Hide }
        });
        assert_eq!(ask(&view, &json!({ "op": "grep", "pattern": "kiwi" })), expected);
    }
}

#[test]
fn a_watch_sees_a_policy_file_appear_where_the_view_has_been() {
    let tree = orchard();
    for (workspace, dir) in [(tree.scanned(), "a"), (tree.indexed(), "b")] {
        let watch = workspace.watch_policy().unwrap();
        files_with(&watch.observe(&workspace), "kiwi");
        tree.write(format!("{dir}/other"), "");
        assert!(!watch.has_changed());
        tree.write(format!("{dir}/transom.toml"), "hide = ['*']");
        assert!(watch.has_changed());
    }
}

#[test]
fn a_full_page_stops_the_walk() {
    let tree = Tree::new(&[]);
    (0..3000).for_each(|number| tree.write(format!("d{:03}/f{number}", number / 10), "kiwi"));
    for op in ["glob", "grep"] {
        let recorder = Recorder::default();
        let request = json!({ "op": op, "pattern": if op == "glob" { "*" } else { "kiwi" }, "limit": 5 });
        assert_eq!(ask(&tree.scanned().narrow(recorder.clone()), &request)["num_files"], 5);
        assert!(recorder.0.lock().unwrap().len() < 1500, "{op} went on past its page");
    }
}

#[test]
fn a_cancel_or_a_deadline_stops_a_query_under_way() {
    // Years of work for the engine, on one line.
    let tree = Tree::new(&[("a", ""), ("long", &"é ab".repeat(1 << 20))]);
    let hopeless = r"(?:\b[^!]{1,40}\s?){40}\d";
    let cancel = Cancel::new();
    let thrown = cancel.clone();
    let view = tree.scanned().narrow(move |path: &str, _| {
        if path == "long" {
            let thrown = thrown.clone();
            std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(300)), thrown.cancel()));
        }
        Verdict::Allow
    });
    assert_eq!(files_with(&view.with_cancel(cancel), hopeless)["error"], "cancelled");
    let hurried = tree.scanned().with_cancel(Cancel::new().with_timeout(Duration::from_millis(300)));
    assert_eq!(files_with(&hurried, hopeless)["error"], "timed-out");
}

#[test]
fn a_views_rule_that_could_not_work_is_refused() {
    let tree = orchard();
    std::os::unix::fs::symlink("a", tree.join("link")).unwrap();
    let (workspace, host_path) = (tree.scanned(), tree.join("a").display().to_string());
    for rule in ["link/x", &host_path] {
        let refusal = workspace.rules(&[rule], &[]).unwrap_err().to_string();
        assert!(refusal.contains("write `/a`"), "{refusal}");
    }
    assert_eq!(
        files_with(&workspace.narrow(workspace.rules(&["a/x"], &[]).unwrap()), "kiwi"),
        json!(["b/z"])
    );
}

#[test]
fn the_spellings_of_a_globs_start_are_bounded() {
    let tree = Tree::new(&[]);
    let spelled = |n: u8| (0..7).map(|bit| if n >> bit & 1 == 1 { 'A' } else { 'a' }).collect::<String>();
    let request = json!({ "op": "glob", "pattern": "aaaaaaa/*", "ignore_case": true });
    (0..64).for_each(|n| tree.write(spelled(n) + "/file", ""));
    assert_eq!(ask(&tree.scanned(), &request)["num_files"], 64);
    tree.write(spelled(64) + "/file", "");
    assert_eq!(ask(&tree.scanned(), &request)["error"], "limit-exceeded");
}
