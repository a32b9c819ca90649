//! The compiler's process and its cache.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, test_kill_process};
use serde_json::json;
use transom::{Compiler, Limits, Run, Sandbox, SandboxBuilder, SandboxError};
use transom_tests::{Tree, binary, transom};

use crate::{limits, plain};

/// A different guest for each number.
fn small(number: u32) -> String {
    format!(r#"(module (func (export "_start") (drop (i32.const {number}))))"#)
}

/// Some kilobytes of text that take seconds and hundreds of megabytes to compile.
pub(crate) fn bomb() -> String {
    let (locals, each) = ("i64 ".repeat(3000), 0..3000);
    let uses: String = each.map(|at| format!("(local.set {at} (i64.clz (local.get {at})))")).collect();
    format!(
        r#"(module (func (export "_start") (local {locals}) {} {uses} {}))"#,
        "(loop ".repeat(3000),
        "(br_if 0 (i32.wrap_i64 (local.get 0))))".repeat(3000)
    )
}

fn builder(cache: Option<&Path>, change: impl FnOnce(&mut Limits)) -> SandboxBuilder {
    transom_tests::sandbox().long_lived(false).cache_dir(cache.map(Into::into)).limits(limits(change))
}

fn runs(builder: SandboxBuilder, wat: &str) -> Result<(), SandboxError> {
    let (sandbox, (_tree, workspace)) = (builder.build()?, plain());
    let report = sandbox.block_on(async { sandbox.load(wat).await?.run(&workspace, Run::new()).await })?;
    assert!(report.succeeded());
    Ok(())
}

/// Whether the guest loads with no compiler to help.
fn is_cached(cache: &Path, wat: &str) -> bool {
    runs(builder(Some(cache), |_| {}).compiler(Compiler::new("false", [])), wat).is_ok()
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn over(limit: &'static str, value: u64) -> Result<(), SandboxError> {
    Err(SandboxError::LimitExceeded { limit, value })
}

#[test]
fn compiling_is_bounded_in_size_time_and_memory() {
    let sized = || builder(None, |limits| limits.guest_size = 100);
    assert_eq!(runs(sized(), &bomb()), over("bytes in a guest", 100));
    runs(sized(), &small(0)).unwrap();
    let hurried = builder(None, |limits| limits.compile_time = Duration::from_millis(300));
    assert_eq!(runs(hurried, &bomb()), over("ms of processor time to compile a guest (`compile_time`)", 300));
    // macOS does not enforce a limit on a process's data.
    #[cfg(target_os = "linux")]
    {
        let cramped = || builder(None, |limits| limits.compile_memory = 64 << 20);
        assert_eq!(runs(cramped(), &bomb()), over("bytes of memory to compile a guest", 64 << 20));
        runs(cramped(), &small(0)).unwrap();
    }
}

#[test]
fn time_in_which_the_compiler_does_not_run_is_not_counted() {
    let late = Compiler::new("sh", ["-c".into(), "sleep 3; exec \"$0\"".into(), binary().into()]);
    runs(builder(None, |limits| limits.compile_time = Duration::from_secs(2)).compiler(late), &small(0))
        .unwrap();
}

#[test]
fn imports_are_checked_before_the_code_is_compiled() {
    let module = bomb().replacen("(module", r#"(module (import "env" "absent" (func))"#, 1);
    let component = format!(r#"(component (core {} (import "absent" (func)))"#, &bomb()[1..]);
    for wat in [module, component] {
        // Compiling the code would run out of this memory, as the test above shows.
        let refusal = runs(builder(None, |limits| limits.compile_memory = 64 << 20), &wat);
        assert!(
            matches!(&refusal, Err(SandboxError::InvalidGuest(why)) if why.contains("absent")),
            "{refusal:?}"
        );
    }
}

#[test]
fn a_component_that_is_no_command_is_neither_compiled_nor_cached() {
    let cache = Tree::new(json!({}));
    for wat in ["(component)".into(), format!("(component (core {})", &bomb()[1..])] {
        let refusal = runs(builder(Some(cache.path()), |limits| limits.compile_memory = 64 << 20), &wat);
        assert!(
            matches!(&refusal, Err(SandboxError::InvalidGuest(why)) if why.contains("not a `wasi:cli` command")),
            "{refusal:?}"
        );
    }
    assert!(entries(cache.path()).is_empty());
}

#[test]
fn a_small_guest_cannot_compile_to_a_large_one() {
    let cache = Tree::new(json!({}));
    let sparse = r#"(module (memory 2000) (data (i32.const 0) "a") (data (i32.const 130000000) "b")
        (func (export "_start") (if (i32.ne (i32.load8_u (i32.const 130000000)) (i32.const 98)) (then unreachable))))"#;
    runs(builder(Some(cache.path()), |_| {}), sparse).unwrap();
    let table = "(core module (func $f) (table 1000000 funcref) (elem (i32.const 999999) $f))";
    let export = r#"(instance $run) (export "wasi:cli/run@0.2.0" (instance $run))"#;
    let tables = format!("(component {} {export})", table.repeat(3));
    assert_eq!(
        runs(builder(Some(cache.path()), |_| {}), &tables),
        over("bytes that a guest of this size compiles to", (8 << 20) + 32 * tables.len() as u64)
    );
    assert!(entries(cache.path()).iter().all(|entry| entry.metadata().unwrap().len() < 1 << 20));
}

#[test]
fn deep_nesting_is_refused() {
    let nested = format!("{}{}", "(component ".repeat(100_000), ")".repeat(100_000));
    let refusal = runs(builder(None, |_| {}), &nested);
    assert!(matches!(&refusal, Err(SandboxError::InvalidGuest(why)) if why.contains("deep")), "{refusal:?}");
}

#[test]
fn untrusted_bytes_are_never_compiled_in_this_process() {
    let sandbox = Sandbox::builder().cache_dir(None).long_lived(false).build().unwrap();
    let refusal = sandbox.block_on(sandbox.load(small(0))).err().unwrap();
    assert!(refusal.to_string().contains("compile_if_asked"));
    assert!(sandbox.block_on(sandbox.load_trusted(small(0))).is_ok());
}

#[test]
fn what_another_program_prints_is_not_loaded() {
    let refusal = runs(builder(None, |_| {}).compiler(Compiler::new("cat", [])), &small(0));
    assert!(matches!(refusal, Err(SandboxError::Unavailable(_))), "{refusal:?}");
}

#[tokio::test]
async fn dropping_a_load_kills_its_compiler() {
    let tree = Tree::new(json!({}));
    let args = ["-c".into(), "echo $$ > \"$0\"; exec sleep 600".into(), tree.join("pid").into()];
    let sandbox = builder(None, |_| {}).compiler(Compiler::new("sh", args)).build().unwrap();
    let load = tokio::spawn(async move { sandbox.load(small(0)).await.map(drop) });
    let pid = || Pid::from_raw(fs::read_to_string(tree.join("pid")).ok()?.trim().parse().ok()?);
    crate::fairness::until(|| pid().is_some()).await;
    assert!(test_kill_process(pid().unwrap()).is_ok());
    load.abort();
    crate::fairness::until(|| test_kill_process(pid().unwrap()).is_err()).await;
}

#[tokio::test]
async fn loads_wait_in_a_bounded_queue() {
    let stuck = Compiler::new("sleep", ["600".into()]);
    let sandbox = builder(None, |limits| limits.queue = 1).compiler(stuck).build().unwrap();
    let mut loads = tokio::task::JoinSet::new();
    for sandbox in std::iter::repeat_n(sandbox, 4) {
        loads.spawn(async move { sandbox.load(small(0)).await.map(drop) });
    }
    assert_eq!(loads.join_next().await.unwrap().unwrap(), Err(SandboxError::Busy(1)));
    assert!(tokio::time::timeout(Duration::from_millis(100), loads.join_next()).await.is_err());
}

#[test]
fn the_cache_is_private_and_one_that_is_not_goes_unused() {
    let tree = Tree::new(json!({}));
    let cache = tree.join("new/cache");
    runs(builder(Some(&cache), |_| {}), &small(0)).unwrap();
    let entry = entries(&cache).remove(0);
    assert!(is_cached(&cache, &small(0)) && !is_cached(&cache, &small(1)));
    for (path, mode) in [(&cache, 0o700), (&entry, 0o600)] {
        assert_eq!(path.metadata().unwrap().mode() & 0o777, mode);
        fs::set_permissions(path, Permissions::from_mode(mode | 0o022)).unwrap();
        assert!(!is_cached(&cache, &small(0)));
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn a_truncated_entry_is_replaced() {
    let cache = Tree::new(json!({}));
    runs(builder(Some(cache.path()), |_| {}), &small(0)).unwrap();
    let entry = entries(cache.path()).remove(0);
    let whole = fs::read(&entry).unwrap();
    for length in [0, 100, whole.len() / 2, whole.len() - 1] {
        fs::write(&entry, &whole[..length]).unwrap();
        fs::set_permissions(&entry, Permissions::from_mode(0o600)).unwrap();
        assert!(!is_cached(cache.path(), &small(0)), "{length}");
        assert!(!entry.exists(), "a damaged entry is removed, so that it is read only once");
    }
    runs(builder(Some(cache.path()), |_| {}), &small(0)).unwrap();
    assert!(is_cached(cache.path(), &small(0)));
}

#[test]
fn the_cache_drops_its_oldest_entries_and_nothing_else() {
    let cache = Tree::new(json!({ "notes.txt": "mine" }));
    for number in 0..4 {
        runs(builder(Some(cache.path()), |limits| limits.cache_size = 600 << 10), &small(number)).unwrap();
    }
    assert!(!is_cached(cache.path(), &small(0)) && is_cached(cache.path(), &small(3)));
    assert!(entries(cache.path()).len() <= 4 && cache.join("notes.txt").exists());
}

#[test]
fn an_unwritable_cache_only_costs_time() {
    let tree = Tree::new(json!({ "file": "" }));
    runs(builder(Some(&tree.join("file/cache")), |_| {}), &small(0)).unwrap();
}

#[test]
fn processes_share_a_cache() {
    let tree = Tree::new(json!({ "guest.wat": small(0) }));
    let start = || {
        let mut command = transom();
        command.env("TRANSOM_CACHE_DIR", tree.join("cache")).current_dir(tree.path());
        command.args(["run", "guest.wat"]).spawn().unwrap()
    };
    for mut process in [start(), start(), start(), start()] {
        assert!(process.wait().unwrap().success());
    }
    assert_eq!(entries(&tree.join("cache")).len(), 1);
}
