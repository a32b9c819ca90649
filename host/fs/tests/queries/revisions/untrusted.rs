//! Repositories that are damaged, or made to mislead.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;
use transom_fs::{Cancel, Error, Grep, Mount, WorkspaceBuilder};

use super::{Repo, assert_reads, assert_reported, lines, random_history, read};
use crate::support::{ask, files_with, indexed, rounds};

const FILE: &str = "100644";
const DIR: &str = "40000";

fn bytes_of(id: &str) -> Vec<u8> {
    (0..id.len()).step_by(2).map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap()).collect()
}

/// The id of the forged entry with this number.
fn forged_id(number: u8) -> String {
    format!("{number:02x}").repeat(20)
}

/// A zlib stream of one block that is not compressed.
fn stored(bytes: &[u8]) -> Vec<u8> {
    let add =
        |(a, b): (u32, u32), &byte: &u8| ((a + u32::from(byte)) % 65521, (b + a + u32::from(byte)) % 65521);
    let ((a, b), length) = (bytes.iter().fold((1, 0), add), bytes.len() as u16);
    [&[0x78, 1, 1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), bytes, &(b << 16 | a).to_be_bytes()]
        .concat()
}

/// A pack's entry of under 16 bytes: a blob, or a delta against another forged entry.
fn entry(base: Option<u8>, bytes: &[u8]) -> Vec<u8> {
    let (kind, base) = base.map_or((3, Vec::new()), |base| (7, bytes_of(&forged_id(base))));
    [vec![kind << 4 | bytes.len() as u8], base, stored(bytes)].concat()
}

impl Repo {
    fn write_tree(&self, entries: &[(&str, &str, &str)]) -> String {
        let entry = |&(mode, name, id): &(&str, &str, &str)| {
            [format!("{mode} {name}\0").into(), bytes_of(id)].concat()
        };
        self.0.write("tree", entries.iter().flat_map(entry).collect::<Vec<u8>>());
        self.git("hash-object -w --literally -t tree ../tree")
    }

    fn commit_of(&self, entries: &[(&str, &str, &str)]) -> String {
        self.git(&format!("commit-tree -m forged {}", self.write_tree(entries)))
    }

    /// Adds a pack whose entries are numbered from 1.
    fn forge_pack(&self, entries: &[Vec<u8>]) {
        let count = entries.len() as u32;
        let (mut pack, mut index) =
            ([&b"PACK\0\0\0\x02"[..], &count.to_be_bytes()].concat(), b"\xfftOc\0\0\0\x02".to_vec());
        index.extend((0..256).flat_map(|byte| count.min(byte).to_be_bytes()));
        index.extend((1..=count as u8).flat_map(|number| [number; 20]));
        index.extend(vec![0; 4 * entries.len()]);
        for entry in entries {
            index.extend((pack.len() as u32).to_be_bytes());
            pack.extend(entry);
        }
        self.0.write("repo/.git/objects/pack/forged.pack", pack);
        self.0.write("repo/.git/objects/pack/forged.idx", index);
    }

    /// The one file of the pack directory with this extension, made writable.
    fn pack_file(&self, extension: &str) -> PathBuf {
        let mut paths =
            fs::read_dir(self.0.join("repo/.git/objects/pack")).unwrap().map(|entry| entry.unwrap().path());
        let path = paths.find(|path| path.extension().is_some_and(|other| other == extension)).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        path
    }
}

#[test]
fn the_configuration_runs_and_includes_nothing() {
    let repo = Repo::with(&[("a", "text"), (".gitattributes", "* filter=f diff=f")]);
    let command = format!("touch {}", repo.0.join("ran").display());
    repo.0.write("included", "[extensions]\nobjectFormat = unknown\n");
    let config = format!(
        "[include]\npath = ../../included\n[core]\nfsmonitor = {command}\n\
         [filter \"f\"]\nsmudge = {command}\nclean = {command}\n[diff \"f\"]\ntextconv = {command}\n"
    );
    repo.0.write("repo/.git/config", config);
    assert_eq!(files_with(&repo.open("repo", "HEAD"), "text"), json!(["v/a"]));
    assert!(!repo.0.join("ran").exists());
    repo.git("status");
    assert!(repo.0.join("ran").exists(), "git itself runs the command");
}

