//! Git revisions as mounts, against git itself.

mod checkouts;
mod untrusted;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use fastrand::Rng;
use serde_json::{Value, json};
use transom_fs::{Glob, Grep, Mount, View, Workspace, WorkspaceBuilder};

use crate::random::pick;
use crate::support::{Tree, ask, files_with, indexed, rounds};

/// A scratch tree with a repository at `repo`.
struct Repo(Tree);

impl Repo {
    fn init(options: &[&str]) -> Self {
        let tree = Tree::new(&[]);
        tree.run("", "git", &[&["init", "--quiet", "--initial-branch=main"], options, &["repo"]].concat());
        Self(tree)
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::init(&[]);
        repo.commit(files);
        repo
    }

    fn git_in(&self, dir: &str, command: &str) -> String {
        let settings = ["user.name=A", "user.email=a@example.com", "gc.auto=0", "protocol.file.allow=always"];
        let args = settings.into_iter().flat_map(|setting| ["-c", setting]).chain(command.split(' '));
        self.0.run(dir, "git", &args.collect::<Vec<_>>()).trim_end().into()
    }

    fn git(&self, command: &str) -> String {
        self.git_in("repo", command)
    }

    fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.0.write(format!("repo/{path}"), text));
        self.git("add --all --force");
        self.git("commit --quiet --allow-empty --message=change");
    }

    fn builder(&self, dir: &str, revision: &str) -> WorkspaceBuilder {
        WorkspaceBuilder::default().mount("v", Mount::git(self.0.join(dir), revision).unwrap())
    }

    fn open(&self, dir: &str, revision: &str) -> Workspace {
        self.builder(dir, revision).open().unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, dir: &str, revision: &str, cause: &str) {
        let error = Mount::git(self.0.join(dir), revision).err().expect("it opened").to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn read(view: &View, path: &str) -> Value {
    ask(view, &json!({ "op": "read", "path": path }))
}

#[track_caller]
fn assert_reads(view: &View, path: &str, text: &str) {
    let answer = read(view, path);
    assert!(answer.get("error").is_none() && answer.to_string().contains(text), "{path}: {answer}");
}

/// A named path fails with the cause, and a search reports it.
#[track_caller]
fn assert_reported(view: &View, path: &str, cause: &str) {
    let answer = read(view, path);
    assert!(answer["message"].as_str().is_some_and(|message| message.contains(cause)), "{path}: {answer}");
    let search = ask(view, &json!({ "op": "grep", "pattern": "absent_word" }));
    let skipped = search["skipped"].to_string();
    assert!(skipped.contains(path.strip_suffix("/inside").unwrap_or(path)), "{path}: {search}");
}

fn lines(random: &mut Rng, count: usize) -> String {
    (0..count).map(|_| format!("w{} w{}\n", random.u32(..500), random.u32(..500))).collect()
}

/// Small edits of earlier files, so that a pack has chains of deltas.
fn random_history(repo: &Repo, random: &mut Rng) {
    for _ in 0..6 {
        for _ in 0..6 {
            let dir = pick(random, &["", "d/", "d/e/", "d.e/", "d-e/", "é/"]);
            let path = format!("repo/{dir}{}", pick(random, &["a", "B", "d.c", "a b"]));
            let size = [0, 3, 80, 2000][random.usize(..4)];
            let mut text = fs::read_to_string(repo.0.join(&path)).unwrap_or_else(|_| lines(random, size));
            text.insert_str(random.usize(..=text.len()), &lines(random, size.min(2)));
            repo.0.write(path, text);
        }
        let mut long = lines(&mut Rng::with_seed(1), 30_000);
        long.insert_str(random.usize(..long.len()), &lines(random, 2));
        repo.commit(&[("long", &long)]);
    }
}

#[test]
fn random_histories_are_as_git_shows_them() {
    let packings = ["status", "repack -adq", "-c repack.useDeltaBaseOffset=false repack -adq"];
    for seed in rounds(6) {
        let random = &mut Rng::with_seed(seed);
        let repo = Repo::init(&[["--object-format=sha1", "--object-format=sha256"][seed as usize % 2]]);
        random_history(&repo, random);
        repo.git(packings[seed as usize % 3]);
        repo.commit(&[("newest", "w7 loose\n")]);
        for revision in ["HEAD", "HEAD~3", "HEAD~6"] {
            let builder = repo.builder("repo", revision);
            let workspace = if random.bool() { indexed(builder) } else { builder.open().unwrap() };
            let names = repo.git(&format!("ls-tree -r -z --name-only {revision}"));
            let theirs: BTreeSet<_> = names.split_terminator('\0').map(|name| format!("v/{name}")).collect();
            let ours = workspace.glob(&Glob { limit: 0, ..Glob::new("**") }).unwrap().filenames;
            assert_eq!(BTreeSet::from_iter(ours.iter().map(ToString::to_string)), theirs, "seed {seed}");

            let pattern = format!("w{}", random.u32(..50));
            let rows =
                repo.git(&format!("grep -n -z {pattern} {revision}")).replace(&format!("{revision}:"), "v/");
            let found = workspace.grep(&Grep { limit: 0, ..Grep::new(&pattern) }).unwrap();
            let ours = found.matches().iter().map(|row| format!("{}\0{}\0{}", row.path, row.line, row.text));
            let theirs: BTreeSet<_> = rows.lines().map(String::from).collect();
            assert!(!theirs.is_empty() && ours.collect::<BTreeSet<_>>() == theirs, "seed {seed}, {revision}");
        }
    }
}

#[test]
fn a_revision_means_what_it_does_to_git() {
    let repo = Repo::init(&[]);
    (0..4).for_each(|number| repo.commit(&[("id", &format!("commit_{number}"))]));
    repo.git("checkout --quiet -b side HEAD~2");
    repo.commit(&[("id", "commit_side")]);
    repo.git("checkout --quiet main");
    repo.git("merge --quiet --no-commit --strategy=ours side");
    repo.commit(&[("id", "commit_merge")]);
    let (full, short) = (repo.git("rev-parse main~2"), repo.git("rev-parse --short main~3"));
    let (like_a_hash, starts_like_one) = (&full[..6], format!("{}-fixes", &full[..5]));
    for command in [
        "tag light main~1",
        "tag --message=m v1.0 main~3",
        "tag --message=m nested v1.0",
        "tag both main~4",
        "branch both main~1",
        "branch config side",
        &format!("branch {like_a_hash} side"),
        &format!("branch {starts_like_one} side"),
        "update-ref refs/remotes/origin/main main~2",
        "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main",
    ] {
        repo.git(command);
    }
    let described = repo.git("describe main~1");
    let fixed = "HEAD @ @~ main HEAD~2 HEAD^^ HEAD^2 HEAD^2~1 main^0 light v1.0 v1.0^{} nested^{commit}~ both \
                 heads/both config origin origin/main refs/heads/side main@{1} HEAD@{2}~1";
    for packing in ["status", "gc --quiet"] {
        repo.git(packing);
        for revision in fixed.split(' ').chain([&full, &short, like_a_hash, &starts_like_one, &described]) {
            assert_reads(&repo.open("repo", revision), "v/id", &repo.git(&format!("show {revision}:id")));
        }
    }
    repo.assert_refused("repo", "absent", "no branch, tag or commit");
    repo.assert_refused("repo", "HEAD~9", "no such ancestor");
    repo.assert_refused("repo", "HEAD^3", "no such ancestor");
    repo.assert_refused("repo", "main@{99}", "does not go back so far");
    repo.assert_refused("repo", &repo.git("rev-parse HEAD:id"), "is a blob");
    for revision in ["", "main..side", "HEAD:id", "main@{upstream}", "HEAD^{tree}", "../../HEAD"] {
        repo.assert_refused("repo", revision, "a revision is a branch");
    }
    repo.assert_refused("", "HEAD", "not a git repository");
}

#[test]
fn references_are_found_in_reftables() {
    let repo = Repo::with(&[("id", "first")]);
    if !repo.git("help --all").contains("\n   refs ") {
        return eprintln!("skipped, since git has no reftables before 2.46");
    }
    repo.git("tag --message=m v1");
    repo.git("branch gone");
    // Enough to fill several blocks.
    let id = repo.git("rev-parse HEAD");
    (0..400).for_each(|number| repo.0.write(format!("repo/.git/refs/heads/b{number}"), &id));
    fs::remove_dir_all(repo.0.join("repo/.git/logs")).unwrap();
    repo.git("refs migrate --ref-format=reftable");
    repo.commit(&[("id", "second")]);
    repo.git("branch -D gone");
    assert!(repo.0.join("repo/.git/reftable/tables.list").exists());
    for (revision, text) in [("HEAD", "second"), ("main~", "first"), ("v1", "first"), ("b99", "first")] {
        assert_reads(&repo.open("repo", revision), "v/id", text);
    }
    repo.assert_refused("repo", "gone", "no branch, tag or commit");
}

#[test]
fn each_kind_of_directory_finds_its_repository() {
    let repo = Repo::with(&[("src/a", "old"), ("b", "top")]);
    repo.git("worktree add --quiet --detach ../linked");
    repo.commit(&[("src/a", "new"), ("later/c", "")]);
    repo.git("clone --quiet --bare . ../bare.git");
    repo.git_in("linked", "submodule --quiet add ../bare.git module");
    for (dir, path, text) in [
        ("repo/src", "v/a", "new"),
        ("repo/.git", "v/src/a", "new"),
        ("bare.git", "v/src/a", "new"),
        ("linked", "v/src/a", "old"),
        ("linked/module", "v/src/a", "new"),
    ] {
        assert_reads(&repo.open(dir, "HEAD"), path, text);
    }
    assert_reads(&repo.open("linked/src", "main"), "v/a", "new");
    assert_eq!(read(&repo.open("repo/src", "HEAD"), "v/b")["error"], "not-found");
    repo.assert_refused("repo/later", "HEAD~", "has no directory later");
}

#[test]
fn a_subdirectory_loses_no_policy_file() {
    let repo = Repo::with(&[("src/a", "text"), ("src/b", "text")]);
    repo.commit(&[("transom.toml", "hide = ['a']")]);
    repo.assert_refused("repo/src", "HEAD", "transom.toml lies above it");
    assert_eq!(files_with(&repo.open("repo/src", "HEAD~"), "text"), json!(["v/b"]));
    assert_eq!(files_with(&repo.open("repo/.git", "HEAD~"), "text"), json!(["v/src/b"]));
}

#[test]
fn a_revision_outlasts_new_commits_and_repacking() {
    let repo = Repo::with(&[("packed", "one")]);
    repo.git("gc --quiet");
    repo.commit(&[("dir/loose", "one")]);
    let workspace = repo.open("repo", "main");
    repo.commit(&[("packed", "two"), ("dir/loose", "two")]);
    repo.git("gc --quiet --prune=now");
    assert!(repo.git("count-objects").starts_with("0 objects"));
    assert_eq!(files_with(&workspace, "one"), json!(["v/dir/loose", "v/packed"]));
}

#[test]
fn symlinks_are_symlinks_and_files_have_the_time_of_the_commit() {
    let repo = Repo::with(&[("dir/a", "text")]);
    repo.0.write("outside", "text");
    symlink("dir/a", repo.0.join("repo/link")).unwrap();
    symlink(repo.0.join("outside"), repo.0.join("repo/out")).unwrap();
    repo.commit(&[]);
    let commit = format!(
        "tree {}\nauthor A <a@example.com> 5 +0000\ncommitter A <a@example.com> 1000000000 +0200\n\n",
        repo.git("rev-parse HEAD^{tree}")
    );
    repo.0.write("commit", commit);
    let workspace = repo.open("repo", &repo.git("hash-object -w -t commit ../commit"));
    assert_reads(&workspace, "v/link", "text");
    assert_eq!(read(&workspace, "v/out")["error"], "not-found");
    assert_eq!(files_with(&workspace, "text"), json!(["v/dir/a"]));
    let described = workspace.with_files(|files| files.metadata("v/dir/a", false)).unwrap();
    assert_eq!((described.size, described.modified), (4, Some(1_000_000_000 * 1_000_000_000)));
}

#[test]
fn what_the_repository_does_not_hold_is_reported() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 12345\n", 0);
    let repo = Repo::with(&[("large.csv", &pointer), ("about", &format!("A pointer reads:\n{pointer}"))]);
    repo.git(&format!("update-index --add --cacheinfo 160000,{},module", repo.git("rev-parse HEAD")));
    repo.git("commit --quiet --message=module");
    repo.git("config uploadpack.allowFilter true");
    repo.git(&format!(
        "clone --quiet --bare --filter=blob:none file://{} ../partial",
        repo.0.join("repo").display()
    ));
    for index in [false, true] {
        let [whole, partial] =
            ["repo", "partial"].map(|dir| repo.builder(dir, "HEAD").index(index).open().unwrap());
        whole.wait_for_index();
        partial.wait_for_index();
        assert_reported(&whole, "v/large.csv", "Git LFS pointer");
        assert_reported(&whole, "v/module/inside", "git submodule");
        assert_reads(&whole, "v/about", "A pointer");
        assert_reported(&partial, "v/about", "object is missing");
        let names = ask(&partial, &json!({ "op": "ls", "path": "v" })).to_string();
        assert!(names.contains("about") && names.contains("module"), "{names}");
    }
}

#[test]
fn a_file_can_be_read_in_pieces_in_any_order() {
    let random = &mut Rng::with_seed(0);
    let text = lines(random, 40_000);
    let repo = Repo::with(&[("a", &text), ("b", &text[9..])]);
    for packing in ["status", "gc --quiet"] {
        repo.git(packing);
        let workspace = repo.open("repo", "HEAD");
        for _ in 0..40 {
            let (path, whole) = [("v/a", text.as_bytes()), ("v/b", &text.as_bytes()[9..])][random.usize(..2)];
            let (start, most) = (random.usize(..whole.len()), random.usize(1..100_000));
            let piece = workspace.with_files(|files| {
                let id = files.open(path, true, false)?.1.unwrap();
                files.read_at(path, id, start as u64, most)
            });
            assert!(piece.unwrap() == whole[start..whole.len().min(start + most)], "{path} from {start}");
        }
    }
}
