//! An answer is current, whatever the kernel does or does not report.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;
use transom_fs::IndexStatus;

use crate::support::{Tree, ask, files_with, indexed, rounds};

#[test]
fn no_answer_is_stale_in_ten_thousand_edits() {
    let tree = Tree::new(&[("d0/f0", "")]);
    let workspace = tree.indexed();
    let mut random = fastrand::Rng::with_seed(1);
    for serial in rounds(10_000) {
        // Of one length, so that a size never gives an edit away.
        let (file, text) = (format!("d{}/f{}", random.u8(..3), random.u8(..3)), format!("edit{serial:08}"));
        if random.bool() {
            tree.write(&file, &text);
        } else {
            tree.write("saving", &text);
            fs::create_dir_all(tree.join(&file[..2])).unwrap();
            tree.rename("saving", &file);
        }
        assert_eq!(files_with(&workspace, &text), json!([file]));
    }
}

#[test]
fn more_events_than_the_kernel_queues_lose_nothing() {
    let tree = Tree::new(&[("a", "plum"), ("b", "plum"), ("late", "plum")]);
    // A hook that blocks keeps the index from reading its events until the queue has overflowed.
    let gate = std::sync::Arc::new(std::sync::Barrier::new(2));
    let hook_gate = gate.clone();
    let workspace = indexed(tree.builder("").fs_access(move |path: &str, _| {
        (0..if path == "gate" { 2 } else { 0 }).for_each(|_| _ = hook_gate.wait());
        transom_fs::Verdict::Allow
    }));
    tree.write("gate", "");
    let waiting = std::thread::spawn({
        let workspace = workspace.clone();
        move || files_with(&workspace, "plum")
    });
    gate.wait();
    let queued: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .map_or(0, |most| most.trim().parse().unwrap());
    let files = ["a", "b"].map(|name| fs::OpenOptions::new().append(true).open(tree.join(name)).unwrap());
    (0..queued + 10).for_each(|turn| std::io::Write::write_all(&mut &files[turn % 2], b" ").unwrap());
    tree.write("late", "kiwi");
    tree.write("new/file", "kiwi");
    gate.wait();
    waiting.join().unwrap();
    assert_eq!(files_with(&workspace, "kiwi"), json!(["late", "new/file"]));
}

#[test]
fn a_write_through_another_hard_link_shows_at_once() {
    let tree = Tree::new(&[("root/old", "plum"), ("root/single", "plum"), ("root/.gitignore", "")]);
    ["old", ".gitignore"]
        .iter()
        .for_each(|name| fs::hard_link(tree.join("root").join(name), tree.join(name)).unwrap());
    let workspace = indexed(tree.builder("root"));
    tree.write("old", "kiwi");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["old"]));
    fs::create_dir(tree.join("root/new")).unwrap();
    fs::hard_link(tree.join("root/single"), tree.join("root/new/twin")).unwrap();
    tree.write("root/new/twin", "kiwi");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["new/twin", "old", "single"]));
    tree.write(".gitignore", "old\n");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["new/twin", "single"]));
}

#[test]
fn a_sweep_finds_a_write_through_a_link_newly_made_outside() {
    let tree = Tree::new(&[("root/a", "plum")]);
    let workspace = indexed(tree.builder("root"));
    fs::hard_link(tree.join("root/a"), tree.join("outside")).unwrap();
    tree.write("outside", "kiwi");
    let started = Instant::now();
    while files_with(&workspace, "kiwi") != json!(["a"]) {
        assert!(started.elapsed() < Duration::from_secs(120), "no sweep came");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn configuration_outside_the_root_is_live() {
    let tree = Tree::new(&[("repo/.git/HEAD", ""), ("list", "# none\n"), ("own.toml", "# none\n")]);
    ["a", "b", "c", "d", "e", "f"].iter().for_each(|name| tree.write(format!("repo/pkg/{name}"), "kiwi"));
    let workspace =
        indexed(tree.builder("repo/pkg").hide_from(tree.join("list")).config(tree.join("own.toml")));
    let edits = [
        ("repo/.gitignore", "a"),
        ("repo/.git/info/exclude", "b"),
        ("transom.toml", "hide = ['c']"),
        ("list", "d"),
        ("own.toml", "hide = ['e']"),
    ];
    let mut left = vec!["a", "b", "c", "d", "e", "f"];
    for (file, text) in edits {
        assert_eq!(files_with(&workspace, "kiwi"), json!(left));
        tree.write(file, text);
        left.remove(0);
    }
    assert_eq!(files_with(&workspace, "kiwi"), json!(["f"]));
    tree.write("list", "");
    assert_eq!(
        files_with(&workspace, "kiwi")["error"],
        "other",
        "a list in the middle of a save must not unhide"
    );
}

#[test]
fn a_root_that_is_moved_or_replaced_is_followed() {
    let tree =
        Tree::new(&[("one/root/a", "kiwi"), ("one/root/b", "kiwi"), ("two/transom.toml", "hide = ['b']")]);
    let workspace = indexed(tree.builder("one/root"));
    tree.rename("one", "two/one");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["a"]), "the rules above its new place apply");
    tree.write("one/root/c", "kiwi");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["c"]), "a new directory at its path takes over");
    fs::remove_dir_all(tree.join("one")).unwrap();
    std::os::unix::fs::symlink("two/one", tree.join("one")).unwrap();
    assert_eq!(files_with(&workspace, "kiwi")["error"], "other", "a link in its path does not");
}

