//! The one-shot commands' flags and statuses.

use serde_json::{Value, json};
use transom_tests::{Host, Tree, comparable};

use crate::ran;

fn tree() -> Tree {
    Tree::new(json!({
        ".gitignore": "out\n", ".dot": "foo\n", "out/o.rs": "foo\n", "old": { "hex": "666f6fe90a" },
        "src/a.rs": "one\nFoo bar\nfood\nf.o -x\nfoo\n", "src/B.py": "foo\n", "src/sub/c.rs": "bar\n",
    }))
}

#[test]
fn each_flag_is_its_field_and_changes_the_answer() {
    let tree = tree();
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    std::fs::File::open(tree.join("src/a.rs")).unwrap().set_modified(later).unwrap();
    let mut host = Host::call(tree.path(), &["--no-index"]);
    let walk = json!({
        "-u": { "ignored": true }, "--no-hidden": { "dotfiles": false }, "--limit 1": { "limit": 1 }, "--offset 1": { "offset": 1 },
    });
    let grep = json!({
        "src": { "path": "src" }, "-g *.rs -g .dot": { "glob": ["*.rs", ".dot"] }, "-g !src": { "glob": "!src" },
        "--exclude src": { "exclude": "src" }, "-t py": { "type": "py" }, "-l": { "output_mode": "files_with_matches" },
        "-c": { "output_mode": "count" }, "--files-without-match": { "output_mode": "files_without_match" },
        "-in": { "ignore_case": true }, "-F": { "literal": true }, "-w": { "word": true }, "-v": { "invert": true },
        "-o": { "only_matching": true }, "-A 1": { "after": 1 }, "-B 1": { "before": 1 }, "-C 1": { "context": 1 },
        "-M 3": { "max_columns": 3 }, "-E latin1": { "encoding": "latin1" }, "--sort modified": { "sort": "modified" },
        "src/B.py .dot": { "path": ["src/B.py", ".dot"] }, "-T py": { "type_not": "py" }, "-m 1": { "max_count": 1 },
        "-uu -ii -A 2 -A 1": { "ignored": true, "ignore_case": true, "after": 1 },
    });
    let glob = json!({
        "src": { "path": "src" }, "--exclude sub": { "exclude": "sub" }, "--kind any": { "kind": "any" },
        "-i": { "ignore_case": true }, "--sort modified": { "sort": "modified" },
    });
    let read = json!({ "--line 2": { "line": 2 }, "--line -2": { "line": -2 }, "--limit 1": { "limit": 1 }, "-M 2": { "max_columns": 2 } });
    for (args, request, flags) in [
        ("grep f.o", json!({ "op": "grep", "pattern": "f.o", "output_mode": "content" }), vec![&walk, &grep]),
        ("glob [.a-z]*", json!({ "op": "glob", "pattern": "[.a-z]*" }), vec![&walk, &glob]),
        (
            "ls",
            json!({ "op": "ls" }),
            vec![&walk, &json!({ "-d 2": { "depth": 2 }, "src .": { "paths": ["src", "."] } })],
        ),
        ("read src/a.rs", json!({ "op": "read", "path": "src/a.rs" }), vec![&read]),
    ] {
        let answer = |flags: &str| {
            comparable(serde_json::from_str(&ran(&tree, &format!("{args} {flags}")).printed()).unwrap())
        };
        let plain = answer("--json");
        assert_eq!(plain, comparable(host.ask(&request))[1]);
        for (flag, fields) in flags.into_iter().flat_map(|flags| flags.as_object().unwrap()) {
            let mut request = request.clone();
            request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            let flagged = answer(&format!("{flag} --json"));
            assert_eq!(flagged, comparable(host.ask(&request))[1], "{args} {flag}");
            assert_ne!(flagged, plain, "{args} {flag}");
        }
    }
}

#[test]
fn patterns_can_be_flags_and_several() {
    let tree = tree();
    assert_eq!(ran(&tree, "grep -e -x src").printed(), "src/a.rs:4:f.o -x\n");
    assert_eq!(ran(&tree, "grep -e (?i)^ONE -e Foo src").printed(), "src/a.rs:1:one\nsrc/a.rs:2:Foo bar\n");
    assert_eq!(ran(&tree, "grep -F -e f.o -e ( src").printed(), "src/a.rs:4:f.o -x\n");
}

#[test]
fn case_and_line_flags_select_what_ripgreps_do() {
    let tree = tree();
    for (args, lines) in [
        ("-S foo", "2 3 5"),
        ("-S Foo", "2"),
        (r"-S \Afoo\W", "2"),
        ("-S [A-Z]oo", "2"),
        (r"-S \p{Lu}", "2"),
        ("-SF f.O", ""),
        ("-S -e foo -e ONE", "3 5"),
        ("-i -S Foo", "2"),
        ("-S -i Foo", "2 3 5"),
        ("-S -s foo", "3 5"),
        ("-x one|foo", "1 5"),
        ("-xF f.o", ""),
        ("-wxi foo", "5"),
        ("-xwi foo", "2 5"),
        ("-m 2 -v one", "2 3"),
        ("-m 0 foo", ""),
    ] {
        let ran = ran(&tree, &format!("grep {args} src/a.rs"));
        let found: Vec<_> =
            ran.stdout.lines().filter_map(|row| row.strip_prefix("src/a.rs:")?.get(..1)).collect();
        assert_eq!((found.join(" "), ran.status), (lines.into(), lines.is_empty().into()), "{args}");
    }
    ran(&tree, "grep -x a)(b").failed(2, "position 2");
}

