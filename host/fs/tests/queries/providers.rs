//! What a provider is asked, and what comes of its failures, its delays and its names.

use std::collections::BTreeMap;
use std::sync::{Arc, Barrier, Mutex, RwLock};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use transom_fs::{
    Cancel, MemoryBudget, Provider, ProviderEntry, ProviderError, ProviderStore, View, Workspace,
    WorkspaceBuilder,
};

use crate::memory::{apply, assert_same_as_disk, random_changes};
use crate::support::{ask, files_with, indexed, rounds};

type AfterCall = Arc<dyn Fn(&str) -> Result<(), ProviderError> + Send + Sync>;

/// Files by path. It notes each call, as `list DIR` or `read PATH`.
#[derive(Clone, Default)]
struct Files {
    files: Arc<Mutex<BTreeMap<String, String>>>,
    calls: Arc<Mutex<Vec<String>>>,
    after_call: Arc<Mutex<Option<AfterCall>>>,
}

impl Files {
    fn new(files: &[(&str, &str)]) -> Self {
        let this = Self::default();
        files.iter().for_each(|(path, text)| this.write(path, text));
        this
    }

    fn write(&self, path: &str, text: &str) {
        self.files.lock().unwrap().insert(path.into(), text.into());
    }

    /// Runs `then` once a call has its answer, and before it returns.
    fn after_call(&self, then: impl Fn(&str) -> Result<(), ProviderError> + Send + Sync + 'static) {
        *self.after_call.lock().unwrap() = Some(Arc::new(then));
    }

    fn note<T>(&self, call: String, answer: T) -> Result<T, ProviderError> {
        self.calls.lock().unwrap().push(call.clone());
        let then = self.after_call.lock().unwrap().clone();
        then.map_or(Ok(()), |then| then(&call)).map(|()| answer)
    }

    fn take_calls(&self) -> Vec<String> {
        let mut calls = std::mem::take(&mut *self.calls.lock().unwrap());
        calls.sort();
        calls
    }

    fn open(&self, index: bool) -> (ProviderStore, Workspace) {
        let store = ProviderStore::new(self.clone());
        let workspace = mounting(&store).index(index).open().unwrap();
        workspace.wait_for_index();
        (store, workspace)
    }
}

impl Provider for Files {
    /// It lists a directory once for each file under it.
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        let prefix = if dir.is_empty() { String::new() } else { format!("{dir}/") };
        let entry = |rest: &str| {
            rest.split_once('/').map_or(ProviderEntry::file(rest), |(dir, _)| ProviderEntry::dir(dir))
        };
        let entries = self
            .files
            .lock()
            .unwrap()
            .keys()
            .filter_map(|path| path.strip_prefix(&prefix))
            .map(entry)
            .collect();
        self.note(format!("list {dir}"), entries)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        let text = self.files.lock().unwrap().get(path).cloned();
        Ok(self.note(format!("read {path}"), text)?.ok_or("no such row")?.into())
    }
}

fn mounting(store: &ProviderStore) -> WorkspaceBuilder {
    WorkspaceBuilder::default().mount("m", store)
}

fn grep(view: &View, pattern: &str) -> Value {
    ask(view, &json!({ "op": "grep", "pattern": pattern, "limit": 0 }))
}

