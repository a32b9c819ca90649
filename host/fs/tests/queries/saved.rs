//! The saved index: what it spares, what it holds, and that nothing done to it changes an answer.

use std::fs;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;
use transom_fs::{
    ExtractError, Extraction, Extractor, IndexStatus, MemoryEntry, MemoryStore, Verdict, Workspace,
    WorkspaceBuilder,
};

use crate::support::{Tree, ask, files_with, indexed, rounds};

/// A tree in `root`, beside its `cache`.
struct Cached(Tree);

impl Cached {
    fn new(files: &[(&str, &str)]) -> Self {
        let tree = Tree::new(&[]);
        files.iter().for_each(|(path, text)| tree.write(format!("root/{path}"), text));
        Self(tree)
    }

    /// Each file has a word of its own, and a block.
    fn with_words(files: usize) -> Self {
        let cached = Self::new(&[]);
        let filler = "the same line again\n".repeat(320);
        (0..files)
            .for_each(|n| cached.0.write(format!("root/{}", path_of(n)), format!("{filler}{}\n", word(n))));
        cached
    }

    fn builder(&self) -> WorkspaceBuilder {
        self.0.builder("root").index_cache(Some(self.0.join("cache")))
    }

    /// A workspace that only reads the saved index.
    fn reader(&self) -> Workspace {
        self.builder().open().unwrap()
    }

    fn save(&self) {
        self.reader().save_index(|_| {}).unwrap();
    }

