//! Each option through each interface, against the usual tool for the job.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use transom::{Entry, Kind, List, View, Workspace};
use transom_tests::mcp::{self, StdioServer};
use transom_tests::{Host, transom};

use crate::peers::{output, rg, wait_until_idle};
use crate::routes::{Guests, InGuest, by_call, count_rows, pages};
use crate::timing::{geometric_mean, header, median_ms, row};

struct Case {
    label: &'static str,
    /// A shell command.
    peer: String,
    /// Our command's arguments.
    args: Vec<String>,
    request: Value,
}

fn grep_cases(rg: &str) -> Vec<Case> {
    let case = |label, flags: &str, pattern: &str, mode: &str, mut request: Value| {
        (request["op"], request["pattern"]) = (json!("grep"), json!(pattern));
        (request["output_mode"], request["limit"]) = (json!(mode), json!(0));
        let theirs = flags.replace("-U", "-U --multiline-dotall").replace("--sort ", "--sortr ");
        let ours = ["grep", "--limit", "0", "-e", pattern].into_iter().chain(flags.split_whitespace());
        let peer = format!("{rg} -n {theirs} -e '{pattern}'");
        Case { label, peer, args: ours.map(Into::into).collect(), request }
    };
    let files = "files_with_matches";
    vec![
        case("Files", "-l", "static", files, json!({})),
        case("Counts", "-c", "static", "count", json!({})),
        case("Files without a match", "--files-without-match", "License", "files_without_match", json!({})),
        case("Context", "-C 3", "timeout", "content", json!({ "context": 3 })),
        case("Only the matches", "-o", r"\w+_lock\w*", "content", json!({ "only_matching": true })),
        case(
            "Whole words, any case",
            "-w -i",
            "retry",
            "content",
            json!({ "word": true, "ignore_case": true }),
        ),
        case("Multiline", "-U", r"if \(err\)\s+goto \w+", "content", json!({ "multiline": true })),
        case("Inverted counts", "-v -c", ";", "count", json!({ "invert": true })),
        case("No literal", "-c", r"^\s+\w+\s+\w+$", "count", json!({})),
        case("Not ASCII", "-l", r"[à-ÿ]\w", files, json!({})),
        case("One type", "-t py", "import", "content", json!({ "type": "py" })),
        case("Newest first", "-l --sort modified", "timeout", files, json!({ "sort": "modified" })),
    ]
}

fn cases(tree: &Path, view: &View) -> Vec<Case> {
    let all = view.list(&List { depth: u32::MAX, ..List::new(".") }).unwrap().listings.remove(0).entries;
    let is_text =
        |entry: &&Entry| view.read(&transom::Read { limit: 1, ..transom::Read::new(&entry.path) }).is_ok();
    let mut by_size: Vec<_> = all.iter().collect();
    by_size.sort_by_key(|entry| entry.size);
    let largest = &by_size.into_iter().rfind(is_text).unwrap().path;
    let lines = std::fs::read(tree.join(largest)).unwrap().iter().filter(|&&byte| byte == b'\n').count();
    let (line, offset) = (lines * 9 / 10 + 1, all.len());
    let is_plain_dir =
        |entry: &&Entry| entry.kind == Kind::Dir && entry.denied.is_none() && !entry.path.contains(' ');
    let dirs: Vec<_> = all.iter().filter(is_plain_dir).map(|entry| &*entry.path).take(200).collect();

    let rg = format!("{:?}", rg(tree)).split_once("&& ").unwrap().1.to_string();
    let case = |label, peer, ours: &str, request| Case {
        label,
        peer,
        args: ours.split(' ').map(Into::into).collect(),
        request,
    };
    let others = [
        case(
            "A deep offset",
            format!("{rg} -n --sort path return | tail -n +{} | head -n 250", offset + 1),
            &format!("grep return --offset {offset}"),
            json!({ "op": "grep", "pattern": "return", "output_mode": "content", "offset": offset, "limit": 250 }),
        ),
        case(
            "The newest files",
            format!("{rg} --files --sortr modified | head -n 100"),
            "glob * --sort modified",
            json!({ "op": "glob", "pattern": "*", "sort": "modified", "limit": 100 }),
        ),
        case(
            "The whole tree, with sizes",
            "find . -name .git -prune -o -printf '%p %s\\n'".into(),
            "ls --depth 99 --limit 0",
            json!({ "op": "ls", "paths": ["."], "depth": 99, "limit": 0 }),
        ),
        case(
            "A batch of up to 200 listings",
            format!("ls -lA {}", dirs.join(" ")),
            &format!("ls --limit 0 {}", dirs.join(" ")),
            json!({ "op": "ls", "paths": dirs, "depth": 1, "limit": 0 }),
        ),
        case(
            "Lines far into the largest file",
            format!("tail -n +{line} '{largest}' | head -n 100"),
            &format!("read {largest} --line {line} --limit 100"),
            json!({ "op": "read", "path": largest, "line": line, "limit": 100 }),
        ),
    ];
    grep_cases(&rg).into_iter().chain(others).collect()
}

pub(crate) fn run(tree: &Path) {
    let mut host = Host::call(tree, &[]);
    let mut server = StdioServer::spawn(&mut mcp::command(tree, &[]));
    let (workspace, guests) = (Workspace::builder(tree).index(true).open().unwrap(), Guests::new());
    workspace.wait_for_index();
    wait_until_idle(server.process.0.id());
    let routes = ["command", "Rust", "`call`", "MCP", "Rust guest", "Python", "JavaScript"];
    header(&[&["Times as fast as the peer", "rows", "peer, ms"][..], &routes].concat());
    let mut all = Vec::new();
    for Case { label, peer, args, request } in cases(tree, &workspace) {
        let peer = median_ms(|| output(Command::new("sh").arg("-c").arg(&peer).current_dir(tree)));
        let answer = pages(&workspace, &request);
        let (rows, is_one_page) = (count_rows(&answer), answer.len() == 1);
        // The command gives one page, and a tool's reply is cut to suit a model.
        let fits_a_reply = is_one_page && answer[0].to_string().len() < 40 << 10;
        drop(answer);
        let mut arguments = request.clone();
        let tool = arguments.as_object_mut().unwrap().remove("op").unwrap();
        let in_guest = |ask: InGuest| median_ms(|| assert_eq!(ask(&guests, &workspace, &request), rows));
        let ratios = [
            is_one_page.then(|| median_ms(|| output(transom().args(&args).current_dir(tree)))),
            Some(median_ms(|| pages(&workspace, &request))),
            Some(median_ms(|| by_call(&mut host, &request))),
            fits_a_reply
                .then(|| median_ms(|| server.call(tool.as_str().unwrap(), arguments.clone()).unwrap())),
            Some(in_guest(Guests::by_rust)),
            Some(in_guest(Guests::by_python)),
            Some(in_guest(Guests::by_javascript)),
        ];
        let ratios = ratios.map(|ours| ours.map_or(f64::NAN, |ours| peer / ours));
        row(label, &[&[rows as f64, peer][..], &ratios].concat());
        all.push(ratios);
    }
    let means: Vec<_> =
        (0..routes.len()).map(|at| geometric_mean(all.iter().map(|ratios| ratios[at]))).collect();
    row("Geometric mean", &[&[f64::NAN; 2][..], &means].concat());
}
