//! The tools as a model is told of them, and how its calls are taken.

use serde_json::{Value, json};
use transom::{Cancel, Kind, Verdict, Workspace};
use transom_cli::tools::Tools;
use transom_tests::mcp::{StdioServer, command, request, tool_call};
use transom_tests::{Tree, sandbox};

use crate::serve;

fn listed(server: &mut StdioServer) -> Vec<Value> {
    server.ask(&request(1, "tools/list", json!({})))["result"]["tools"].as_array().unwrap().clone()
}

#[test]
fn five_read_only_tools_fit_in_9000_bytes_of_plain_schema() {
    let tools = listed(&mut serve(json!({}), &[]).0);
    assert_eq!(
        tools.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["glob", "grep", "ls", "read", "outline", "run"]
    );
    let all = json!(tools).to_string();
    assert!(all.len() < 9000, "{}", all.len());
    for awkward in ["$ref", "$schema", "oneOf", "null", "\"format\"", "[`"] {
        assert!(!all.contains(awkward), "{awkward}");
    }
    for tool in tools {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        let fields = tool["inputSchema"]["properties"].as_object().unwrap();
        assert!(
            fields.values().all(|field| field["type"].is_string() || field["anyOf"].is_array()),
            "{tool}"
        );
    }
}

#[test]
fn the_example_and_the_signatures_in_the_run_tool_work() {
    let (mut server, _tree) =
        serve(json!({ "a.py": "# TODO\n# TODO\n", "b.md": "TODO" }), &["--tools", "run"]);
    let description = listed(&mut server)[0]["description"].as_str().unwrap().to_owned();
    let example = description.split_once("Example:\n").unwrap().1;
    assert_eq!(server.call("run", json!({ "code": example })).unwrap(), "[('a.py', 2)]\n");
    let code = "m = grep('TODO', path='.', glob='a*', type='py', ignore_case=True, literal=True, multiline=False, context=1)[0]
e = ls('.', depth=1)[0]
print(m.path, m.line, m.text, *m.before, *m.after, e.path, e.kind, e.size)
print(*glob('*', path='.', exclude='*.py', kind='file'), read('a.py', line=2, limit=1), end='')";
    let printed = server.call("run", json!({ "code": code })).unwrap();
    assert_eq!(printed, "a.py 1 # TODO # TODO a.py file 14\nb.md # TODO\n");
    for language in ["javascript", "typescript"] {
        let run =
            json!({ "code": "console.log(grep('todo', { ignoreCase: true }).length)", "language": language });
        assert_eq!(server.call("run", run).unwrap(), "3\n");
    }
}

#[test]
fn a_tool_that_is_not_served_cannot_be_called() {
    let (mut server, _tree) = serve(json!({ "a": "" }), &["--tools", "ls,glob"]);
    assert_eq!(listed(&mut server).len(), 2);
    assert_eq!(server.call("glob", json!({ "pattern": "*" })).unwrap(), "a\n");
    let error = &server.ask(&tool_call(2, "read", json!({ "path": "a" })))["error"];
    assert_eq!(error["code"], -32602);
    assert!(error["message"].as_str().unwrap().ends_with("no tool `read`; use glob, ls"), "{error}");
}

#[test]
fn an_answer_is_text_sent_once_and_slips_pass() {
    let (mut server, tree) = serve(json!({ "a.txt": "one\ntwo\n" }), &[]);
    let slips = json!({ "pattern": "TWO", "-i": "true", "-B": "1", "glob": "*.txt", "type": null, "path": tree.path() });
    let content = json!([{ "type": "text", "text": "a.txt\n1-one\n2:two\n" }]);
    assert_eq!(
        server.ask(&tool_call(1, "grep", slips))["result"],
        json!({ "content": content, "isError": false })
    );
    let bare = server.ask(&request(2, "tools/call", json!({ "name": "ls" })));
    assert_eq!(bare["result"]["content"][0]["text"], "./\n  a.txt  8 B\n");
}