#[test]
fn quiet_gives_only_the_status() {
    for (args, status) in
        [("grep -q foo", 0), ("grep -q --json foo", 0), ("grep -q kiwi", 1), ("grep -q foo none", 2)]
    {
        let ran = ran(&tree(), args);
        assert_eq!((ran.status, &*ran.stdout, ran.stderr.is_empty()), (status, "", status < 2), "{args}");
    }
}

#[test]
fn a_cursor_resumes_in_another_process() {
    let tree = tree();
    let page: Value = serde_json::from_str(&ran(&tree, "glob * src --limit 2 --json").printed()).unwrap();
    let args = format!("glob * src --cursor {}", page["next_cursor"].as_str().unwrap());
    assert_eq!(ran(&tree, &args).printed(), "src/sub/c.rs\n");
}

#[test]
fn paths_are_from_the_root_and_an_absolute_one_is_the_hosts() {
    let tree = tree();
    assert_eq!(ran(&tree, "glob *.rs sub --root src").printed(), "sub/c.rs\n");
    assert_eq!(ran(&tree, "glob $ROOT/src/*.py").printed(), "src/B.py\n");
    assert_eq!(ran(&tree, "read $ROOT/src/B.py").printed(), "foo\n");
    for args in ["read /src/B.py", "glob /src/*", "read $ROOT/.dot --root src", "ls .. --root src"] {
        ran(&tree, args).failed(2, "outside-root");
    }
}

#[test]
fn the_status_is_1_for_no_match_and_2_for_a_failure() {
    let tree = tree();
    for args in ["grep nothing", "glob nothing", "grep nothing --json"] {
        let ran = ran(&tree, args);
        assert_eq!((ran.status, &*ran.stderr), (1, ""));
    }
    for (args, says) in [
        ("grep (", "invalid-pattern"),
        ("read src", "not-a-file"),
        ("ls nowhere --json", "not-found"),
        ("ls --root nowhere", "the root nowhere cannot be opened"),
        ("grep foo --timeout 1ns", "timed-out"),
        ("grep foo --timeout soon", "not a time"),
        ("grep foo -l -c", "cannot be used with"),
        ("find", "unrecognized subcommand"),
    ] {
        let ran = ran(&tree, args);
        assert_eq!(ran.stdout, "");
        ran.failed(2, says);
    }
}

#[test]
fn every_command_has_help_with_an_example_and_completions() {
    let tree = tree();
    let scripts = ["bash", "zsh", "fish"].map(|shell| ran(&tree, &format!("completions {shell}")).printed());
    for name in ["run", "glob", "grep", "ls", "read", "outline", "why", "call", "mcp"] {
        let help = ran(&tree, &format!("{name} --help")).printed();
        assert!(["Example", "--root", "--hide", "--audit"].iter().all(|part| help.contains(part)), "{help}");
        assert!(scripts.iter().all(|script| script.contains(name) && script.contains("hide-from")));
    }
    let complete =
        "COMP_WORDS=(transom grep --hide-); COMP_CWORD=2; _transom transom --hide- grep; echo $COMPREPLY";
    let mut bash = std::process::Command::new("bash");
    let completed = bash.arg("-c").arg(format!("{}\n{complete}", scripts[0])).output().unwrap();
    assert_eq!(completed.stdout, b"--hide-from\n");
    assert!(ran(&tree, "--version").printed().starts_with("transom "));
}

/// The audit log shows the request that a command line became.
#[test]
fn each_field_of_a_request_is_a_flag_that_sets_it() {
    let (tree, logs) = (Tree::new(json!({})), Tree::new(json!({})));
    let tools = transom_cli::tools::Tools::default().definitions();
    for tool in tools.iter().filter(|tool| tool.name != "run") {
        let fields = tool.input_schema["properties"].as_object().unwrap();
        for (name, field) in
            fields.iter().filter(|(name, _)| !["pattern", "path", "paths"].contains(&name.as_str()))
        {
            let flag = name.replace('_', "-");
            let (argument, wanted) = match (field["type"].as_str().unwrap(), field["enum"][1].as_str()) {
                (_, Some(choice)) => (format!("--{flag}={choice}"), json!(choice)),
                ("boolean", _) if field["default"] == true => (format!("--no-{flag}"), json!(false)),
                ("boolean", _) => (format!("--{flag}"), json!(true)),
                ("integer", _) => (format!("--{flag}=7"), json!(7)),
                ("array", _) => (format!("--{flag}=x"), json!(["x"])),
                _ => (format!("--{flag}=x"), json!("x")),
            };
            let log = logs.join(format!("{}-{flag}", tool.name));
            let ran = ran(&tree, &format!("{} x {argument} --audit {}", tool.name, log.display()));
            let line = std::fs::read(&log).unwrap_or_else(|_| panic!("{} {argument}: {ran:?}", tool.name));
            let logged: serde_json::Value = serde_json::from_slice(&line).unwrap();
            assert_eq!(logged["request"][name], wanted, "{} {argument}", tool.name);
        }
    }
}

#[test]
fn mounts_replace_the_default_root_and_policy_files_can_be_turned_off() {
    let tree = Tree::new(json!({ "a/x.txt": "", "b/y.txt": "", "b/transom.toml": "hide = ['y.txt']" }));
    assert_eq!(ran(&tree, "glob *.txt --mount one=a --mount two=b").printed(), "one/x.txt\n");
    assert_eq!(
        ran(&tree, "glob *.txt --root a --mount two=b --no-policy-files").printed(),
        "two/y.txt\nx.txt\n"
    );
    ran(&tree, "ls --mount a").failed(2, "give a name and a directory");
}
