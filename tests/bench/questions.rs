//! Questions about a repository, answered by scripts and checked against native Python over ripgrep.

use std::path::Path;
use std::process::Command;

use serde_json::{Map, Value};
use transom::{Request, Workspace};
use transom_tests::sandbox;

use crate::peers::workspace;
use crate::python::script;
use crate::timing::{header, row};

/// The text that a model would read for the same rows, in one page.
fn tool_bytes(workspace: &Workspace, call: &str) -> usize {
    let (op, mut fields): (String, Map<String, Value>) = serde_json::from_str(call).unwrap();
    fields.insert("limit".into(), 0.into());
    workspace.answer(&Request::from_json(&op, fields).unwrap()).unwrap().to_string().len()
}

pub(crate) fn run(tree: &Path) {
    let (sandbox, workspace) = (sandbox().build().unwrap(), workspace(tree).open().unwrap());
    let cells = |[script, printed, calls, tools]: [usize; 4]| {
        [script as f64, printed as f64, calls as f64, tools as f64, tools as f64 / printed as f64]
    };
    let mut total = [0; 4];
    header(&[
        "Question",
        "script, bytes",
        "printed, bytes",
        "tool calls",
        "their output, bytes",
        "times as much",
    ]);
    for paragraph in include_str!("questions.txt").split("\n\n").skip(1) {
        let (question, source) = paragraph.split_once('\n').unwrap();
        let mut native = Command::new("python3");
        let native =
            native.current_dir(tree).args(["-I", "-c", include_str!("native.py"), source]).output().unwrap();
        let calls = String::from_utf8(native.stderr).unwrap();
        assert!(native.status.success(), "{question}\n{calls}");
        let answer = script(&sandbox, &workspace, source);
        assert_eq!(answer, String::from_utf8(native.stdout).unwrap().trim(), "{question}");
        let tools = calls.lines().map(|call| tool_bytes(&workspace, call)).sum();
        let figures = [source.len(), answer.len() + 1, calls.lines().count(), tools];
        total.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
        row(question.trim_start_matches("# "), &cells(figures));
    }
    row("All", &cells(total));
}
