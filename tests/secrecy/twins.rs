//! A tree and its twin give the same answers, by every route and from every kind of store.

use std::fmt::Debug;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};
use transom::{Cancel, Kind, Request, Verdict, Workspace};
use transom_tests::{Host, StoreKind, Tree, comparable, project_dir, rounds};

use crate::requests::{commands, queries};
use crate::scenario::{Scenario, Side};
use crate::{Mode, ask_directly, ask_through_imports, ask_through_preview1, ask_through_wasi};

const QUERIES_PER_TREE: usize = 50;

/// Each route has its own `seeds`, so that together they cover more trees.
fn check<Q: Debug>(
    (first_seed, trees): (u64, u64),
    store: Option<StoreKind>,
    with_hooks: bool,
    questions: impl Fn(&mut Rng, &[&str], &Side<'_>) -> Vec<Q>,
    ask: impl Fn(&Side<'_>, Mode, &[Q]) -> Vec<Value>,
) {
    let (mut asked, mut secrets, mut failures) = (0, 0, 0);
    for seed in first_seed..first_seed + rounds(trees) {
        let (rng, mode) = (&mut Rng::with_seed(seed), Mode::of(seed));
        let has_hook = with_hooks && rng.u8(..4) > 0;
        let scenario = Scenario::new(seed, rng, has_hook);
        let [real, twin] = scenario.sides(store);
        let paths = twin.paths();
        let questions = questions(rng, &paths.iter().map(String::as_str).collect::<Vec<_>>(), &twin);
        let answers = ask(&real, mode, &questions).into_iter().zip(ask(&twin, mode, &questions));
        for (question, (real, twin)) in questions.iter().zip(answers) {
            assert!(real == twin, "{mode:?} {question:?}\nreal {real}\ntwin {twin}\n{scenario:?}");
            asked += 1;
            failures +=
                usize::from(real[0] == false || real.as_str().is_some_and(|text| text.contains("Not")));
        }
        secrets += scenario.secrets();
    }
    println!("{asked} twin queries, {failures} of them refused, over {secrets} secret entries");
    assert!(secrets as u64 > trees && (asked / 10..asked * 3 / 4).contains(&failures));
}

fn some_queries(rng: &mut Rng, known: &[&str], twin: &Side<'_>) -> Vec<Value> {
    queries(rng, known, &twin.view(Mode::of(0)), QUERIES_PER_TREE)
}

fn some_commands(rng: &mut Rng, known: &[&str], _: &Side<'_>) -> Vec<String> {
    commands(rng, known, QUERIES_PER_TREE)
}

/// Each path of the tree and some near misses, with an offset. A file that can be read is asked for at several.
fn some_offsets(rng: &mut Rng, known: &[&str], twin: &Side<'_>) -> Vec<(String, u64)> {
    let (lines, tenant) = (commands(rng, known, QUERIES_PER_TREE / 4), twin.tenant());
    let paths = lines.iter().filter_map(|line| Some(line.split_once(' ')?.1)).chain(known.iter().copied());
    let offsets = |path: &str| tenant.read_bytes(path, 0, None, &Cancel::new()).map_or(0..1, |_| 0..8);
    paths.flat_map(|path| offsets(path).map(move |offset| (path.into(), offset))).collect()
}

fn directly(side: &Side<'_>, mode: Mode, requests: &[Value]) -> Vec<Value> {
    let view = side.view(mode);
    requests.iter().map(|request| ask_directly(&view, request)).collect()
}

fn through_wasi(side: &Side<'_>, mode: Mode, lines: &[String]) -> Vec<Value> {
    ask_through_wasi(&side.view(mode), lines)
}

#[test]
fn agree_directly() {
    check((0, 80), None, true, some_queries, directly);
}

#[test]
fn agree_through_the_imports() {
    check((1 << 20, 40), None, true, some_queries, |side, mode, requests| {
        ask_through_imports(&side.view(mode), requests)
    });
}

#[test]
fn agree_through_wasi() {
    check((2 << 20, 40), None, true, some_commands, through_wasi);
}

#[test]
fn agree_by_host_paths() {
    check((40 << 20, 16), None, true, some_commands, |side, mode, lines| {
        // A C library passes an absolute path without its first slash.
        let root = &side.tree.path().to_str().unwrap()[1..];
        let by_host_path = |line: &String| match line.split_once(' ') {
            Some((name @ ("read" | "list" | "raw-stat" | "raw-lstat"), path)) => {
                format!("{name} {root}/{path}")
            }
            _ => line.clone(),
        };
        ask_through_wasi(
            &side.view(mode).with_host_paths([]),
            &Vec::from_iter(lines.iter().map(by_host_path)),
        )
    });
}

#[test]
fn agree_through_preview1() {
    check((9 << 20, 40), None, true, some_commands, |side, mode, lines| {
        ask_through_preview1(&side.view(mode), lines)
    });
}

#[test]
fn agree_through_call() {
    check((3 << 20, 40), None, false, some_queries, |side, mode, requests| {
        let mut host = Host::call(side.tree.path(), &[side.flags(), mode.flags().collect()].concat());
        requests.iter().map(|request| comparable(host.ask(request))).collect()
    });
}

#[test]
#[ignore = "it needs the npm package built, so .ci/parts/node-package.sh runs it"]
fn agree_through_node() {
    check((31 << 20, 12), None, false, some_queries, |side, _, requests| {
        let mut host = Host::through_node(side.tree.path(), &side.flags());
        requests.iter().map(|request| comparable(host.ask(request))).collect()
    });
}

#[test]
fn agree_in_a_tenants_bytes() {
    check((32 << 20, 40), None, true, some_offsets, |side, _, offsets| {
        let tenant = side.tenant();
        let read =
            |(path, offset): &(String, u64)| match tenant.read_bytes(path, *offset, None, &Cancel::new()) {
                Ok(bytes) => json!([true, bytes]),
                Err(failure) => json!([false, failure.message(), failure.kind(), failure.facts()]),
            };
        offsets.iter().map(read).collect()
    });
}

#[test]
#[ignore = "it needs the Python package built, so .ci/parts/python-package.sh runs it"]
fn agree_in_pages_and_bytes_through_python() {
    check((33 << 20, 12), None, false, some_offsets, |side, _, offsets| {
        let mut python = Command::new("python3");
        python.arg(project_dir().join("host/python/tests/call.py")).arg("--root").arg(side.tree.path());
        let mut host = Host::spawn(python.args(side.flags()));
        let ask = |(path, offset): &(String, u64)| {
            let page =
                host.ask(&json!({ "op": "read_page", "path": path, "line": offset / 4 + 1, "limit": 1 }));
            json!([page[0], page, host.ask(&json!({ "op": "read_bytes", "path": path, "offset": offset }))])
        };
        offsets.iter().map(ask).collect()
    });
}

#[test]
fn agree_in_the_text_for_a_model() {
    check((20 << 20, 40), None, true, some_queries, |side, mode, requests| {
        let view = side.view(mode);
        let ask = |request: &Value| {
            let mut fields = request.as_object().unwrap().clone();
            let op = fields.remove("op").unwrap();
            let request = Request::from_json(op.as_str().unwrap(), fields);
            match request.and_then(|request| view.answer_for_model(request, 1 << 10)) {
                Ok(answer) => json!([true, answer.text]),
                Err(error) => json!([false, error.to_string()]),
            }
        };
        // A total is left out if the machine was too busy to count it, so the fullest of a few answers is compared.
        let fullest = |request| (0..3).map(|_| ask(request)).max_by_key(|answer| answer.to_string().len());
        requests.iter().filter_map(fullest).collect()
    });
}

fn check_store(first_seed: u64, store: StoreKind) {
    check((first_seed, 32), Some(store), true, some_queries, directly);
    check((first_seed + (1 << 19), 16), Some(store), true, some_commands, through_wasi);
}

#[test]
fn agree_over_a_mounted_directory() {
    check_store(10 << 20, StoreKind::Directory);
}

#[test]
fn agree_over_memory() {
    check_store(11 << 20, StoreKind::Memory);
}

#[test]
fn agree_over_a_provider() {
    check_store(12 << 20, StoreKind::Provider);
}

#[test]
fn agree_over_a_revision() {
    check_store(13 << 20, StoreKind::Revision);
}

/// Each index is saved by a process that hides and denies nothing.
#[test]
fn agree_from_an_index_saved_under_a_looser_policy() {
    check((14 << 20, 32), None, true, some_queries, |side, mode, requests| {
        let looser = transom_tests::parsers()
            .add_to(Workspace::builder(side.tree.path()))
            .allow(["*"])
            .policy_files(false);
        let saved = looser.index_cache(Some(transom_tests::cache_dir())).open().unwrap().save_index(|_| {});
        assert!(saved.is_ok(), "{saved:?}");
        directly(side, Mode { saved: true, ..mode }, requests)
    });
}

#[test]
fn the_index_never_looks_under_what_is_closed() {
    let tree = Tree::new(json!({ "hidden/f": "", "denied/f": "", "open/f": "" }));
    let (sender, asked) = std::sync::mpsc::channel();
    let builder = Workspace::builder(tree.path()).hide(["hidden"]).deny(["denied"]);
    Mode::of(1).open(builder.fs_access(move |path: &str, _: Kind| {
        _ = sender.send(path.to_string());
        Verdict::Allow
    }));
    assert_eq!(asked.try_iter().filter(|path| path.contains('/')).collect::<Vec<_>>(), ["open/f"]);
}
