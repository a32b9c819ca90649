//! A revision shows nothing that its checkout hides or denies today.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use transom_fs::{MemoryBudget, Mount, Verdict, WorkspaceBuilder};

use super::{Repo, read};
use crate::support::{ask, files_with, indexed};

fn with_secret() -> Repo {
    Repo::with(&[("open", "kiwi"), ("secret/s", "kiwi")])
}

fn beside(repo: &Repo, root: &str, git_dir: &str) -> WorkspaceBuilder {
    repo.0.builder(root).mount("v", Mount::git(repo.0.join(git_dir), "main").unwrap())
}

#[test]
fn present_policy_files_apply_from_the_next_query() {
    let repo = with_secret();
    for workspace in [repo.open("repo", "main"), indexed(repo.builder("repo", "main"))] {
        for (file, text, error) in [
            ("repo/transom.toml", "hide = ['/secret']", "not-found"),
            ("repo/secret/.cursorignore", "s", "access-denied"),
            ("transom.toml", "hide = ['/repo/secret']", "not-found"),
        ] {
            assert_eq!(files_with(&workspace, "kiwi"), json!(["v/open", "v/secret/s"]));
            repo.0.write(file, text);
            assert_eq!(files_with(&workspace, "kiwi"), json!(["v/open"]), "{file}");
            assert_eq!(read(&workspace, "v/secret/s")["error"], error, "{file}");
            fs::remove_file(repo.0.join(file)).unwrap();
        }
    }
}

#[test]
fn rules_and_hooks_on_a_served_checkout_apply() {
    let repo = with_secret();
    let ruled = indexed(beside(&repo, "repo", "repo").hide(["/secret"]));
    assert_eq!(files_with(&ruled, "kiwi"), json!(["open", "v/open"]));
    let whole = indexed(beside(&repo, "repo", "repo"));
    let tenant = whole.narrow(|path: &str, _| if path == "secret" { Verdict::Hide } else { Verdict::Allow });
    assert_eq!(files_with(&tenant, "kiwi"), json!(["open", "v/open"]));
    assert_eq!(files_with(&whole, "kiwi"), json!(["open", "secret/s", "v/open", "v/secret/s"]));
}

#[test]
fn every_name_of_a_repository_leads_to_its_served_work_tree() {
    let repo = with_secret();
    repo.git("worktree add --quiet --detach ../sibling");
    repo.git_in("", "clone --quiet --bare repo project/.bare");
    repo.git_in("project/.bare", "worktree add --quiet ../main main");
    repo.0.write("project/.git", "gitdir: .bare");
    repo.git_in("", "clone --quiet --separate-git-dir=store repo separate");
    for (root, git_dir, work_tree) in [
        ("repo", "repo/.git", "repo"),
        ("repo", "sibling", "repo"),
        ("project/main", "project/.bare", "project/main"),
        ("project/main", "project", "project/main"),
        ("project", "project", "project/main"),
        ("separate", "store", "separate"),
    ] {
        let workspace = beside(&repo, root, git_dir).open().unwrap();
        assert_eq!(read(&workspace, "v/secret/s")["text"], "kiwi", "{git_dir}");
        let policy = format!("{work_tree}/transom.toml");
        repo.0.write(&policy, "hide = ['/secret']");
        assert_eq!(read(&workspace, "v/secret/s")["error"], "not-found", "{git_dir}");
        fs::remove_file(repo.0.join(&policy)).unwrap();
    }
}

#[test]
fn swapping_the_release_uncovers_nothing() {
    let repo = with_secret();
    repo.git_in("", "clone --quiet repo next");
    symlink("repo", repo.0.join("current")).unwrap();
    let open = |git_dir| indexed(beside(&repo, "current", git_dir).hide(["/secret"]));
    let workspaces = [open("current"), open("repo")];
    fs::remove_file(repo.0.join("current")).unwrap();
    symlink("next", repo.0.join("current")).unwrap();
    for workspace in &workspaces {
        assert_eq!(files_with(workspace, "kiwi"), json!(["open", "v/open"]));
    }
}

#[test]
fn the_operators_files_are_hidden_as_committed_too() {
    let repo = Repo::with(&[("hidden.list", "kiwi-plans"), ("open", "kiwi")]);
    let workspace = repo.builder("repo", "main").hide_from(repo.0.join("repo/hidden.list")).open().unwrap();
    assert_eq!(files_with(&workspace, "kiwi"), json!(["v/open"]));
}

#[test]
fn objects_are_charged_to_the_workspaces_budget() {
    let repo = with_secret();
    let budget = MemoryBudget::new(64 << 20);
    let workspace = repo.builder("repo", "main").memory_budget(budget.clone()).open().unwrap();
    let before = budget.used();
    assert_eq!(
        ask(&workspace, &json!({ "op": "glob", "pattern": "**/s" }))["filenames"],
        json!(["v/secret/s"])
    );
    assert!(budget.used() > before);
}

#[test]
fn a_rule_through_a_committed_symlink_is_refused() {
    let repo = with_secret();
    repo.0.write("repo/sub/real/s", "kiwi");
    symlink("real", repo.0.join("repo/sub/link")).unwrap();
    repo.commit(&[("sub/transom.toml", "hide = ['link/s']")]);
    repo.git_in("", "clone --quiet --bare repo bare");
    let error = repo.builder("bare", "main").hide(["/v/sub/link/s"]).open().err().unwrap();
    assert!(error.to_string().contains("`v/sub/link` is a symlink"), "{error}");
    let answer = read(&repo.open("bare", "main"), "v/sub/real/s");
    assert!(answer["message"].as_str().unwrap().contains("policy file is broken"), "{answer}");
}