#[test]
fn nothing_leads_to_another_repository() {
    let repo = Repo::with(&[("secret", "text")]);
    let (head, blob) = (repo.git("rev-parse HEAD"), repo.git("rev-parse HEAD:secret"));
    let theirs = |path: &str| repo.0.join(format!("repo/.git/{path}"));
    repo.git("worktree add --quiet --detach ../linked");

    repo.git("clone --quiet --shared . ../shared");
    repo.assert_refused("shared", "HEAD", "alternates");
    for (dir, target) in [("pointer", ""), ("impostor", "worktrees/linked")] {
        repo.0.write(format!("{dir}/.git"), format!("gitdir: {}\n", theirs(target).display()));
        assert_eq!(repo.git_in(dir, "show HEAD:secret"), "text");
        repo.assert_refused(dir, "HEAD", "does not name this checkout in return");
    }
    for (dir, linked, cause) in [
        ("whole", ".git".into(), "is not a directory or a file"),
        ("objects", ".git/objects".into(), "is a symlink"),
        ("fanout", format!(".git/objects/{}", &head[..2]), "object is missing"),
    ] {
        repo.git_in("", &format!("init --quiet {dir}"));
        _ = fs::remove_dir_all(repo.0.join(dir).join(&linked));
        symlink(repo.0.join("repo").join(&linked), repo.0.join(dir).join(&linked)).unwrap();
        assert_eq!(repo.git_in(dir, &format!("cat-file -t {head}")), "commit");
        repo.assert_refused(dir, &head, cause);
    }
    repo.git_in("", "init --quiet common");
    repo.0.write("common/.git/commondir", theirs("").to_str().unwrap());
    assert_eq!(repo.git_in("common", &format!("cat-file -p {blob}")), "text");
    repo.assert_refused("common", &head, "object is missing");
}

#[test]
fn a_tree_with_an_impossible_entry_is_reported() {
    let repo = Repo::with(&[("a", "text")]);
    let (blob, tree) = (&repo.git("rev-parse HEAD:a"), &repo.git("rev-parse HEAD^{tree}"));
    let with = |mode, name, id| repo.write_tree(&[(FILE, "inside", blob), (mode, name, id)]);
    for (bad, cause) in [
        (with(DIR, "..", tree), "no file can have"),
        (with(DIR, ".", tree), "no file can have"),
        (with(FILE, "x/y", blob), "no file can have"),
        (with(FILE, "", blob), "no file can have"),
        (with(FILE, "x\0y", blob), "corrupt tree"),
        (with(DIR, "inside", tree), "stands twice"),
        (blob.clone(), "a blob in place of a tree"),
    ] {
        let workspace = repo.open("repo", &repo.commit_of(&[(FILE, "a", blob), (DIR, "bad", &bad)]));
        assert_reported(&workspace, "v/bad/inside", cause);
        assert_eq!(files_with(&workspace, "text"), json!(["v/a"]));
    }
}

#[test]
fn a_missing_policy_file_closes_its_directory() {
    let repo = Repo::with(&[("a", "text")]);
    let blob = &repo.git("rev-parse HEAD:a");
    let dir = repo.write_tree(&[(FILE, "inside", blob), (FILE, "transom.toml", &forged_id(1))]);
    let workspace = repo.open("repo", &repo.commit_of(&[(DIR, "dir", &dir)]));
    assert_reported(&workspace, "v/dir/inside", "object is missing");
}

