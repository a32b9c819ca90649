//! The contract's cases over every kind of store, each as a mount that is the root of a view.

use std::path::Path;

use serde_json::{Value, json};
use transom::{Error, View, WorkspaceBuilder};
use transom_tests::{Case, StoreKind, Stored, Subject, ask_directly, parsers};

struct Mounted {
    kind: StoreKind,
    stored: Stored,
    flags: Vec<String>,
    index: bool,
    view: Result<View, Error>,
}

impl Mounted {
    fn new(kind: StoreKind, root: &Path, flags: &[&str], index: bool) -> Self {
        let flags =
            flags.iter().flat_map(|flag| flag.splitn(if flag.starts_with("--") { 2 } else { 1 }, '='));
        let (stored, flags) = (Stored::new(kind, root), flags.map(String::from).collect::<Vec<_>>());
        Self { view: open(&stored, &flags, index), kind, stored, flags, index }
    }
}

fn open(stored: &Stored, flags: &[String], index: bool) -> Result<View, Error> {
    let (mut hide, mut deny, mut allow) = (Vec::new(), Vec::new(), Vec::new());
    for pair in flags.chunks(2) {
        match (&*pair[0], pair[1].clone()) {
            ("--hide", rule) => hide.push(rule),
            ("--deny", rule) => deny.push(rule),
            // Only the workspace can lift a default, and its paths start with the mount's name.
            ("--allow", rule) if rule.contains('/') => allow.push(format!("{}/{rule}", Stored::NAME)),
            ("--allow", rule) => allow.push(rule),
            (other, _) => panic!("{other} has no counterpart here"),
        }
    }
    let builder = WorkspaceBuilder::default().mount(Stored::NAME, stored.mount());
    let workspace = parsers().add_to(builder).allow(allow).index(index).open().unwrap();
    workspace.wait_for_index();
    let view = workspace.with_root(Stored::NAME)?;
    Ok(view.narrow(view.rules(&hide, &deny).unwrap()))
}

impl Subject for Mounted {
    fn ask(&mut self, request: &Value) -> Value {
        match &self.view {
            Ok(view) => ask_directly(view, request),
            // A broken policy file fails a root's queries, but denies a mount, which then cannot be made a root.
            Err(denied @ Error::AccessDenied { .. }) => json!([false, denied.to_string(), "other"]),
            Err(error) => panic!("{error}"),
        }
    }

    fn knows_host_paths(&self) -> bool {
        false
    }

    fn tree_changed(&mut self) {
        self.stored.catch_up();
        if self.kind == StoreKind::Revision || self.view.is_err() {
            self.view = open(&self.stored, &self.flags, self.index);
        }
    }
}

/// Whether the case means the same over such a store.
fn can_hold(kind: StoreKind, case: &Case) -> bool {
    // A case with mounts is no single tree. A view's rules are checked only when they are made, so a later
    // change cannot break them as it does the operator's.
    let needs_a_root = case.has_mounts() || case.mentions("operator's policy");
    // Only a directory has special files, and a place on the host with other files above and beside it.
    let needs_a_disk = case.mentions(r#"{"fifo":true}"#) || case.has_surroundings();
    // Git's own files bear on ignore rules only on the host.
    let needs_a_repository = case.mentions(r#"".git/"#) && case.mentions(".gitignore");
    // A provider is not asked whether `a,b` is one name, so there the rule covers `a` and `b` too.
    let needs_a_lookup = case.flags().any(|rule| rule.contains([',', ' ']) && case.has_file(rule));
    !needs_a_root && (kind == StoreKind::Directory || !(needs_a_disk || needs_a_repository || needs_a_lookup))
}

fn check(kind: StoreKind) {
    let (held, left_out): (Vec<_>, Vec<_>) = Case::all().into_iter().partition(|case| can_hold(kind, case));
    println!("{kind:?}: {} cases, and {} left out", held.len(), left_out.len());
    assert!(held.len() >= 4 * left_out.len());
    for index in [false, true] {
        Case::check_each(&held, |root, flags| Mounted::new(kind, root, flags, index));
    }
}

#[test]
fn cases_pass_over_a_mounted_directory() {
    check(StoreKind::Directory);
}

#[test]
fn cases_pass_over_memory() {
    check(StoreKind::Memory);
}

#[test]
fn cases_pass_over_a_provider() {
    check(StoreKind::Provider);
}

#[test]
fn cases_pass_over_a_revision() {
    check(StoreKind::Revision);
}
