//! Runs that share their variables, and what ends that.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use transom::{Language, Limits, Outcome, Report, Run, Verdict, Workspace};
use transom_tests::{example, sandbox};

use crate::{Project, printed};

impl Project {
    pub(crate) fn limited(change: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = Limits::default();
        change(&mut limits);
        Self { sandbox: sandbox().limits(limits).build().unwrap(), ..Self::new() }
    }

    pub(crate) fn repl(&self, name: &str, source: &str) -> Report {
        self.run_with(Run::new().repl(name), source)
    }

    /// The next run has no `x`, and is told why. The one after that is told nothing.
    #[track_caller]
    pub(crate) fn assert_lost(&self, name: &str, why: &str) {
        let report = self.repl(name, "'x' in globals()");
        assert_eq!(report.stdout_text(), "False\n");
        let stderr = report.stderr_text();
        assert!(stderr.contains("is gone") && stderr.contains(why), "{stderr}");
        assert_eq!(printed(self.repl(name, "1")), "1");
    }
}

#[test]
fn variables_outlive_errors_and_exits_under_their_own_name() {
    let project = Project::limited(|_| ());
    printed(project.repl("a", "x = glob('*.py')\ndef fail():\n    return 1 / 0"));
    assert_eq!(project.repl("a", "exit(3)").exit_code, 3);
    let stderr = project.repl("a", "\n\nfail()").stderr_text();
    assert!(stderr.contains("    fail()\n") && stderr.contains("    return 1 / 0\n"), "{stderr}");
    assert_eq!(printed(project.repl("a", "len(x)")), "2");
    assert_eq!(printed(project.repl("a", "_ + 1")), "3");
    assert_eq!(printed(project.repl("b", "'x' in globals()")), "False");
    project.prints("'x' in globals()", "False");
}

#[test]
fn each_run_has_its_own_streams() {
    let project = Project::limited(|_| ());
    let fed =
        |input: &str, source: &str| printed(project.run_with(Run::new().repl("a").stdin(input), source));
    assert_eq!(fed("1\n2\n", "import io, sys; input()"), "'1'");
    assert_eq!(fed("3", "sys.stdin.read()"), "'3'");
    for spoil in
        ["sys.stdout = io.StringIO()", "sys.stdout.close()", "sys.stdout.detach();", "sys.stdin.close()"]
    {
        assert_eq!(fed("", spoil), "");
        assert_eq!(fed("4", "sys.stdin.read()"), "'4'", "{spoil}");
    }
}

/// It runs itself again, as a process that has an input.
#[test]
fn the_hosts_input_is_lent_for_one_run() {
    if std::env::var_os("HAS_INPUT").is_none() {
        let project = Project::new();
        project.tree.write(&json!({ "input": "abcdef" }));
        let again = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "repls::the_hosts_input_is_lent_for_one_run"])
            .env("HAS_INPUT", "1")
            .stdin(std::fs::File::open(project.tree.join("input")).unwrap())
            .output();
        let said = String::from_utf8(again.unwrap().stdout).unwrap();
        return assert!(said.contains(" 1 passed"), "{said}");
    }
    let project = Project::new();
    let take = |run: Run| printed(project.run_with(run, "import os; os.read(0, 2).decode()"));
    assert_eq!(take(Run::new().repl("a").inherit_stdin()), "'ab'");
    assert_eq!(take(Run::new().repl("a").stdin("xy")), "'xy'");
    assert_eq!(take(Run::new().repl("a").inherit_stdin()), "'cd'");
}

#[test]
fn a_limit_that_ends_a_run_ends_its_repl() {
    let project = Project::limited(|limits| limits.repls = 2);
    printed(project.repl("bystander", "x = 1"));
    for (name, source, outcome) in
        [("slow", "while True: pass", Outcome::TimedOut), ("big", "bytearray(1 << 30)", Outcome::OutOfMemory)]
    {
        printed(project.repl(name, "x = 1"));
        let report = project.run_with(Run::new().repl(name).timeout(Duration::from_secs(1)), source);
        assert_eq!(report.outcome, outcome);
        assert!(report.stderr_text().contains("is gone"), "{}", report.stderr_text());
    }
    assert_eq!(printed(project.repl("bystander", "x")), "1");
    assert_eq!(printed(project.repl("big", "'x' in globals()")), "False");
}

