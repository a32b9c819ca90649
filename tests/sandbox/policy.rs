//! Policy components.

use std::time::Duration;

use serde_json::json;
use transom::{Error, Glob, Grep, Read, Sandbox, WasmPolicy, Workspace};
use transom_tests::{Host, Tree, example, fits};

use crate::{SANDBOX, attempt, limited, load, plain, said, use_files};

fn policy(sandbox: &Sandbox, name: &str) -> WasmPolicy {
    sandbox.block_on(sandbox.load_policy(std::fs::read(example(name)).unwrap())).unwrap()
}

#[test]
fn every_route_obeys_it_alike() {
    let tree = Tree::new(json!({ "2001-01-01.md": "old", "9999-01-01.md": "new", "a.draft.md": "rough" }));
    let view = Workspace::open(tree.path()).unwrap().narrow(policy(&SANDBOX, "embargo"));
    let answers =
        use_files(&view, &["list .", "read 2001-01-01.md", "read 9999-01-01.md", "read a.draft.md"]);
    assert_eq!(answers, ["2001-01-01.md a.draft.md", "old", "NotFound", "PermissionDenied"]);

    let file = example("embargo");
    let flags = ["--policy", file.to_str().unwrap()];
    load(&SANDBOX, "relay");
    for mut host in [Host::call(tree.path(), &flags), Host::relay(tree.path(), &flags)] {
        let visible = json!({ "filenames": ["2001-01-01.md", "a.draft.md"] });
        assert!(fits(&visible, &host.ask(&json!({ "op": "glob", "pattern": "*" }))[1]));
        let found =
            json!({ "filenames": ["2001-01-01.md"], "skipped": [{ "reason": "denied", "count": 1 }] });
        assert!(fits(&found, &host.ask(&json!({ "op": "grep", "pattern": "." }))[1]));
        let entries =
            json!({ "listings": [{ "entries": [{ "size": 3 }, { "denied": { "has": "drafts" } }] }] });
        assert!(fits(&entries, &host.ask(&json!({ "op": "ls" }))[1]));
        assert_eq!(host.ask(&json!({ "op": "read", "path": "9999-01-01.md" }))[2], "not-found");
    }
}

#[test]
fn a_trap_or_an_overrun_fails_the_query_and_not_the_next() {
    let sandbox = limited(|limits| limits.policy_time = Duration::from_millis(500));
    let unruly = policy(&sandbox, "unruly_policy");
    let cases = [
        ("trap", "trapped"),
        ("exit", "trapped"),
        ("hog", "trapped"),
        ("spin", "overran"),
        ("sleep", "overran"),
    ];
    for (name, why) in cases {
        let tree = Tree::new(json!({ name: "secret", "plain": "plain" }));
        let view = Workspace::open(tree.path()).unwrap().narrow(unruly.clone());
        let cause = transom::FsAccess::check(&unruly, name, transom::Kind::File).unwrap_err();
        assert!(cause.to_string().contains(why), "{name}: {cause}");
        let failed = view.grep(&Grep::new("secret")).unwrap_err();
        assert!(matches!(&failed, Error::Other(why) if why.contains("hook failed")), "{failed}");
        assert_eq!(use_files(&view, &[&format!("read {name}"), "read plain"]), ["Uncategorized", "plain"]);
    }
}

#[test]
fn it_sees_no_files_and_its_reasons_are_short() {
    let tree = Tree::new(json!({ "pry": "", "ramble": "", "plain": "" }));
    let view = Workspace::open(tree.path()).unwrap().narrow(policy(&SANDBOX, "unruly_policy"));
    for (path, expected) in [("pry", "file: false, query: false".into()), ("ramble", "x".repeat(500))] {
        assert_eq!(
            view.read(&Read::new(path)),
            Err(Error::AccessDenied { path: path.into(), reason: expected })
        );
    }
}

#[test]
fn a_policy_for_each_tenant_leaves_room_for_guests() {
    let sandbox = limited(|limits| (limits.concurrency, limits.repls) = (1, 0));
    let (_tree, workspace) = plain();
    let tenants: Vec<_> = (0..60).map(|_| workspace.narrow(policy(&sandbox, "embargo"))).collect();
    for tenant in &tenants {
        assert_eq!(tenant.glob(&Glob::new("*")).unwrap().filenames, ["plain.txt"]);
    }
    said(&sandbox.block_on(load(&sandbox, "hostile").run(&workspace, attempt("spin", 1))).unwrap());
}

#[test]
fn a_command_is_no_policy() {
    let refusal =
        SANDBOX.block_on(SANDBOX.load_policy(r#"(module (func (export "_start")))"#)).err().unwrap();
    assert!(refusal.to_string().contains("not a `transom:fs/policy`"));
}
