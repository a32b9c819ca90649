//! The ignore rules, against git itself.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use transom_fs::Glob;

use crate::random::pick;
use crate::support::{Tree, ask, rounds};

const NAMES: [&str; 14] =
    ["a", "b", "ab", "a.c", "b.o", "A", ".h", "a b", "é", "{a,b}", "[a]", "#a", "!a", "a "];

fn rule(random: &mut Rng) -> String {
    let parts = [
        "a",
        "b",
        "ab",
        "*",
        "**",
        "*.c",
        "*.o",
        "?",
        "??",
        "a*",
        "*b*",
        "[ab]",
        "[!a]",
        "[a-b]*",
        "[]a]",
        "[[:upper:]]",
        "{a,b}",
        "\\[a]",
        "\\#a",
        "#a",
        "\\!a",
        "a b",
        "a\\ ",
        "é",
        ".*",
        "[a",
        "a\\",
        "*.[co]",
        "[^b]?",
        "[b-a]",
    ];
    let body = (0..[1, 1, 1, 2, 2, 3][random.usize(..6)])
        .map(|_| pick(random, &parts))
        .collect::<Vec<_>>()
        .join("/");
    [pick(random, &["", "", "", "!", "/", "!/"]), &body, pick(random, &["", "", "", "/", "  ", "\r"]), "\n"]
        .concat()
}

fn by_git(tree: &Tree, dir: &str) -> BTreeSet<String> {
    // macOS's git would give names in NFC, and transom gives them as stored.
    tree.run(
        dir,
        "git",
        &["-c", "core.precomposeUnicode=false", "ls-files", "-z", "--others", "--exclude-standard"],
    )
    .split_terminator('\0')
    .map(Into::into)
    .collect()
}

fn by_transom(tree: &Tree, dir: &str) -> BTreeSet<String> {
    tree.builder(dir).open().unwrap().glob(&Glob::new("*")).unwrap().filenames.into_iter().collect()
}

#[test]
fn random_ignore_files_leave_the_same_files_as_in_git() {
    let mut ignored = 0;
    for seed in rounds(300) {
        let (mut random, tree) = (Rng::with_seed(seed), Tree::new(&[("b/a/keep", "")]));
        let path = |random: &mut Rng, most| {
            (0..random.usize(..=most)).map(|_| format!("{}/", pick(random, &NAMES[..6]))).collect::<String>()
        };
        let files = (0..25)
            .filter(|_| tree.try_write(path(&mut random, 3) + pick(&mut random, &NAMES), "").is_ok())
            .count();
        tree.run("", "git", &["init", "--quiet", "--template="]);
        // Git sets this by itself on a disk that ignores case. It does not fold an upper-case letter that stands
        // alone in a class, and none of the rules has one.
        if seed % 3 == 0 {
            tree.run("", "git", &["config", "core.ignoreCase", "true"]);
        }
        let mut written = Vec::new();
        for file in [
            ".git/info/exclude".into(),
            ".gitignore".into(),
            path(&mut random, 1) + ".gitignore",
            path(&mut random, 2) + ".gitignore",
        ] {
            let rules: String = (0..random.usize(..5)).map(|_| rule(&mut random)).collect();
            _ = tree.try_write(&file, &rules);
            written.push((file, rules));
        }
        let expected = by_git(&tree, "");
        ignored += usize::from(expected.len() < files / 2);
        assert_eq!(by_transom(&tree, ""), expected, "seed {seed}: {written:?}");
        // From a root inside the repository, unless git ignores that root itself.
        if tree.run("", "git", &["check-ignore", "b", "b/a"]).is_empty() {
            assert_eq!(by_transom(&tree, "b/a"), by_git(&tree, "b/a"), "seed {seed}, from b/a: {written:?}");
        }
    }
    assert!(ignored > 20, "the rules ignored much in only {ignored} trees");
}

#[test]
fn a_worktree_obeys_its_repositorys_exclude_file() {
    let tree = Tree::new(&[("main/a.txt", "")]);
    let git = |args: &[&str]| {
        tree.run("main", "git", &[&["-c", "user.name=t", "-c", "user.email=t@example.com"], args].concat())
    };
    git(&["init", "--quiet"]);
    git(&["commit", "--quiet", "--allow-empty", "--message=first"]);
    git(&["worktree", "add", "--quiet", "../linked"]);
    ["linked/a.log", "linked/b.txt"].iter().for_each(|file| tree.write(file, ""));
    let workspace = crate::support::indexed(tree.builder("linked"));
    let all = json!({ "op": "glob", "pattern": "*" });
    assert_eq!(ask(&workspace, &all)["filenames"], json!(["a.log", "b.txt"]));
    tree.write("main/.git/info/exclude", "*.log\n");
    assert_eq!(ask(&workspace, &all)["filenames"], json!(by_git(&tree, "linked")));
    assert_eq!(ask(&workspace, &all)["filenames"], json!(["b.txt"]));
}