#[cfg(target_os = "linux")]
#[test]
fn ignored_and_hidden_trees_take_no_watches() {
    use std::os::unix::fs::MetadataExt;
    let dirs = ["src", "node_modules", "vault", "out", "cache", ".git"];
    let tree = Tree::new(&[(".gitignore", "out\n"), ("cache/CACHEDIR.TAG", "")]);
    dirs.iter().for_each(|dir| tree.write(format!("{dir}/file"), "kiwi"));
    let _workspace = indexed(tree.builder("").hide(["vault"]));
    let watches: String = fs::read_dir("/proc/self/fdinfo")
        .unwrap()
        .filter_map(|fd| fs::read_to_string(fd.ok()?.path()).ok())
        .collect();
    let is_watched =
        |dir: &&str| watches.contains(&format!(" ino:{:x} sdev:", tree.join(dir).metadata().unwrap().ino()));
    assert_eq!(dirs.into_iter().filter(is_watched).collect::<Vec<_>>(), ["src"]);
}

#[test]
fn the_status_follows_the_index() {
    let tree = Tree::new(&[("a", "kiwi")]);
    assert_eq!(
        [tree.scanned().index_status(), tree.indexed().index_status()],
        [IndexStatus::Off, IndexStatus::Ready]
    );
}

#[test]
fn a_nested_repositorys_exclude_file_is_live() {
    let tree = Tree::new(&[("x/sub/.git/HEAD", ""), ("x/sub/a", "kiwi")]);
    let workspace = tree.indexed();
    tree.write("x/sub/.git/info/exclude", "a\n");
    assert_eq!(
        ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi" }))["skipped"][0]["paths"],
        json!(["x/sub/a"])
    );
}

#[test]
fn a_file_that_appears_under_a_rules_spelling_does_not_narrow_it() {
    let tree = Tree::new(&[("one/k", "kiwi"), ("open", "kiwi")]);
    let workspace = tree.builder("").hide(["one,two"]).open().unwrap();
    tree.write("one,two", "kiwi");
    tree.write("transom.toml", "hide = ['other']");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["open"]));
}

#[test]
fn a_moved_directory_is_judged_under_its_new_path_however_much_is_deferred() {
    use transom_fs::{Kind, Verdict};
    let tree = Tree::new(&[("old/a/secret", "kiwi"), ("old/b/open", "kiwi"), ("old/b/secret", "kiwi")]);
    std::thread::sleep(Duration::from_millis(60));
    // This uses up the processor time for listing, so that the directories below are deferred.
    let slow = |path: &str, _: Kind| {
        let spent =
            || Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime)).unwrap();
        let until = spent() + Duration::from_millis(if path == "slow/a" { 30 } else { 0 });
        while spent() < until {}
        Verdict::Allow
    };
    let view = indexed(tree.builder("").fs_access(slow)).narrow(|path: &str, _: Kind| {
        if path.ends_with("secret") && !path.starts_with("old") { Verdict::Hide } else { Verdict::Allow }
    });
    for name in ["quick", "slow"] {
        assert_eq!(files_with(&view, "kiwi"), json!(["old/a/secret", "old/b/open", "old/b/secret"]));
        tree.rename("old", name);
        assert_eq!(files_with(&view, "kiwi"), json!([format!("{name}/b/open")]));
        tree.write(format!("{name}/b/open"), format!("kiwi {name}"));
        assert_eq!(files_with(&view, name), json!([format!("{name}/b/open")]));
        tree.rename(name, "old");
    }
}

#[test]
fn an_ignore_rule_that_matched_nothing_applies_to_what_comes_later() {
    let tree = Tree::new(&[(".gitignore", "*.log\n"), ("a/b/c/one", "kiwi"), ("a/d/two", "kiwi")]);
    let workspace = tree.indexed();
    tree.write(".gitignore", "*.tmp\n");
    assert_eq!(files_with(&workspace, "kiwi"), json!(["a/b/c/one", "a/d/two"]));
    assert!(!workspace.explain("a/b/c/absent.tmp").unwrap().is_empty());
    for dir in ["a/b/c", "a/d", "a/b/new"] {
        ["x.log", "x.tmp"].iter().for_each(|name| tree.write(format!("{dir}/{name}"), "plum"));
        let found = files_with(&workspace, "plum").to_string();
        assert!(found.contains(&format!("{dir}/x.log")) && !found.contains("tmp"), "{found}");
    }
}
