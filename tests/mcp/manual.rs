//! The examples in `docs/mcp.md`.

use serde_json::{Value, json};
use transom_tests::manual::{Page, shell};
use transom_tests::mcp::{HttpServer, StdioServer, TOKEN};
use transom_tests::{Tree, fits, transom};

use crate::Log;

const PAGE: Page = Page("docs/mcp.md");

fn args_of(server: &Value) -> Vec<String> {
    assert_eq!(server["command"], "transom");
    serde_json::from_value(server["args"].clone()).unwrap()
}

#[test]
fn each_configuration_starts_a_server() {
    let tree = Tree::new(json!({ "a": "" }));
    let [desktop, editor, _] =
        PAGE.blocks("json").map(|block| serde_json::from_str::<Value>(&block).unwrap());
    let ([codex], [line, _]) = (PAGE.blocks("toml"), PAGE.blocks("sh"));
    let all = [
        args_of(&desktop["mcpServers"]["transom"]),
        args_of(&editor["servers"]["transom"]),
        args_of(&toml::from_str::<Value>(&codex).unwrap()["mcp_servers"]["transom"]),
        line.split_once("-- transom ").unwrap().1.split_whitespace().map(Into::into).collect(),
    ];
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
    let ([_, curl], [.., line]) = (PAGE.blocks("sh"), PAGE.blocks::<3>("json"));
    let curl = curl.replace("127.0.0.1:8080", &server.address.to_string());
    let answer = shell(tree.path(), &format!("export TRANSOM_TOKEN={TOKEN} no_proxy='*'\n{curl}"));
    assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["result"]["isError"], true);

    let mut shown: Value = serde_json::from_str(&line).unwrap();
    let logged = log.lines().remove(0);
    for varying in ["time", "duration_ms"] {
        shown[varying] = logged[varying].clone();
    }
    assert!(fits(&shown, &logged) && fits(&logged, &shown), "{logged}");
}
