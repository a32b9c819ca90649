//! A script behaves as a Python program does.

use std::time::Duration;

use transom::{Outcome, Run};
use transom_tests::transom;

use crate::{Project, printed};

#[test]
fn a_final_expression_is_printed_as_in_a_notebook() {
    let project = Project::new();
    for (source, expected) in [
        ("1\n2", "2"),
        ("'é'", "'é'"),
        ("x = 1", ""),
        ("print(1)", "1"),
        ("'é' ;  # quiet", ""),
        ("1  # not quiet;", "1"),
        ("if True:\n    1", ""),
        ("", ""),
        ("\n    x = 2\n    x * 2\n", "4"),
        ("from __future__ import annotations\ndef f(x: nothing): ...\nf.__annotations__", "{'x': 'nothing'}"),
    ] {
        project.prints(source, expected);
    }
}

#[test]
fn exits_give_their_status() {
    let project = Project::new();
    for (source, status, stderr) in [
        ("import sys; sys.exit()", 0, ""),
        ("import sys; sys.exit(7)", 7, ""),
        ("raise SystemExit(-1)", 255, ""),
        ("exit('no good')", 1, "no good\n"),
        ("import os; os._exit(3)", 3, ""),
        ("import atexit, sys; atexit.register(print, 'bye', file=sys.stderr); quit(2)", 2, "bye\n"),
        ("import sys; sys.stderr.close(); 1 / 0", 1, ""),
    ] {
        let report = project.run(source);
        assert_eq!((report.outcome, report.exit_code), (Outcome::Exited, status), "{source}");
        assert!(report.stderr_text().starts_with(stderr), "{source}: {}", report.stderr_text());
    }
}

#[test]
fn a_script_is_main_and_has_its_arguments_and_input() {
    let source = "
import sys, pickle, __main__
class Point: ...
print(__name__, __file__, sys.argv, input(), len(sys.stdin.read()))
type(pickle.loads(pickle.dumps(Point()))) is __main__.Point";
    let run = Run::new().name("job.py").args(["a b", "é"]).stdin(format!("first\n{}", "é".repeat(400_000)));
    assert_eq!(
        printed(Project::new().run_with(run, source)),
        "__main__ job.py ['job.py', 'a b', 'é'] first 400000\nTrue"
    );
}

#[test]
fn a_traceback_holds_only_the_scripts_lines() {
    let project = Project::new();
    let body = "def load():\n    return read('nope')\n";
    let caught = "import traceback\ntry: load()\nexcept OSError: traceback.print_exc()";
    for ending in ["load()", caught] {
        let stderr = project.run(&format!("{body}{ending}")).stderr_text();
        let frames: Vec<_> = stderr.lines().filter(|line| line.starts_with("  File")).collect();
        assert_eq!(frames.len(), 2, "{stderr}");
        assert!(
            stderr.contains("  File \"<script>\", line 2, in load\n    return read('nope')\n"),
            "{stderr}"
        );
        assert_eq!(stderr.matches("Traceback").count(), 1, "{stderr}");
    }
}

#[test]
fn errors_quote_the_script_and_not_a_workspace_file_of_its_name() {
    let project = Project::new();
    for source in ["x = 1\ny = (2 +)", "x = 1\nyield 5", "x = '\x0c\u{2028}'\nx.nope"] {
        let stderr = project.run_with(Run::new().name("src/app.py"), source).stderr_text();
        assert!(stderr.contains("File \"src/app.py\", line 2"), "{stderr}");
        assert!(stderr.contains(source.lines().last().unwrap()) && !stderr.contains("TODO"), "{stderr}");
    }
}

#[test]
fn deep_recursion_is_an_exception() {
    let project = Project::new();
    for source in [
        "def f(): f()\nf()",
        "def f(): ls(); f()\nf()",
        "def f(x): sorted([1], key=f)\nf(1)",
        "class A:\n    def __repr__(self): return repr(self)\nA()",
        "import json; json.loads('[' * 1_000_000)",
        "a = []\nfor _ in range(100_000): a = [a]\nrepr(a)",
        "a = []; a.append(a); b = []; b.append(b); a == b",
        "eval('1+' * 200_000 + '1')",
        "import sys, functools\nsys.setrecursionlimit(10**6)\n@functools.cache\ndef f(n): f(n + 1)\nf(0)",
    ] {
        project.raises(source, "RecursionError", "");
    }
    project.prints(
        "import sys\nsys.setrecursionlimit(10**6)\nf = lambda n: n and 1 + f(n - 1)\nf(50_000)",
        "50000",
    );
}

#[test]
fn output_survives_a_limit() {
    let project = Project::new();
    let report =
        project.run_with(Run::new().timeout(Duration::from_secs(1)), "print('a', end='')\nwhile True: pass");
    assert_eq!((report.outcome, &*report.stdout_text()), (Outcome::TimedOut, "a"));
    let report = project.run("print('a')\nbytearray(1 << 30)");
    assert_eq!((report.outcome, &*report.stdout_text()), (Outcome::OutOfMemory, "a\n"));
}

#[test]
fn long_and_buffered_output_arrives_whole() {
    let project = Project::new();
    for source in [
        "print('é' * 1_500_000, end='')",
        "import sys; sys.stdout.buffer.write(memoryview('é'.encode() * 1_500_000).cast('I'));",
        "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print('é' * 1_499_999, end='é')",
    ] {
        assert!(printed(project.run(source)) == "é".repeat(1_500_000), "{source}");
    }
}

#[test]
fn each_run_starts_clean_with_its_own_random_numbers() {
    let project = Project::new();
    let source = "
import builtins, json, os, random, secrets, sqlite3, sys, time, uuid
assert not hasattr(json, 'mark') and not hasattr(builtins, '_') and not os.environ
assert not {'mark', 'Counter', 'first'} & set(globals()) and 0 <= time.process_time() < 3600
json.mark = mark = os.environ['MARK'] = 'left over'
print(random.random(), random.Random().random(), uuid.uuid4(), secrets.token_hex())
sqlite3.connect(':memory:').execute('select random()').fetchone()[0]";
    let mut seen = std::collections::HashSet::new();
    // Some of these get a spare instance, and some do not wait for one.
    for pause in [0, 0, 0, 200, 200] {
        std::thread::sleep(Duration::from_millis(pause));
        for value in printed(project.run(source)).split_whitespace() {
            assert!(seen.insert(value.to_owned()), "{value} came twice");
        }
    }
    assert_eq!(seen.len(), 25);
}

#[test]
fn a_script_runs_the_same_however_it_was_saved() {
    let project = Project::new();
    let source = "# -*- coding: utf-8 -*-\ntext = '''é\n''' + \\\n    'x'\ntext\n";
    let marked = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    for saved in
        [source.into(), marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
    {
        std::fs::write::<_, Vec<u8>>(project.tree.join("job.py"), saved).unwrap();
        let output = transom().current_dir(project.tree.path()).args(["run", "job.py"]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "'é\\nx'\n", "{output:?}");
    }
    project.prints(&marked, "'é\\nx'");
}

#[test]
fn only_indented_code_is_dedented() {
    let project = Project::new();
    project.prints("\n  # A comment\n  x = 1\n  x", "1");
    project.prints("  # A comment\n'''a\n  \nb'''", r"'a\n  \nb'");
}
