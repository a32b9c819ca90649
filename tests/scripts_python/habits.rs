//! What a model writes out of habit works, or is told what to write instead.

use serde_json::json;
use transom::Run;

use crate::Project;

#[test]
fn rows_read_as_dicts_too() {
    let project = Project::new();
    for (source, expected) in [
        (
            "row = grep('main')[0]; row['path'], row[1], row.get('line'), row.get('no', 0), 'text' in row",
            "('src/app.py', 1, 1, 0, True)",
        ),
        ("entry = ls('src')[0]; entry['name'], entry.get('size', 0), {**entry}['kind']", "('lib', 0, 'dir')"),
        ("dict(grep('main', output_mode='count'))", "{'src/app.py': 1}"),
        (
            "import json; rows = grep('main', output_mode='count'); print(json.dumps([rows, [dict(row) for row in rows]]))",
            r#"[[["src/app.py", 1]], [{"path": "src/app.py", "count": 1}]]"#,
        ),
    ] {
        project.prints(source, expected);
    }
    project.raises("grep('main')[0]['file']", "KeyError", "it has path, line, text");
}

#[test]
fn return_and_await_work_outside_a_function() {
    let project = Project::new();
    project.prints("x = 1\nreturn x + 1", "2");
    project.prints("import asyncio\nx = await asyncio.sleep(0, 3)\nx", "3");
}

#[test]
fn an_empty_answer_says_what_it_skipped_once_in_each_run() {
    let project = Project::new();
    let logs = (0..20).map(|n| (format!("logs{n}/a.log"), json!("kiwi")));
    project.tree.write(&logs.chain([(".gitignore".into(), json!("*.log"))]).collect());
    let stderr = |source| project.run_with(Run::new().repl("notes"), source).stderr_text();
    for _ in 0..2 {
        let note = "transom: skipped 1 as ignored: 'logs1/a.log'; pass ignored=True to include them\n";
        assert_eq!(stderr("for _ in range(50): grep('kiwi', 'logs1')"), note);
    }
    assert_eq!(stderr("for n in range(20): glob('*', f'logs{n}')").lines().count(), 10);
    assert_eq!(stderr("grep('TODO'); ls('logs1')"), "");
}

#[test]
fn a_missing_reader_of_documents_points_to_read() {
    let project = Project::new();
    for (source, is_hinted) in
        [("import lzma", true), ("from docx.shared import Pt", true), ("import numpy", false)]
    {
        assert_eq!(project.run(source).stderr_text().contains("read(path) gives"), is_hinted, "{source}");
    }
}

#[test]
fn javascript_gets_a_hint_and_python_does_not() {
    let project = Project::new();
    let is_hinted = |source| {
        let report = project.run(source);
        assert_eq!(report.exit_code, 1, "{source}");
        report.stderr_text().contains("looks like JavaScript")
    };
    for source in [
        "const rows = grep('a');",
        "console.log(1)",
        "glob('*').map(p => p.length)",
        "// count\nglob('*').length",
        "import fs from 'fs'",
    ] {
        assert!(is_hinted(source), "{source}");
    }
    for source in ["print 'a'", "let = (", "import ast; ast.parse('const a = 1')", "rows", "grep(r'x => y'"] {
        assert!(!is_hinted(source), "{source}");
    }
}