#[test]
fn a_forged_delta_is_refused_before_it_is_built() {
    let repo = Repo::with(&[]);
    let terabyte = [4, 0x80, 0x80, 0x80, 0x80, 0x80, 0x20, 0x90, 4];
    let cases = [
        ("huge", entry(Some(1), &terabyte), "over the limit of 104857600 bytes"),
        ("looped", entry(Some(4), &[4, 4, 0x90, 4]), "over the limit of 4095 deltas"),
        ("past_the_base", entry(Some(1), &[4, 9, 0x90, 9]), "corrupt delta"),
        ("overlong", entry(Some(1), &[4, 2, 0x90, 4]), "corrupt delta"),
        ("baseless", entry(Some(99), &[4, 4, 0x90, 4]), "lacks the base"),
        ("understated", [vec![0x32], stored(b"text")].concat(), "not of the size that it states"),
        ("overstated", [vec![0x39], stored(b"text")].concat(), "not of the size that it states"),
    ];
    let names = ["base", "doubled"].into_iter().chain(cases.iter().map(|case| case.0));
    let ids: Vec<_> = names.zip((1..).map(forged_id)).collect();
    let commit = repo.commit_of(&Vec::from_iter(ids.iter().map(|(name, id)| (FILE, *name, id.as_str()))));
    let sound = [entry(None, b"text"), entry(Some(1), &[4, 8, 0x90, 4, 0x90, 4])];
    repo.forge_pack(&Vec::from_iter(sound.into_iter().chain(cases.iter().map(|case| case.1.clone()))));
    let workspace = repo.open("repo", &commit);
    assert_reads(&workspace, "v/doubled", "texttext");
    cases.iter().for_each(|(name, _, cause)| assert_reported(&workspace, &format!("v/{name}"), cause));
}

#[test]
fn a_tree_of_a_trillion_files_fills_no_memory() {
    let repo = Repo::with(&[("a", "text")]);
    let (names, mut top) = ("0123456789".split_inclusive(|_| true), (FILE, repo.git("rev-parse HEAD:a")));
    for _ in 0..12 {
        top =
            (DIR, repo.write_tree(&Vec::from_iter(names.clone().map(|name| (top.0, name, top.1.as_str())))));
    }
    let commit = repo.git(&format!("commit-tree -m wide {}", top.1));
    let workspace = indexed(repo.builder("repo", &commit).index_bytes(1 << 20));
    assert_reads(&workspace, "v/9/8/7/6/5/4/3/2/1/0/9/8", "text");
    let hurried = workspace.with_cancel(Cancel::new().with_timeout(Duration::from_millis(200)));
    assert_eq!(hurried.grep(&Grep::new("absent")).err(), Some(Error::TimedOut));
}

#[test]
fn a_tree_that_holds_itself_ends_at_the_limit_on_depth() {
    let repo = Repo::with(&[]);
    let body = [format!("{DIR} d\0").into(), bytes_of(&forged_id(1))].concat();
    let commit = repo.commit_of(&[(DIR, "d", &forged_id(1))]);
    let object = [format!("tree {}\0", body.len()).into(), body].concat();
    repo.0.write(format!("repo/.git/objects/01/{}", &forged_id(1)[2..]), stored(&object));
    let answer = ask(&indexed(repo.builder("repo", &commit)), &json!({ "op": "grep", "pattern": "absent" }));
    assert!(answer["skipped"].to_string().contains("large"), "{answer}");
}

#[test]
fn a_pack_that_is_cut_short_in_use_is_reported() {
    for extension in ["pack", "idx"] {
        let repo = Repo::with(&[("dir/long", &lines(&mut Rng::with_seed(0), 5000))]);
        repo.git("gc --quiet");
        let workspace = repo.open("repo", "HEAD");
        assert_reads(&workspace, "v/dir/long", "w1");
        fs::write(repo.pack_file(extension), "").unwrap();
        assert_reported(&workspace, "v/dir/long", "corrupt pack");
    }
}

#[test]
fn a_damaged_pack_gives_an_error_and_no_panic() {
    let repo = Repo::init(&[]);
    random_history(&repo, &mut Rng::with_seed(0));
    repo.git("repack -adq");
    let mut refusals = 0;
    for seed in rounds(60) {
        let random = &mut Rng::with_seed(seed);
        let path = repo.pack_file(["pack", "idx"][seed as usize % 2]);
        let sound = fs::read(&path).unwrap();
        let mut damaged = sound.clone();
        (0..8).for_each(|_| damaged[random.usize(..sound.len())] = random.u8(..));
        fs::write(&path, damaged).unwrap();
        let is_whole = Mount::git(repo.0.join("repo"), "HEAD~2").is_ok_and(|mount| {
            read(&WorkspaceBuilder::default().mount("v", mount).open().unwrap(), "v/long")
                .get("error")
                .is_none()
        });
        refusals += usize::from(!is_whole);
        fs::write(&path, sound).unwrap();
    }
    assert!(refusals > 0);
}
