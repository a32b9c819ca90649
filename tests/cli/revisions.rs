//! Git revisions, named by a flag or in the configuration file.

use std::process::Command;

use serde_json::json;
use transom_tests::Tree;

use crate::{Ran, ran};

/// The repository `c#`, whose branch `fix#1` has an earlier version of its one file.
fn repository() -> Tree {
    let tree = Tree::new(json!({ "c#/a.txt": "old\n" }));
    for args in ["init", "add a.txt", "commit --message=first", "branch fix#1"] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(args.split(' '));
        git.current_dir(tree.path().join("c#")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        Ran::from(git.output().unwrap()).printed();
    }
    std::fs::write(tree.path().join("c#/a.txt"), "new\n").unwrap();
    tree
}

#[test]
fn a_flag_mounts_a_revision_beside_its_checkout() {
    let tree = repository();
    assert_eq!(ran(&tree, "glob *.txt --mount-git v1=c##fix#1").printed(), "v1/a.txt\n");
    assert_eq!(ran(&tree, "grep -l old --root c# --mount-git v1=c##HEAD").printed(), "v1/a.txt\n");
    ran(&tree, "ls --mount-git v1=c##absent").failed(2, "no branch, tag or commit");
    for malformed in ["v1=repo", "v1=c##", "v1=#HEAD", "repo#HEAD"] {
        ran(&tree, &format!("ls --mount-git {malformed}")).failed(2, "a repository and a revision");
    }
}

#[test]
fn the_configuration_file_mounts_a_revision() {
    let tree = repository();
    let with = |entry: &str| {
        std::fs::write(tree.path().join("c#/operator.toml"), format!("[mounts]\nv1 = {entry}\n")).unwrap();
        ran(&tree, "grep -l old --config c#/operator.toml")
    };
    assert_eq!(with("{ git = '.', revision = 'fix#1' }").printed(), "v1/a.txt\n");
    with("{ git = '.' }").failed(2, "revision = \"REVISION\"");
}