    fn entries(&self) -> Vec<PathBuf> {
        fs::read_dir(self.0.join("cache")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    fn file(&self) -> PathBuf {
        let [file] = <[_; 1]>::try_from(self.entries()).unwrap();
        file
    }

    fn inode(&self) -> u64 {
        self.file().metadata().unwrap().ino()
    }

    fn holds(&self, text: &str) -> bool {
        fs::read(self.file()).unwrap().windows(text.len()).any(|window| window == text.as_bytes())
    }
}

fn word(n: usize) -> String {
    format!("w{:x}z", (n as u32 + 1).wrapping_mul(0x9e37_79b1))
}

fn path_of(n: usize) -> String {
    format!("d{}/f{n}", n % 7)
}

#[track_caller]
fn finds_words(workspace: &Workspace, numbers: impl IntoIterator<Item = usize>) {
    numbers.into_iter().for_each(|n| assert_eq!(files_with(workspace, &word(n)), json!([path_of(n)])));
}

pub(crate) fn eventually(what: &str, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(240), "never {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The files that are opened, and `/` for each time that the directory is listed, while `work` runs.
#[cfg(target_os = "linux")]
fn reads_in(dir: &std::path::Path, work: impl FnOnce()) -> Vec<String> {
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    let events = inotify::init(CreateFlags::NONBLOCK).unwrap();
    inotify::add_watch(&events, dir, WatchFlags::OPEN | WatchFlags::ACCESS).unwrap();
    work();
    let (mut buffer, mut reads) = ([std::mem::MaybeUninit::uninit(); 4096], Vec::new());
    let mut reader = inotify::Reader::new(&events, &mut buffer);
    while let Ok(event) = reader.next() {
        match event.file_name() {
            Some(name) if event.events() == ReadFlags::OPEN => reads.push(name.to_str().unwrap().into()),
            None if event.events().contains(ReadFlags::ACCESS) => reads.push("/".into()),
            _ => {}
        }
    }
    reads
}

#[cfg(target_os = "linux")]
#[test]
fn only_what_may_match_or_has_changed_is_read() {
    let cached = Cached::with_words(30);
    let reads = |workspace: &Workspace| reads_in(&cached.0.join("root/d0"), || finds_words(workspace, [7]));
    assert_eq!(reads(&cached.reader()), ["/", "f0", "f14", "f21", "f28", "f7"]);
    cached.save();
    assert_eq!(reads(&cached.reader()), ["f7"]);
    assert_eq!(reads(&indexed(cached.0.builder("root").portable(true))), ["f7"]);
    assert!(
        reads_in(&cached.0.join("root/d0"), || drop(indexed(cached.builder().portable(true)))).is_empty()
    );
    cached.0.write("root/d0/f14", "other");
    assert_eq!(reads(&cached.reader()), ["f14", "f7"]);
    cached.0.write("root/d0/new", "");
    assert_eq!(reads(&cached.reader()), ["/", "f14", "f7", "new"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let cached = Cached::new(&[("a", "plum")]);
    let (file, time) = (cached.0.join("root/a"), std::time::UNIX_EPOCH + Duration::from_secs(1000));
    for text in ["kiwi", "lime", "pear"] {
        // The index is saved within a tick of the clock of one write, and the next write follows at once.
        drop(indexed(cached.builder()));
        fs::write(&file, text).unwrap();
        fs::File::open(&file).unwrap().set_modified(time).unwrap();
        assert_eq!(files_with(&cached.reader(), text), json!(["a"]));
        cached.save();
        fs::write(&file, "plum").unwrap();
        fs::File::open(&file).unwrap().set_modified(time).unwrap();
        assert_eq!(files_with(&cached.reader(), "plum"), json!(["a"]));
    }
}

#[test]
fn it_is_private_and_holds_no_text_and_no_hidden_name() {
    let cached = Cached::new(&[("a-visible-name", "a sentence of its own\n"), ("a-hidden-name", "kiwi")]);
    let store = MemoryStore::new();
    store.update([("a-name-in-memory", Some(MemoryEntry::file("kiwi")))]).unwrap();
    let builder = || cached.builder().mount("m", &store);
    builder().hide(["a-hidden-name"]).open().unwrap().save_index(|_| {}).unwrap();
    assert!(cached.holds("a-visible-name"));
    assert!(!["sentence", "a-hidden-name", "a-name-in-memory"].iter().any(|text| cached.holds(text)));
    let mode = |path: PathBuf| path.metadata().unwrap().mode() & 0o777;
    assert_eq!([mode(cached.0.join("cache")), mode(cached.file())], [0o700, 0o600]);
    for looser in [builder().open().unwrap(), indexed(builder())] {
        assert_eq!(files_with(&looser, "kiwi"), json!(["a-hidden-name", "m/a-name-in-memory"]));
    }

    fs::set_permissions(cached.0.join("cache"), fs::Permissions::from_mode(0o777)).unwrap();
    let error = cached.reader().save_index(|_| {}).unwrap_err().to_string();
    assert!(error.contains("other users can write to it"), "{error}");
}

#[test]
fn a_stricter_policy_counts_nothing_of_what_a_looser_one_saved() {
    let cached = Cached::with_words(600);
    let strict = |builder: WorkspaceBuilder| indexed(builder.hide(["/d[1-6]"])).index_coverage();
    cached.save();
    assert_eq!(strict(cached.builder()), strict(cached.0.builder("root")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_hidden_neighbours_text_does_not_decide_what_is_read() {
    let cached = Cached::new(&[
        ("d/open", "plum"),
        ("d/secret", "kiwi"),
        ("e/open", "plum"),
        ("f/a", "kiwi"),
        ("f/open", "plum"),
    ]);
    cached.save();
    cached.0.rename("root/f/a", "root/secret");
    let strict = cached.builder().hide(["secret"]).open().unwrap();
    for dir in ["root/d", "root/e", "root/f"] {
        let reads = |word| reads_in(&cached.0.join(dir), || assert_eq!(files_with(&strict, word), json!([])));
        assert_eq!(reads("kiwi"), reads("lime"));
    }
}

/// Its identity is also the text that it gives for any file.
struct Says(&'static str, Arc<AtomicUsize>);

impl Extractor for Says {
    fn identity(&self) -> &str {
        self.0
    }

    fn extract(&self, mut file: Box<dyn Extraction>) -> Result<(), ExtractError> {
        self.1.fetch_add(1, SeqCst);
        Ok(file.write(self.0.as_bytes())?)
    }
}

#[test]
fn a_documents_signatures_hold_only_for_its_extractor_and_its_path() {
    let (cached, runs) =
        (Cached::new(&[("docs/a", "plum"), ("plain/b", "plum")]), Arc::<AtomicUsize>::default());
    let with =
        |text| cached.builder().extractor(["docs/*"], Arc::new(Says(text, runs.clone()))).open().unwrap();
    with("kiwi").save_index(|_| {}).unwrap();
    assert_eq!((files_with(&with("kiwi"), "plum"), runs.load(SeqCst)), (json!(["plain/b"]), 1));
    assert_eq!(files_with(&with("lime"), "lime"), json!(["docs/a"]));
    assert_eq!(files_with(&cached.reader(), "plum"), json!(["docs/a", "plain/b"]));
    cached.0.rename("root/docs", "root/old");
    cached.0.rename("root/plain", "root/docs");
    assert_eq!(
        ["kiwi", "plum"].map(|word| files_with(&with("kiwi"), word)),
        [json!(["docs/b"]), json!(["old/a"])]
    );
}

/// It is too slow at first, as on a busy machine.
struct SlowOnce(AtomicUsize);

impl Extractor for SlowOnce {
    fn identity(&self) -> &str {
        "slow once"
    }

    fn extract(&self, mut file: Box<dyn Extraction>) -> Result<(), ExtractError> {
        if self.0.fetch_add(1, SeqCst) == 0 { Err(ExtractError::TooSlow) } else { Ok(file.write(b"kiwi")?) }
    }
}

#[test]
fn a_document_that_was_too_slow_is_tried_again_by_the_next_process() {
    let (cached, extractor) = (Cached::new(&[("a.doc", "plum")]), Arc::new(SlowOnce(0.into())));
    let open = || cached.builder().extractor(["*.doc"], extractor.clone()).open().unwrap();
    open().save_index(|_| {}).unwrap();
    assert_eq!(extractor.0.load(SeqCst), 1);
    assert_eq!(files_with(&open(), "kiwi"), json!(["a.doc"]));
}

#[test]
fn a_key_that_its_writer_was_allowed_stays_denied_to_others() {
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", "kiwi".repeat(16));
    let cached = Cached::new(&[("d/notes", &key)]);
    let allowed = cached.builder().allow(["notes"]).open().unwrap();
    allowed.save_index(|_| {}).unwrap();
    assert_eq!(files_with(&allowed, "kiwi"), json!(["d/notes"]));
    for strict in [cached.reader(), indexed(cached.builder())] {
        assert_eq!(ask(&strict, &json!({ "op": "read", "path": "d/notes" }))["error"], "access-denied");
        let grep = |word| ask(&strict, &json!({ "op": "grep", "pattern": word }));
        assert_eq!(grep("kiwi"), grep("lime"));
    }
}

#[test]
fn swapped_files_directories_and_roots_are_seen() {
    let cached = Cached::new(&[("d/e/a", "kiwi"), ("d/e/b", "lime"), ("d/f/a", "plum")]);
    cached.0.write("other/d/e/a", "pear");
    let swaps = [
        ("root/d/e/a", "root/d/e/b", "kiwi", "d/e/b"),
        ("root/d/e", "root/d/f", "plum", "d/e/a"),
        ("root", "other", "pear", "d/e/a"),
    ];
    for (one, other, word, path) in swaps {
        cached.save();
        [(one, "aside"), (other, one), ("aside", other)]
            .iter()
            .for_each(|(from, to)| cached.0.rename(from, to));
        for workspace in [cached.reader(), indexed(cached.builder())] {
            assert_eq!(files_with(&workspace, word), json!([path]));
        }
    }
}

#[test]
fn files_without_change_times_are_no_reason_to_save() {
    let (cached, store) = (Cached::with_words(60), MemoryStore::new());
    store.update([("a", Some(MemoryEntry::file("kiwi")))]).unwrap();
    cached.save();
    let (before, _held) = (cached.inode(), fs::File::open(cached.file()).unwrap());
    let server = indexed(cached.builder().mount("m", &store));
    assert_eq!((server.index_coverage().indexed, cached.inode()), (61, before));
}

/// A rule with a comma means one name if a file has it, and else the names on both sides too.
#[test]
fn rules_that_are_read_otherwise_judge_anew() {
    let cached = Cached::new(&[("d/aa", "plum"), ("aa,bb", "")]);
    let open = || cached.builder().deny(["aa,bb", "cc,dd"]).open().unwrap();
    open().save_index(|_| {}).unwrap();
    cached.0.rename("root/aa,bb", "root/cc,dd");
    let answer = ask(&open(), &json!({ "op": "grep", "pattern": "kiwis" }));
    assert_eq!(answer["skipped"], json!([{ "reason": "denied", "count": 2, "paths": ["cc,dd", "d/aa"] }]));
}

#[test]
fn a_file_that_cannot_match_is_reported_once_any_rule_covers_it() {
    type Change = fn(&Tree, WorkspaceBuilder) -> WorkspaceBuilder;
    let in_files = [
        ("transom.toml", "deny = ['f']"),
        ("root/transom.toml", "deny = ['f']"),
        ("root/d/.cursorignore", "f"),
        ("root/.gitignore", "f"),
        ("root/.git/info/exclude", "f"),
        ("operator.toml", "ignore = ['f']"),
    ];
    let in_settings: [Change; 3] = [
        |_, builder| builder.deny(["f"]),
        |_, builder| {
            builder
                .fs_access(|path: &str, _| if path == "d/e/f" { Verdict::deny("no") } else { Verdict::Allow })
        },
        |tree, builder| builder.config(tree.join("operator.toml")),
    ];
    let cached = Cached::new(&[("d/e/f", "plum"), (".git/HEAD", "")]);
    let is_reported = |builder: WorkspaceBuilder| {
        let answer = ask(&builder.open().unwrap(), &json!({ "op": "grep", "pattern": "kiwis" }));
        answer["skipped"].to_string().contains("d/e/f")
    };
    cached.0.write("operator.toml", "deny = ['f']");
    cached.save();
    assert!(!is_reported(cached.builder()));
    assert!(in_settings.iter().all(|change| is_reported(change(&cached.0, cached.builder()))));
    let configured = || in_settings[2](&cached.0, cached.builder());
    cached.0.write("operator.toml", "# none");
    configured().open().unwrap().save_index(|_| {}).unwrap();
    for (file, text) in in_files {
        cached.0.write(file, text);
        assert!(is_reported(configured()), "{file}");
        fs::remove_file(cached.0.join(file)).unwrap();
    }
}

#[test]
fn a_cache_in_the_workspace_is_invisible() {
    let tree = Tree::new(&[("a", "transom")]);
    let builder = |cache| tree.builder("").index_cache(Some(tree.join(cache)));
    let server = indexed(builder("cache"));
    server.save_index(|_| {}).unwrap();
    assert_eq!(fs::read_dir(tree.join("cache")).unwrap().count(), 1);
    for workspace in [server, builder("cache").open().unwrap()] {
        let all = ask(&workspace, &json!({ "op": "glob", "pattern": "**", "kind": "any", "ignored": true }));
        assert_eq!(all["filenames"], json!(["a"]));
    }
    let error = builder("").open().unwrap().save_index(|_| {}).unwrap_err().to_string();
    assert!(error.contains("a cache that is not that directory"), "{error}");
}

#[test]
fn no_damage_loses_a_match() {
    let cached = Cached::with_words(20);
    cached.save();
    let (file, whole) = (cached.file(), fs::read(cached.file()).unwrap());
    for seed in rounds(150) {
        let (mut random, mut bytes) = (Rng::with_seed(seed), whole.clone());
        // The header, the table and the records lie in the first few kilobytes.
        let end = [48, 3000, bytes.len()][seed as usize % 3];
        let at = random.usize(..end);
        match random.u8(..4) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => bytes[at..].fill(0),
            2 => bytes[at..].iter_mut().for_each(|byte| *byte &= byte.wrapping_sub(1)),
            _ => bytes.truncate(at),
        }
        fs::write(&file, &whole).unwrap();
        let opened_before = cached.reader();
        finds_words(&opened_before, [0]);
        fs::write(&file, &bytes).unwrap();
        [opened_before, cached.reader()].iter().for_each(|reader| finds_words(reader, [random.usize(..20)]));
    }
}

#[test]
fn a_server_replaces_a_damaged_index_and_keeps_a_whole_one() {
    let cached = Cached::with_words(20);
    cached.save();
    let size = cached.file().metadata().unwrap().len();
    // The version, a record and the last row.
    for at in [14, 1000, size - 8] {
        let file = fs::OpenOptions::new().write(true).open(cached.file()).unwrap();
        let before = cached.inode();
        finds_words(&indexed(cached.builder()), 0..20);
        assert_eq!(cached.inode(), before);
        file.write_all_at(b"\xee\xee", at).unwrap();
        finds_words(&indexed(cached.builder()), 0..20);
        assert_ne!(cached.inode(), before);
    }
}

/// With this little memory, the signatures are read from the file.
fn short_of_memory(cached: &Cached) -> Workspace {
    std::thread::sleep(Duration::from_millis(60));
    indexed(cached.builder().index_bytes(2 << 20))
}

#[test]
fn a_server_gives_up_its_own_copy_and_outlives_the_files_truncation() {
    let cached = Cached::with_words(400);
    let server = short_of_memory(&cached);
    let (coverage, file) = (server.index_coverage(), fs::File::options().write(true).open(cached.file()));
    assert!(coverage.indexed == 400 && coverage.bytes < 400 << 10, "{coverage:?}");
    finds_words(&server, (0..400).step_by(13));
    let (before, file) = (cached.inode(), file.unwrap());
    file.set_len(5000).unwrap();
    eventually("rebuilt", || {
        finds_words(&server, [0, 399]);
        cached.entries().iter().any(|entry| {
            entry.extension().unwrap() == "transom-index" && entry.metadata().unwrap().ino() != before
        })
    });
    finds_words(&server, (0..400).step_by(13));
}

#[test]
fn a_server_saves_again_after_enough_change() {
    let cached = Cached::with_words(400);
    let server = short_of_memory(&cached);
    let (file, _held) = (cached.file(), fs::File::open(cached.file()).unwrap());
    let before = cached.inode();
    (0..400).step_by(9).for_each(|n| cached.0.write(format!("root/{}", path_of(n)), word(n)));
    eventually("saved", || file.metadata().unwrap().ino() != before);
    [server, cached.reader()].iter().for_each(|workspace| finds_words(workspace, (0..400).step_by(6)));
}

#[test]
fn an_index_larger_than_its_memory_is_saved_in_steps() {
    let cached = Cached::with_words(400);
    let saved = cached.builder().index_bytes(600 << 10).open().unwrap().save_index(|_| {}).unwrap();
    assert_eq!(saved.coverage.indexed, 400);
    finds_words(&cached.reader(), (0..400).step_by(13));
}

#[test]
fn writers_share_a_cache_and_clear_up_after_a_killed_one() {
    let cached = Cached::with_words(20);
    cached.save();
    cached.0.write("cache/.tmpleft.transom-partial", "half an index");
    std::thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(|| (0..3).for_each(|_| cached.save())));
        (0..20).for_each(|n| finds_words(&cached.reader(), [n]));
    });
    assert_eq!(cached.file().extension().unwrap(), "transom-index");
}

#[test]
fn the_cache_bounds_its_indexes() {
    let cached = Cached::with_words(7);
    let save = |root: &str, bytes| {
        let builder = cached.builder().root(cached.0.join(root)).index_cache_size(bytes);
        builder.open().unwrap().save_index(|_| {})
    };
    (0..7).for_each(|n| _ = save(&format!("root/d{n}"), 800 << 10).unwrap());
    assert_eq!(cached.entries().len(), 3);
    let error = save("root", 1000).unwrap_err().to_string();
    assert!(error.contains("`cache_size` is 1000"), "{error}");
}

#[test]
fn an_index_starts_on_demand_only_after_scans_of_a_large_tree() {
    let tree = Tree::new(&[("small/a", "kiwi")]);
    (0..1100).for_each(|n| tree.write(format!("large/{n}"), ""));
    let workspace = tree.builder("").index_on_demand(true).open().unwrap();
    let grep = |path| ask(&workspace, &json!({ "op": "grep", "pattern": "kiwi", "path": path }));
    (0..10).for_each(|_| _ = grep("small"));
    (0..3).for_each(|_| _ = grep("."));
    assert_eq!(workspace.index_status(), IndexStatus::Off);
    assert_eq!(grep(".")["filenames"], json!(["small/a"]));
    assert_ne!(workspace.index_status(), IndexStatus::Off);
}