#[test]
fn a_failure_is_a_tool_error_that_says_what_to_try() {
    let (mut server, _tree) = serve(json!({ "src/a": "", ".env": "KEY" }), &["--memory", "64MiB"]);
    let trap = r#"(module (memory (export "memory") 1) (func (export "_start") unreachable))"#;
    for (tool, arguments, says) in [
        ("read", json!({ "path": "src/b" }), "list \"src\""),
        ("read", json!({ "path": ".env" }), "access-denied"),
        ("read", json!({ "path": "/elsewhere" }), "use a path relative to its root"),
        ("grep", json!({ "pattern": "a(?=b)" }), "not supported"),
        ("glob", json!({ "pattern": "*", "patern": 1 }), "no such field; use pattern"),
        ("run", json!({}), "needs either `code` or `wasm`"),
        ("run", json!({ "code": "print('so far')\n1 / 0" }), "so far\n[stderr]\nTraceback"),
        ("run", json!({ "code": "raise SystemExit(3)" }), "[Failed with exit code 3;"),
        ("run", json!({ "code": "while True: pass", "timeout_ms": "50" }), "timed out; narrow"),
        ("run", json!({ "code": "'x' * 10**8" }), "memory"),
        ("run", json!({ "code": trap, "language": "wat" }), "[Failed: trapped"),
    ] {
        let why = server.call(tool, arguments).unwrap_err();
        assert!(why.contains(says), "{why}");
    }
    assert_eq!(server.call("run", json!({ "code": "pass" })).unwrap(), "[Note: it printed nothing]\n");
}

#[test]
fn a_repl_keeps_its_variables() {
    let (mut server, _tree) = serve(json!({ "a": "" }), &[]);
    server.call("run", json!({ "code": "names = glob('*')", "repl": "r" })).unwrap();
    assert_eq!(server.call("run", json!({ "code": "names[0]", "repl": "r" })).unwrap().trim(), "'a'");
}

#[test]
fn the_library_dispatches_for_a_view_and_a_sandbox() {
    let tree = Tree::new(json!({ "a": "", "b": "" }));
    let only_a = |path: &str, _: Kind| if path == "a" { Verdict::Allow } else { Verdict::Hide };
    let (view, sandbox) = (Workspace::open(tree.path()).unwrap().narrow(only_a), sandbox().build().unwrap());
    let tools = Tools::default().only(&["glob", "run"]).unwrap();
    let call = |tool, arguments: Value| {
        let reply = tools.call(&view, &sandbox, tool, arguments.as_object().unwrap().clone(), &Cancel::new());
        (reply.text, reply.is_error)
    };
    assert_eq!(call("glob", json!({ "pattern": "*" })), ("a\n".into(), false));
    assert_eq!(call("run", json!({ "code": "print(*glob('*'))" })), ("a\n".into(), false));
    assert!(matches!(call("ls", json!({})), (why, true) if why.contains("use glob, run")));
    assert!(tools.only(&["write"]).unwrap_err().to_string().contains("no tool `write`"));
}

#[test]
fn every_tool_takes_the_argument_that_gemini_cli_adds() {
    let tree = Tree::new(json!({ "a": "needle\n" }));
    let mut server = StdioServer::spawn(&mut command(tree.path(), &[]));
    for (tool, mut arguments) in [
        ("glob", json!({ "pattern": "*" })),
        ("grep", json!({ "pattern": "needle" })),
        ("ls", json!({})),
        ("read", json!({ "path": "a" })),
        ("run", json!({ "code": "print(1)" })),
    ] {
        let plain = server.call(tool, arguments.clone()).unwrap();
        arguments["wait_for_previous"] = json!(true);
        assert_eq!(server.call(tool, arguments.clone()), Ok(plain));
        arguments["wait_for_next"] = json!(true);
        assert!(server.call(tool, arguments).unwrap_err().contains("no such field"));
    }
}

#[test]
fn strict_schemas_require_every_field_and_a_call_that_fills_them_with_nothing_works() {
    fn check(schema: &Value) {
        assert!(schema.get("default").is_none(), "{schema}");
        if let Some(fields) = schema["properties"].as_object() {
            assert_eq!(schema["required"], json!(fields.keys().collect::<Vec<_>>()));
            assert_eq!(schema["additionalProperties"], false);
            fields.values().for_each(check);
        }
        schema
            .get("items")
            .into_iter()
            .chain(schema["anyOf"].as_array().into_iter().flatten())
            .for_each(check);
    }
    let (mut server, _tree) = serve(json!({ "a.md": "# needle\n" }), &[]);
    for tool in Tools::default().strict(true).definitions() {
        let schema = json!(tool.input_schema);
        check(&schema);
        let given = match tool.name {
            "glob" => json!({ "pattern": "*" }),
            "grep" => json!({ "pattern": "needle" }),
            "ls" => json!({}),
            "run" => json!({ "code": "1" }),
            _ => json!({ "path": "a.md" }),
        };
        let mut filled = given.clone();
        for (name, field) in schema["properties"].as_object().unwrap() {
            if given.get(name).is_none() {
                assert!(field.to_string().contains("\"null\""), "{name}: {field}");
                filled[name] = if name == "timeout_ms" { json!(0) } else { Value::Null };
            }
        }
        assert_eq!(server.call(tool.name, filled).unwrap(), server.call(tool.name, given).unwrap());
    }
}