fn read(view: &View, path: &str) -> Value {
    ask(view, &json!({ "op": "read", "path": path }))
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn random_changes_give_the_answers_of_a_directory() {
    for seed in rounds(4) {
        let (files, mut rng) = (Files::default(), fastrand::Rng::with_seed(seed));
        let (store, scanned) = files.open(false);
        let workspaces = [indexed(mounting(&store)), scanned];
        for round in 0..40 {
            let changes = random_changes(&mut rng);
            apply(&mut files.files.lock().unwrap(), &changes);
            store.changed(changes.keys()).unwrap();
            let now = files.files.lock().unwrap().clone();
            assert_same_as_disk(&workspaces, &now);
            if round % 20 == 10 {
                // The indexer reads what was fetched once the tree has been still for a while.
                std::thread::sleep(Duration::from_millis(400));
            }
        }
    }
}

#[test]
fn it_is_asked_only_about_what_a_view_allows_and_only_once() {
    let paths = ["al/a.md", "al/.env", "al/hidden/x", "al/denied.csv", "al/hooked/x", "bob/b.md"];
    let files = Files::new(&paths.map(|path| (path, "word")));
    let workspace = indexed(mounting(&ProviderStore::new(files.clone())).hide(["hidden"]).deny(["*.csv"]));
    assert_eq!(files.take_calls(), [""; 0]);
    let tenant = workspace.with_root("m/al").unwrap();
    let tenant = tenant.narrow(tenant.rules(&["hooked"], &[]).unwrap());
    for _ in 0..2 {
        assert_eq!(files_with(&tenant, "word"), json!(["a.md"]));
        assert!(ask(&tenant, &json!({ "op": "ls", "depth": 3, "dotfiles": true }))["listings"].is_array());
        let errors =
            ["hidden/x", "hooked/x", ".env", "denied.csv"].map(|path| read(&tenant, path)["error"].clone());
        assert_eq!(errors, ["not-found", "not-found", "access-denied", "access-denied"]);
        wait_until(|| workspace.index_coverage().indexed == workspace.index_coverage().files);
    }
    assert_eq!(files.take_calls(), ["list ", "list al", "read al/a.md"]);
}

#[test]
fn answers_hold_until_they_are_named() {
    for index in [false, true] {
        let files = Files::new(&[("faq/x.md", "old"), ("faq/y.md", "old"), ("other/z.md", "old")]);
        let (store, workspace) = files.open(index);
        assert_eq!(files_with(&workspace, "old").as_array().unwrap().len(), 3);
        files.take_calls();
        ["faq/x.md", "other/z.md"].iter().for_each(|path| files.write(path, "new"));
        assert_eq!((files_with(&workspace, "new"), files.take_calls().len()), (json!([]), 0));
        store.changed(["faq/x.md"]).unwrap();
        assert_eq!(files_with(&workspace, "new"), json!(["m/faq/x.md"]));
        assert_eq!(files.take_calls(), ["list faq", "read faq/x.md"]);
        store.changed([""]).unwrap();
        assert_eq!(files_with(&workspace, "new"), json!(["m/faq/x.md", "m/other/z.md"]));
        assert!(store.changed(["../x"]).unwrap_err().to_string().contains("`..`"));
    }
}

#[test]
fn an_answer_from_before_a_change_is_not_kept() {
    let files = Files::new(&[("a", "old")]);
    let (store, workspace) = files.open(false);
    let writer = files.clone();
    files.after_call(move |call| {
        if call == "read a" {
            writer.after_call(|_| Ok(()));
            writer.write("a", "new");
            store.changed(["a"])?;
        }
        Ok(())
    });
    assert_eq!([0, 1].map(|_| read(&workspace, "m/a")["text"].clone()), ["old", "new"]);
}

#[test]
fn a_failure_is_reported_without_its_text_and_is_not_remembered() {
    let failing = [
        ("list d", "m/d"),
        ("read d/a", "m/d/a"),
        ("read d/.ignore", "m/d"),
        ("read d/transom.toml", "m/d"),
        ("list ", "m"),
    ];
    for ((failing, skipped), (index, panics)) in
        failing.into_iter().flat_map(|f| [(f, (false, true)), (f, (true, false))])
    {
        let files = Files::new(&[
            ("d/a", "word"),
            ("d/.ignore", "b"),
            ("d/b", "word"),
            ("d/transom.toml", "hide = []"),
        ]);
        files.after_call(move |call| {
            assert!(!(panics && call == failing), "password");
            if call == failing { Err("password".into()) } else { Ok(()) }
        });
        let (_, workspace) = files.open(index);
        let (answer, named) = (grep(&workspace, "word"), read(&workspace, "m/d/a"));
        let skips = answer["skipped"].as_array().unwrap();
        let unreadable = skips.iter().find(|skip| skip["reason"] == "unreadable");
        assert_eq!(unreadable.map(|skip| &skip["paths"]), Some(&json!([skipped])), "{failing}: {answer}");
        // A named path needs no ignore file.
        assert!(
            failing == "read d/.ignore" || named["message"].as_str().unwrap().contains("its provider failed")
        );
        assert!(!format!("{answer}{named}").contains("password"));
        files.after_call(|_| Ok(()));
        let answer = grep(&workspace, "word");
        assert_eq!(answer["filenames"], json!(["m/d/a"]), "{failing}, {index}: {answer}");
    }
}

#[test]
fn a_call_that_hangs_ends_at_the_deadline_and_is_made_again() {
    for (hanging, index) in [("list d", false), ("read d/a", false), ("list ", true), ("read d/a", true)] {
        let (files, gate) = (Files::new(&[("d/a", "word")]), Arc::new(RwLock::new(())));
        let (closed, waited_on) = (gate.write().unwrap(), gate.clone());
        files.after_call(move |call| {
            drop((call == hanging).then(|| waited_on.read()));
            Ok(())
        });
        let (_, workspace) = files.open(index);
        wait_until(|| {
            let hurried = workspace.with_cancel(Cancel::new().with_timeout(Duration::from_millis(100)));
            assert_eq!(grep(&hurried, "word")["error"], "timed-out");
            files.take_calls().contains(&hanging.into())
        });
        files.after_call(|_| Ok(()));
        assert_eq!(files_with(&workspace, "word"), json!(["m/d/a"]));
        drop(closed);
    }
}

#[test]
fn more_calls_run_at_once_than_there_are_cores() {
    for (method, request) in [
        ("read ", json!({ "op": "grep", "pattern": "word" })),
        ("list d", json!({ "op": "grep", "pattern": "word" })),
        ("list d", json!({ "op": "glob", "pattern": "**" })),
        ("read ", json!({ "op": "ls", "depth": 3 })),
    ] {
        let (files, together) = (Files::new(&[("a/first", "")]), Barrier::new(24));
        (0..24).for_each(|number| files.write(&format!("d{number}/x"), "word"));
        files.after_call(move |call| {
            if call.starts_with(method) && !call.ends_with("first") {
                together.wait();
            }
            Ok(())
        });
        let view = files.open(false).1.with_cancel(Cancel::new().with_timeout(Duration::from_secs(30)));
        assert!(ask(&view, &request).to_string().contains("m/d23/x"), "{method}: {request}");
    }
}

/// Lists these entries in every directory.
struct Always(Vec<ProviderEntry>);

impl Provider for Always {
    fn list(&self, _: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        Ok(self.0.clone())
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        Ok(format!("word {path}").into())
    }
}

#[test]
fn names_are_not_trusted() {
    let bad = ["", ".", "..", "../secret", "secret/x", "/secret", "secret\0", &"secret".repeat(999)];
    let entries = bad.iter().flat_map(|&name| [ProviderEntry::file(name), ProviderEntry::dir(name)]);
    let store = ProviderStore::new(Always(entries.chain(["ok", "ok"].map(ProviderEntry::file)).collect()));
    for workspace in [mounting(&store).open().unwrap(), indexed(mounting(&store))] {
        let answer = grep(&workspace, "word");
        assert_eq!(answer["filenames"], json!(["m/ok"]));
        assert_eq!(
            (&answer["skipped"][0]["reason"], &answer["skipped"][0]["count"]),
            (&json!("bad-name"), &json!(16))
        );
        assert!(!answer.to_string().contains("secret"), "{answer}");
    }
}

#[test]
fn endless_depth_is_a_skip_and_endless_breadth_stays_in_the_budget() {
    let deep = indexed(mounting(&ProviderStore::new(Always(vec![ProviderEntry::dir("d")]))));
    for _ in 0..2 {
        assert_eq!(grep(&deep, "word")["skipped"][0]["reason"], "too-large");
    }
    let budget = MemoryBudget::new(16 << 20);
    let store = ProviderStore::with_budget(Always(["a", "b"].map(ProviderEntry::dir).into()), &budget);
    let view =
        mounting(&store).open().unwrap().with_cancel(Cancel::new().with_timeout(Duration::from_secs(1)));
    assert_eq!(grep(&view, "word")["error"], "timed-out");
    assert!((1..=2 << 20).contains(&budget.used()));
}

#[test]
fn what_the_index_learnt_outlasts_the_content() {
    let (files, budget) = (Files::new(&[("d/.ignore", "none")]), MemoryBudget::new(16 << 20));
    (0..500).for_each(|number| files.write(&format!("d/{number}"), &"word\n".repeat(1400)));
    let store = ProviderStore::with_budget(files.clone(), &budget);
    let workspace = indexed(mounting(&store));
    wait_until(|| {
        assert_eq!(files_with(&workspace, "absent"), json!([]));
        std::thread::sleep(Duration::from_millis(400));
        assert!(budget.used() <= 2 << 20);
        files.take_calls().is_empty()
    });
    files.write("d/new", "absent");
    store.changed(["d/new"]).unwrap();
    assert_eq!(files_with(&workspace, "absent"), json!(["m/d/new"]));
    assert_eq!(files.take_calls(), ["list d", "read d/new"]);
    assert_eq!(files_with(&workspace, "word").as_array().unwrap().len(), 500);
    drop((workspace, store));
    wait_until(|| budget.used() == 0);
}

#[test]
fn a_marker_file_is_not_read() {
    let files = Files::new(&[(".git", "gitdir: x"), ("d/CACHEDIR.TAG", ""), ("a", "kiwi")]);
    assert_eq!(files_with(&files.open(false).1, "kiwi"), json!(["m/a"]));
    let reads: Vec<_> = files.take_calls().into_iter().filter(|call| call.starts_with("read")).collect();
    assert_eq!(reads, ["read a"]);
}

#[test]
fn a_symlink_that_cannot_be_read_is_an_error() {
    struct FailingLink;

    impl Provider for FailingLink {
        fn list(&self, _: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
            Ok(vec![ProviderEntry::symlink("link")])
        }

        fn read(&self, _: &str) -> Result<Vec<u8>, ProviderError> {
            Err("the database is down".into())
        }
    }

    let workspace = mounting(&ProviderStore::new(FailingLink)).open().unwrap();
    for request in [json!({ "op": "read", "path": "m/link" }), json!({ "op": "glob", "pattern": "m/link/*" })]
    {
        let answer = ask(&workspace, &request);
        assert!(answer["message"].as_str().is_some_and(|text| text.contains("cannot be read")), "{answer}");
    }
}