#[test]
fn the_least_recently_used_gives_way() {
    let project = Project::limited(|limits| limits.repls = 2);
    for name in ["a", "b", "a", "c"] {
        printed(project.repl(name, "x = 1"));
    }
    assert_eq!(printed(project.repl("a", "x")), "1");
    project.assert_lost("b", "limit of 2 repls");
}

#[test]
fn an_idle_one_is_dropped() {
    let project = Project::limited(|limits| limits.repl_idle = Duration::from_secs(1));
    printed(project.repl("a", "x = 1"));
    std::thread::sleep(Duration::from_millis(1100));
    project.assert_lost("a", "idle limit");
}

#[test]
fn a_change_of_policy_discards_what_was_read_under_the_old() {
    let mut project = Project::limited(|_| ());
    printed(project.repl("a", "x = read('src/app.py')"));
    project.tree.write(&json!({ "src/app.py": "edited" }));
    assert_eq!(printed(project.repl("a", "x[:3], read('src/app.py')")), "('def', 'edited')");
    project.tree.write(&json!({ "src/transom.toml": "hide = ['app.py']" }));
    project.assert_lost("a", "the policy changed");

    printed(project.repl("a", "x = open('README.md')"));
    project.tree.write(&json!({ "transom.toml": "deny = ['*.md']" }));
    project.assert_lost("a", "the policy changed");

    printed(project.repl("a", "x = 1"));
    project.view = project.view.narrow(|_: &str, _| Verdict::Allow);
    assert_eq!(printed(project.repl("a", "'x' in globals()")), "False");
    printed(project.repl("a", "x = ls()"));
    project.view.refresh();
    project.assert_lost("a", "the policy changed");
}

#[test]
fn a_run_refused_for_a_broken_policy_leaves_the_true_account() {
    let mut project = Project::limited(|_| ());
    project.view = Workspace::open(project.tree.join("src")).unwrap().view();
    printed(project.repl("old", "x = 1"));
    project.tree.write(&json!({ "transom.toml": "" }));
    for name in ["old", "new"] {
        let run = project.sandbox.script(&project.view, Language::Python, "1", Run::new().repl(name));
        let refusal = project.sandbox.block_on(run).unwrap_err();
        assert!(refusal.to_string().contains("transom.toml"), "{refusal}");
    }
    project.tree.remove("transom.toml");
    project.assert_lost("old", "the policy changed");
    assert_eq!(printed(project.repl("new", "1")), "1");
}

#[test]
fn runs_of_one_name_take_turns() {
    let project = Project::limited(|_| ());
    printed(project.repl("a", "import time; x = 0"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| printed(project.repl("a", "y = x; time.sleep(0.02); x = y + 1")));
        }
    });
    assert_eq!(printed(project.repl("a", "x")), "4");
}

#[test]
fn dropping_the_sandbox_frees_a_repl_whose_view_has_its_policy_component() {
    let mut project = Project::limited(|limits| limits.compile_time *= 10);
    let (sandbox, wasm) = (&project.sandbox, std::fs::read(example("embargo")).unwrap());
    let policy = sandbox.block_on(sandbox.load_policy(wasm)).unwrap();
    let in_the_view = Arc::new(Verdict::Allow);
    let remains = Arc::downgrade(&in_the_view);
    project.view = project.view.narrow(policy).narrow(move |_: &str, _| Verdict::clone(&in_the_view));
    printed(project.repl("a", "x = 1"));
    drop(project);
    let is_freed = |_| {
        std::thread::sleep(Duration::from_millis(10));
        remains.strong_count() == 0
    };
    assert!((0..2000).any(is_freed));
}
