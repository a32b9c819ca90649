//! Each option through each interface, against the usual tool for the job.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use transom::{Answer, Entry, Kind, List, View, Workspace};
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

/// What is known of a case's answer.
struct Size {
    rows: usize,
    is_one_page: bool,
    /// An MCP tool's reply is cut to suit a model.
    fits_a_reply: bool,
}

impl Size {
    fn of(pages: &[Answer]) -> Self {
        let is_one_page = pages.len() == 1;
        let fits_a_reply = is_one_page && pages[0].to_string().len() < 40 << 10;
        Self { rows: count_rows(pages), is_one_page, fits_a_reply }
    }
}

/// The time of each case by each route. Only one index at a time is in memory.
pub(crate) fn run(tree: &Path) {
    let (workspace, guests) = (Workspace::builder(tree).index(true).open().unwrap(), Guests::new());
    workspace.wait_for_index();
    let cases = cases(tree, &workspace);
    let sizes: Vec<_> = cases.iter().map(|case| Size::of(&pages(&workspace, &case.request))).collect();
    let column = |time: &mut dyn FnMut(&Case, &Size) -> Option<f64>| -> Vec<f64> {
        cases.iter().zip(&sizes).map(|(case, size)| time(case, size).unwrap_or(f64::NAN)).collect()
    };
    let rust = column(&mut |case, _| Some(median_ms(|| pages(&workspace, &case.request))));
    let [guest, python, javascript] = [Guests::by_rust as InGuest, Guests::by_python, Guests::by_javascript]
        .map(|ask| {
            column(&mut |case, size| {
                Some(median_ms(|| assert_eq!(ask(&guests, &workspace, &case.request), size.rows)))
            })
        });
    drop((workspace, guests));

    let mut host = Host::call(tree, &[]);
    let call = column(&mut |case, _| Some(median_ms(|| by_call(&mut host, &case.request))));
    drop(host);

    let mut server = StdioServer::spawn(&mut mcp::command(tree, &[]));
    wait_until_idle(server.process.0.id());
    let mcp = column(&mut |case, size| {
        let mut arguments = case.request.clone();
        let tool = arguments.as_object_mut().unwrap().remove("op").unwrap();
        let mut ask = || server.call(tool.as_str().unwrap(), arguments.clone()).unwrap();
        size.fits_a_reply.then(|| median_ms(&mut ask))
    });
    drop(server);

    // The command is timed right after its peer, as their times are close.
    let mut peer = Vec::new();
    let command = column(&mut |case, size| {
        peer.push(median_ms(|| output(Command::new("sh").arg("-c").arg(&case.peer).current_dir(tree))));
        size.is_one_page
            .then(|| median_ms(|| output(transom().args(&case.args).arg("--no-index").current_dir(tree))))
    });

    let routes = [
        ("command", command),
        ("Rust", rust),
        ("`call`", call),
        ("MCP", mcp),
        ("Rust guest", guest),
        ("Python", python),
        ("JavaScript", javascript),
    ];
    header(
        &[&["Times as fast as the peer", "rows", "peer, ms"][..], &routes.each_ref().map(|route| route.0)]
            .concat(),
    );
    for (at, case) in cases.iter().enumerate() {
        let ratios = routes.each_ref().map(|(_, times)| peer[at] / times[at]);
        row(case.label, &[&[sizes[at].rows as f64, peer[at]][..], &ratios].concat());
    }
    let means =
        routes.map(|(_, times)| geometric_mean(peer.iter().zip(times).map(|(peer, ours)| peer / ours)));
    row("Geometric mean", &[&[f64::NAN; 2][..], &means].concat());
}
