//! The examples in `docs/mcp.md`.

use std::process::Command;

use serde_json::{Value, json};
use transom_tests::mcp::{HttpServer, StdioServer, TOKEN};
use transom_tests::{Tree, fits, project_dir, transom};

use crate::Log;

fn blocks(kind: &str) -> Vec<String> {
    let manual = std::fs::read_to_string(project_dir().join("docs/mcp.md")).unwrap();
    let blocks = manual.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| Some(block.strip_prefix(kind)?.strip_prefix('\n')?.into())).collect()
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(Into::into).collect()
}

#[test]
fn each_configuration_starts_a_server() {
    let tree = Tree::new(json!({ "a": "" }));
    let lists = [blocks("json"), blocks("toml")]
        .concat()
        .into_iter()
        .filter_map(|block| serde_json::from_str(&block[block.find("[\"mcp\"")?..=block.rfind(']')?]).ok());
    let lines = blocks("sh").into_iter().filter_map(|block| Some(words(block.split_once("-- transom ")?.1)));
    let all: Vec<Vec<String>> = lists.chain(lines).collect();
    assert_eq!(all.len(), 4);
    for args in all {
        let is_root = |arg: &str| ["/path/to/project", "${workspaceFolder}"].contains(&arg);
        let args = args.iter().map(|arg| if is_root(arg) { tree.path().as_os_str() } else { arg.as_ref() });
        assert_eq!(
            StdioServer::spawn(transom().args(args)).call("glob", json!({ "pattern": "*" })).unwrap(),
            "a\n"
        );
    }
}

#[test]
fn the_http_call_is_answered_and_logged_as_shown() {
    let (tree, log) = (Tree::new(json!({ ".env": "" })), Log::new());
    let server = HttpServer::start(tree.path(), &["--audit", &log.path]);
    let curl = blocks("sh").into_iter().find(|block| block.starts_with("curl")).unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(curl.replace("127.0.0.1:8080", &server.address.to_string()));
    let answer = shell.env("TRANSOM_TOKEN", TOKEN).env("no_proxy", "*").output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&answer).unwrap()["result"]["isError"], true);

    let mut shown: Value = serde_json::from_str(blocks("json").last().unwrap()).unwrap();
    let logged = log.lines().remove(0);
    for varying in ["time", "duration_ms"] {
        shown[varying] = logged[varying].clone();
    }
    assert!(fits(&shown, &logged) && fits(&logged, &shown), "{logged}");
}
