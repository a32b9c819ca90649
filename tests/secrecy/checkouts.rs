//! A revision shows nothing that its checkout now hides or denies.
//!
//! The twins are two commits of one repository, which differ only in `src/vault`. Neither holds a policy file,
//! so all that can close that directory is a rule for the checkout.

use fastrand::Rng;
use serde_json::{Value, json};
use transom::{Kind, Mount, Verdict, View, WorkspaceBuilder};
use transom_tests::{Tree, git};

use crate::requests::{commands, queries};
use crate::{Mode, ask_directly, ask_through_wasi};

/// What closes the checkout's `src/vault`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Guard {
    Nothing,
    PolicyFile,
    NestedPolicyFile,
    AssistantFile,
    OperatorRule,
    OperatorHook,
    TenantRule,
    TenantHook,
}

const PATHS: [&str; 8] = [
    "a.rs",
    "src/b.rs",
    "src/vault",
    "src/vault/x.rs",
    "src/vault/a/y.rs",
    "src/vault/b",
    "door",
    "door/x.rs",
];

struct Twins {
    checkout: Tree,
    guard: Guard,
    /// Otherwise the checkout is the mount `repo`.
    is_root: bool,
}

impl Twins {
    fn new(guard: Guard, is_root: bool, still_has_vault: bool) -> Self {
        let open = json!({ "a.rs": "one\n", "src/b.rs": "one three\n", "door": { "link": "src/vault" } });

        let [checkout, real, twin] = [(); 3].map(|()| Tree::new(open.clone()));
        real.write(&json!({ "src/vault/x.rs": "one SECRET\n", "src/vault/a/y.rs": "three é\n" }));
        if still_has_vault {
            checkout.write(&json!({ "src/vault/x.rs": "one\n" }));
        }
        // An assistant's file only denies, so the name stays.
        if guard == Guard::AssistantFile {
            twin.write(&json!({ "src/vault/b": "hide\n" }));
        }
        git::init(checkout.path(), &[]);
        git::commit(checkout.path(), "real", real.path());
        git::commit(checkout.path(), "twin", twin.path());
        checkout.write(&match guard {
            Guard::PolicyFile => json!({ "transom.toml": "hide = ['/src/vault']" }),
            Guard::NestedPolicyFile => json!({ "src/transom.toml": "hide = ['/vault']" }),
            Guard::AssistantFile => json!({ ".cursorignore": "/src/vault/" }),
            _ => json!({}),
        });
        Self { checkout, guard, is_root }
    }

    fn view(&self, branch: &str, mode: Mode) -> View {
        let dir = self.checkout.path().to_owned();
        let builder = WorkspaceBuilder::default().mount("v1", Mount::git(&dir, branch).unwrap());
        let (builder, vault) = match self.is_root {
            true => (builder.root(dir), "src/vault"),
            false => (builder.mount("repo", dir), "repo/src/vault"),
        };
        let rules = [format!("/{vault}")];
        let hook = move |path: &str, _: Kind| if path == vault { Verdict::Hide } else { Verdict::Allow };
        match self.guard {
            Guard::OperatorRule => mode.open(builder.hide(rules)),
            Guard::OperatorHook => mode.open(builder.fs_access(hook)),
            Guard::TenantHook => mode.open(builder).narrow(hook),
            Guard::TenantRule => {
                let view = mode.open(builder);
                view.narrow(view.rules(&rules, &[]).unwrap())
            }
            _ => mode.open(builder),
        }
    }
}

/// The answers of each twin, both to queries and through WASI, in a view whose `dir` is the revision.
fn answers(views: [View; 2], dir: &str, rng: &mut Rng) -> [Vec<Value>; 2] {
    let known = PATHS.map(|path| format!("{dir}{path}"));
    let known = known.each_ref().map(String::as_str);
    let mut requests = queries(rng, &known, &views[1], 30);
    requests
        .push(json!({ "op": "grep", "pattern": "one", "path": format!("/{dir}"), "output_mode": "content" }));
    let lines = commands(rng, &known, 15);
    views.map(|view| {
        let direct = requests.iter().map(|request| ask_directly(&view, request));
        direct.chain(ask_through_wasi(&view, &lines)).collect()
    })
}

fn check(guard: Guard, compare: impl Fn(&[Value], &[Value], &str)) {
    for layout in 0..4 {
        let (is_root, still_has_vault) = (layout & 1 != 0, layout & 2 != 0);
        let (twins, rng) = (Twins::new(guard, is_root, still_has_vault), &mut Rng::with_seed(layout));
        // Over the four layouts, each choice is made both with the index and without.
        let mode = Mode::of((is_root != still_has_vault).into());
        let whole = ["real", "twin"].map(|branch| twins.view(branch, mode));
        let rooted = whole.each_ref().map(|view| view.with_root("v1").unwrap());
        for (views, dir) in [(whole, "v1/"), (rooted, "")] {
            let [real, twin] = answers(views, dir, rng);
            let context = format!("{guard:?}, layout {layout}, {mode:?}, in {dir:?}");
            assert!(json!(real).to_string().contains("one three"), "{context}: nothing was read");
            compare(&real, &twin, &context);
        }
    }
}

#[test]
fn revisions_agree_where_their_checkout_is_closed() {
    use Guard::*;
    for guard in
        [PolicyFile, NestedPolicyFile, AssistantFile, OperatorRule, OperatorHook, TenantRule, TenantHook]
    {
        check(guard, |real, twin, context| {
            real.iter().zip(twin).for_each(|(real, twin)| assert_eq!(real, twin, "{context}"));
        });
    }
}

#[test]
fn revisions_differ_where_it_is_open() {
    check(Guard::Nothing, |real, twin, context| {
        let tells = |answers| json!(answers).to_string().contains("SECRET");
        assert!(tells(real) && !tells(twin), "{context}");
    });
}
