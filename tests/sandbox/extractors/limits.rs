//! What an operator's extractor may see and take.

use std::time::{Duration, Instant};

use serde_json::json;
use transom::{Cancel, Error, Grep, Language, MemoryBudget, Parsers, Run, Workspace, WorkspaceBuilder};
use transom_tests::{Tree, example, guest, transom};

use super::{parsers, text};

fn unruly(parsers: &Parsers, tree: &Tree) -> WorkspaceBuilder {
    let extractor = parsers.load_extractor(std::fs::read(example("unruly_extractor")).unwrap()).unwrap();
    Workspace::builder(tree.path()).extractor(["*.order"], extractor)
}

fn orders(orders: &[&str]) -> Tree {
    let tree = Tree::new(json!({ "plain": "plain\n" }));
    orders.iter().for_each(|order| tree.write(&json!({ format!("{order}.order"): order })));
    tree
}

#[test]
fn a_limit_costs_only_its_own_file() {
    let causes = [
        ("trap", "damaged"),
        ("exit", "damaged"),
        ("spin", "too long"),
        ("sleep", "too long"),
        ("hog", "expands past"),
        ("flood", "expands past"),
    ];
    let tree = orders(&causes.map(|(order, _)| order));
    let parsers = parsers(|limits| limits.extract_time = Duration::from_millis(300));
    let workspace = unruly(&parsers, &tree).open().unwrap();
    for (order, cause) in causes {
        let mut request = Grep::new("plain");
        request.path = format!("{order}.order");
        let hint = workspace.grep(&request).unwrap().page.hint.unwrap();
        assert!(hint.contains(cause), "{hint}");
    }
    assert_eq!(workspace.grep(&Grep::new("plain")).unwrap().matches().len(), 1);
}

#[test]
fn it_sees_no_other_file_and_keeps_nothing() {
    let tree = orders(&["pry", "one", "two"]);
    let workspace = unruly(&parsers(|_| {}), &tree).open().unwrap();
    assert_eq!(text(&workspace, "pry.order").unwrap(), "file: false, query: false\n");
    for path in ["one.order", "two.order"] {
        assert_eq!(text(&workspace, path).unwrap(), "files seen before: 0\n");
    }
}

#[test]
fn it_stops_with_its_query() {
    let tree = orders(&["spin", "sleep"]);
    let patient = parsers(|limits| limits.extract_time = Duration::from_secs(3600));
    let workspace = unruly(&patient, &tree).open().unwrap();
    for path in ["spin.order", "sleep.order"] {
        let view = workspace.with_cancel(Cancel::new().with_timeout(Duration::from_millis(200)));
        assert_eq!(text(&view, path), Err(Error::TimedOut));
    }
}

#[test]
fn its_memory_is_charged_to_the_budget_and_given_back() {
    let (tree, parsers) = (orders(&["hold"]), parsers(|_| {}));
    let open = |budget: &MemoryBudget| unruly(&parsers, &tree).memory_budget(budget.clone()).open().unwrap();
    let error = text(&open(&MemoryBudget::new(64 << 20)), "hold.order").unwrap_err();
    assert!(error.to_string().contains("total memory"), "{error}");

    let (budget, started) = (MemoryBudget::new(256 << 20), Instant::now());
    assert_eq!(text(&open(&budget), "hold.order").unwrap(), "");
    while budget.used() > 0 {
        assert!(started.elapsed() < Duration::from_secs(60), "{budget:?}");
        std::thread::yield_now();
    }
}

#[test]
fn a_guest_that_holds_the_only_slot_can_ask_for_it() {
    let (tree, sandbox) = (orders(&["one"]), crate::limited(|limits| limits.concurrency = 1));
    let workspace = unruly(&parsers(|_| {}), &tree).open().unwrap();
    let script = "print(read('one.order'), open('one.order').read())";
    let report = sandbox.block_on(sandbox.script(&workspace, Language::Python, script, Run::new())).unwrap();
    assert_eq!(report.stdout_text(), "files seen before: 0\n one\n", "{}", report.stderr_text());
}

#[test]
fn only_the_operator_can_name_one_and_a_bad_one_is_refused_at_once() {
    let tree = Tree::new(json!({ "junk.wasm": "junk", "a.txt": "kiwi" }));
    let refusal = |flags: &[&str]| {
        let output = transom().args(["grep", "kiwi"]).args(flags).current_dir(tree.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    let cases = [
        ("*.a".into(), "give a glob and"),
        ("*.a=absent.wasm".into(), "the extractor absent.wasm: No such file"),
        ("*.a=junk.wasm".into(), "neither WebAssembly nor"),
        (format!("*.a={}", guest("empty").display()), "not a `transom:fs/extractor`"),
        (format!("[={}", example("strings").display()), "glob `[` is refused"),
    ];
    for (flag, why) in cases {
        let said = refusal(&["--extractor", &flag]);
        assert!(said.contains(why), "{said}");
    }
    tree.write(&json!({ "transom.toml": "[extractors]\n'*.txt' = 'junk.wasm'\n" }));
    assert!(refusal(&[]).contains("unknown field `extractors`"));
}
