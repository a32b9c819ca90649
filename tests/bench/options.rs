//! Each option through the command line and a warm `call`, against the usual tool for the job.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use transom::{List, Workspace};
use transom_tests::{Host, transom};

use crate::peers::{output, rg};
use crate::timing::{header, median_ms, row};

/// A label, the peer's shell command, our command's arguments, and the same request in JSON.
fn cases(tree: &Path) -> Vec<(String, String, Vec<String>, Value)> {
    let all = Workspace::open(tree).unwrap().list(&List { depth: u32::MAX, ..List::new(".") }).unwrap();
    let largest = &all.listings[0].entries.iter().max_by_key(|entry| entry.size).unwrap().path;
    let line =
        std::fs::read(tree.join(largest)).unwrap().iter().filter(|&&byte| byte == b'\n').count() * 9 / 10 + 1;
    let rg = format!("{:?}", rg(tree)).split_once("&& ").unwrap().1.to_string();
    let grep = |label: &str, flags: &str, pattern: &str, mut request: Value| {
        (request["op"], request["pattern"], request["limit"]) = (json!("grep"), json!(pattern), json!(0));
        let theirs = flags.replace("-U", "-U --multiline-dotall").replace("--sort ", "--sortr ");
        let ours = ["grep", "--limit", "0", "-e", pattern].into_iter().chain(flags.split_whitespace());
        (label.into(), format!("{rg} -n {theirs} -e '{pattern}'"), ours.map(Into::into).collect(), request)
    };
    let other = |label: &str, theirs: String, ours: &str, request: Value| {
        (label.into(), theirs, ours.split(' ').map(Into::into).collect(), request)
    };
    vec![
        grep("Files", "-l", "static", json!({})),
        grep("Counts", "-c", "static", json!({ "output_mode": "count" })),
        grep(
            "Files without a match",
            "--files-without-match",
            "License",
            json!({ "output_mode": "files_without_match" }),
        ),
        grep("Context", "-C 3", "timeout", json!({ "context": 3 })),
        grep("Only the matches", "-o", r"\w+_lock\w*", json!({ "only_matching": true })),
        grep(
            "Whole words, any case",
            "-w -i",
            "retry",
            json!({ "output_mode": "content", "word": true, "ignore_case": true }),
        ),
        grep(
            "Multiline",
            "-U",
            r"if \(err\)\s+goto \w+",
            json!({ "output_mode": "content", "multiline": true }),
        ),
        grep("Inverted counts", "-v -c", ";", json!({ "output_mode": "count", "invert": true })),
        grep("No literal", "-c", r"^\s+\w+\s+\w+$", json!({ "output_mode": "count" })),
        grep("Not ASCII", "-l", r"[à-ÿ]\w", json!({})),
        grep("One type", "-t py", "import", json!({ "output_mode": "content", "type": "py" })),
        grep("Newest first", "-l --sort modified", "timeout", json!({ "sort": "modified" })),
        other(
            "A deep offset",
            format!("{rg} -n --sort path static | tail -n +100001 | head -n 250"),
            "grep static --offset 100000",
            json!({ "op": "grep", "pattern": "static", "output_mode": "content", "offset": 100_000 }),
        ),
        other(
            "The newest files",
            format!("{rg} --files --sortr modified | head -n 100"),
            "glob * --sort modified",
            json!({ "op": "glob", "pattern": "*", "sort": "modified" }),
        ),
        other(
            "The whole tree, with sizes",
            "find . -name .git -prune -o -printf '%p %s\\n'".into(),
            "ls --depth 99 --limit 0",
            json!({ "op": "ls", "depth": 99, "limit": 0 }),
        ),
        other(
            "Lines far into the largest file",
            format!("tail -n +{line} '{largest}' | head -n 100"),
            &format!("read {largest} --line {line} --limit 100"),
            json!({ "op": "read", "path": largest, "line": line, "limit": 100 }),
        ),
    ]
}

pub(crate) fn run(tree: &Path) {
    let mut host = Host::call(tree, &[]);
    header(&[
        "",
        "peer, ms",
        "command, ms",
        "warm `call`, ms",
        "command, times as fast",
        "`call`, times as fast",
    ]);
    for (label, theirs, ours, request) in cases(tree) {
        let peer = median_ms(|| output(Command::new("sh").arg("-c").arg(&theirs).current_dir(tree)));
        let command = median_ms(|| output(transom().args(&ours).current_dir(tree)));
        let call = median_ms(|| assert!(host.ask_raw(request.to_string().as_bytes()).starts_with("[true")));
        row(&label, &[peer, command, call, peer / command, peer / call]);
    }
}
