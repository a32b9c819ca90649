//! A tenant's async methods, and its limits on compiling and on threads.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Map, Value, json};
use transom::{Cancel, Compiler, Glob, Outcome, Read, Request, Run};
use transom_tests::Tree;
use transom_tools::tools::Tools;
use transom_tools::{Hooks, Job, LimitOverrides, NarrowOptions, OpenOptions, Program, Tenant};

const SPIN: &str = r#"(module (memory (export "memory") 1) (func (export "_start") (loop (br 0))))"#;

fn options(tree: &Tree) -> OpenOptions {
    OpenOptions {
        root: Some(tree.path().into()),
        hide: vec!["hidden".into()],
        index: false,
        compiler: Some(Compiler::new(transom_tests::transom().get_program(), [])),
        ..OpenOptions::default()
    }
}

fn narrowed(parent: &Tenant, timeout: Duration, audit: impl Fn(&Value) + Send + Sync + 'static) -> Tenant {
    let audit = Box::new(move |line: &Value| {
        audit(line);
        Ok(())
    });
    let hooks = Hooks { label: Some("acme".into()), audit: Some(audit), ..Hooks::default() };
    let options = NarrowOptions { timeout: Some(timeout), hooks, ..NarrowOptions::default() };
    parent.narrow(options, &Cancel::new()).unwrap()
}

fn object(value: Value) -> Map<String, Value> {
    serde_json::from_value(value).unwrap()
}

#[tokio::test]
async fn the_async_methods_keep_the_policy_the_limits_and_the_audit() {
    let (tree, lines) =
        (Tree::new(json!({ "a": "kiwi\n", "hidden": "x" })), Arc::new(Mutex::new(Vec::new())));
    let (logged, cancel, tools) = (lines.clone(), &Cancel::new(), &Tools::default());
    let workspace = Tenant::open(options(&tree)).unwrap();
    let outer = narrowed(&workspace, Duration::from_secs(1), move |line| {
        logged.lock().unwrap().push(json!([line["label"], line["request"]["op"], line["outcome"]]));
    });
    let tenant = narrowed(&outer, Duration::from_secs(60), |_| {});

    let answer = tenant.query_async(Request::Glob(Glob::new("*")), cancel).await.unwrap();
    assert_eq!(answer.text().to_string(), "a\n");
    assert_eq!(tenant.read_bytes_async("a", 1, Some(2), cancel).await.unwrap(), b"iw");
    assert_eq!(tenant.read_bytes_async("hidden", 0, None, cancel).await.unwrap_err().kind(), "not-found");
    let reply = tenant.call_tool_async(tools, "read", object(json!({ "path": "hidden" })), cancel).await;
    assert!(reply.unwrap().is_error);
    let report = tenant.run_async(Job::new(Program::Wasm(SPIN.into()), Run::new()), cancel).await.unwrap();
    assert_eq!(report.outcome, Outcome::TimedOut);
    let spin = object(json!({ "language": "wat", "code": SPIN, "timeout_ms": 60_000 }));
    let reply = tenant.call_tool_async(tools, "run", spin, cancel).await.unwrap();
    assert!(reply.text.contains("time limit of 1s"), "{}", reply.text);

    let expected = [
        ("glob", "ok"),
        ("read_bytes", "ok"),
        ("read_bytes", "not-found"),
        ("read", "not-found"),
        ("run", "timed-out"),
        ("run", "timed-out"),
    ];
    assert_eq!(*lines.lock().unwrap(), expected.map(|(op, outcome)| json!(["acme/acme", op, outcome])));
    outer.close();
    let closed = tenant.read_bytes_async("a", 0, None, cancel).await;
    assert!(matches!(closed, Err(transom_tools::Failure::Closed)), "{closed:?}");
}

#[tokio::test]
async fn calls_that_are_stopped_while_they_wait_share_a_few_threads() {
    let calls = 200 + 8 * std::thread::available_parallelism().unwrap().get();
    let (tree, counts) = (Tree::new(json!({ "a": "" })), Arc::new([const { AtomicUsize::new(0) }; 3]));
    let counted = counts.clone();
    let tenant = narrowed(&Tenant::open(options(&tree)).unwrap(), Duration::from_millis(1), move |_| {
        let [at_once, most, lines] = &*counted;
        most.fetch_max(at_once.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(200));
        at_once.fetch_sub(1, SeqCst);
        lines.fetch_add(1, SeqCst);
    });
    let mut tasks = tokio::task::JoinSet::new();
    for tenant in std::iter::repeat_n(tenant, calls) {
        tasks.spawn(async move { tenant.query_async(Request::Read(Read::new("a")), &Cancel::new()).await });
    }
    tasks.join_all().await;
    let [_, most, lines] = counts.each_ref().map(|count| count.load(SeqCst));
    assert!(lines == calls && most < calls / 2, "{lines} lines, {most} at once");
}

#[tokio::test]
async fn a_tenants_timeout_bounds_the_wait_for_a_compiler() {
    let tree = Tree::new(json!({}));
    let options = OpenOptions {
        compiler: Some(Compiler::new("sh", ["-c".into(), "exec sleep 60".into()])),
        // Workspaces with the same limits share a sandbox, and with it a compiler.
        limits: LimitOverrides { timeout: Some(Duration::from_secs(61)), ..LimitOverrides::default() },
        ..options(&tree)
    };
    let tenant = narrowed(&Tenant::open(options).unwrap(), Duration::from_secs(1), |_| {});
    let job = Job::new(Program::Wasm("(module (func $never_compiled))".into()), Run::new());
    let failure = tenant.run_async(job, &Cancel::new()).await.unwrap_err();
    assert!(failure.message().contains("10000 ms to wait for a guest to compile"), "{failure}");
}
