//! `glob`, `grep`, `ls` and `read`.

use std::process::Command;

use serde_json::{Value, json};
use transom::{Request, Run};
use transom_tests::project_dir;

use crate::{Project, printed};

/// Prints the answer to the request on stdin, with the host's names for its parts.
const RELAY: &str = "
import json, sys
op, request = json.load(sys.stdin)
rows = getattr(transom, op)(**request)
plain = lambda rows: [row if isinstance(row, str) else row._asdict() for row in rows]
print(json.dumps({'text': rows} if op == 'read' else
    {'rows': plain(rows), 'truncated': rows.truncated, 'skipped': plain(rows.skipped)}))";

fn without_nulls(rows: &Value) -> Value {
    let mut rows = rows.as_array().cloned().unwrap_or_default();
    rows.iter_mut().filter_map(Value::as_object_mut).for_each(|row| row.retain(|_, value| !value.is_null()));
    rows.into()
}

#[test]
fn rows_are_the_hosts_however_small_the_pages() {
    let mut project = Project::new();
    let odd = json!({ "join": [["x 🦀 é\n", 1500], ["x \0 \0\n", 2], ["\n", 2], ["x", 6000]] });
    project.tree.write(&json!({
        "odd.txt": odd, "latin.txt": { "hex": "7820e90a" }, "pipe": { "fifo": true }, "empty": null,
        ".gitignore": "*.log\n", "a.log": "x\n", "src/b.log": "x\n", "z/two  spaces\n": "x\n",
    }));
    let whole = project.view.clone();
    for (op, request) in [
        ("glob", json!({ "pattern": "*" })),
        (
            "glob",
            json!({ "pattern": "*", "kind": "any", "ignored": true, "dotfiles": false, "offset": 2, "limit": 9 }),
        ),
        (
            "glob",
            json!({ "pattern": "*.PY", "path": "src", "ignore_case": true, "exclude": "lib", "sort": "modified" }),
        ),
        ("grep", json!({ "pattern": "x|^$", "output_mode": "content", "max_columns": 0 })),
        ("grep", json!({ "pattern": "\\x00|TODO|^$", "context": 2, "before": 1, "max_columns": 9 })),
        (
            "grep",
            json!({ "pattern": "def.*?return", "multiline": true, "only_matching": true, "type": "py" }),
        ),
        ("grep", json!({ "pattern": "é", "encoding": "latin1", "output_mode": "content", "word": true })),
        (
            "grep",
            json!({ "pattern": "(", "literal": true, "invert": true, "output_mode": "count", "glob": ["!*.md"] }),
        ),
        ("grep", json!({ "pattern": "x", "output_mode": "files_with_matches" })),
        ("grep", json!({ "pattern": "x", "output_mode": "files_without_match" })),
        ("ls", json!({ "depth": 9 })),
        ("ls", json!({ "path": "src", "depth": 2, "ignored": true, "limit": 3 })),
        ("read", json!({ "path": "odd.txt", "max_columns": 0 })),
        ("read", json!({ "path": "odd.txt", "line": 700, "limit": 803, "max_columns": 3 })),
        ("read", json!({ "path": "odd.txt", "line": -900, "limit": 803, "max_columns": 3 })),
        ("read", json!({ "path": "odd.txt", "offset": 1400, "max_columns": 3 })),
        (
            "grep",
            json!({ "pattern": "x|TODO", "path": ["z", "src", "src/b.log", "odd.txt"], "max_columns": 9, "output_mode": "content" }),
        ),
    ] {
        let mut fields = request.as_object().unwrap().clone();
        fields.entry("limit").or_insert(0.into());
        let answer = json!(whole.answer(&Request::from_json(op, fields).unwrap()).unwrap());
        let answer = answer.pointer("/listings/0").unwrap_or(&answer);
        let rows = ["filenames", "matches", "counts", "entries"].iter().find_map(|name| answer.get(name));
        for page_bytes in
            [usize::MAX, if request.to_string().contains("max_columns\":0") { 7000 } else { 200 }]
        {
            project.view = whole.with_page_bytes(page_bytes);
            let run = Run::new().stdin(json!([op, request]).to_string());
            let got: Value = serde_json::from_str(&printed(project.run_with(run, RELAY))).unwrap();
            let Some(rows) = rows else {
                assert!(got["text"] == answer["text"] && got["text"].is_string(), "{request}");
                continue;
            };
            assert_ne!(rows, &json!([]), "{request}");
            assert!(without_nulls(&got["rows"]) == without_nulls(rows), "{request} in pages of {page_bytes}");
            assert_eq!(got["truncated"], answer["truncated"], "{request}");
            assert_eq!(
                got["skipped"],
                without_nulls(&answer["skipped"]),
                "{request} in pages of {page_bytes}"
            );
        }
    }
}

#[test]
fn a_script_gets_every_row_unclipped() {
    let project = Project::new();
    let files = (0..1100).map(|number| (format!("many/{number}"), json!("needle\n")));
    project.tree.write(&files.collect());
    project.tree.write(&json!({ "long": { "join": [["a\n", 3000], ["b", 3000]] } }));
    project.prints(
        "len(glob('many/*')), len(grep('needle')), len(ls('many')), len(read('long')), len(grep('bb', 'long')[0].text)",
        "(1100, 1100, 1100, 9000, 3000)",
    );
    project.prints(
        "first = glob('many/*', limit=5)\nfirst.truncated, first + glob('many/*', cursor=first.next_cursor) == glob('many/*')",
        "(True, True)",
    );
}

#[test]
fn grep_takes_any_iterable_of_paths_and_an_empty_one_finds_nothing() {
    let source = "[len(grep('TODO', paths)) for paths in (glob('*.py'), iter(ls('src')), [])]";
    Project::new().prints(source, "[3, 3, 0]");
}

#[test]
fn a_near_miss_is_offered_until_a_run_has_probed_too_long() {
    let project = Project::new();
    project.raises("read('util.py')", "FileNotFoundError", r#"did you mean "src/lib/util.py"?"#);
    let probe =
        "def offers():\n try: read('util.py')\n except OSError as error: return 'src/lib' in str(error)\n";
    project.prints(
        &format!("{probe}first, *_, last = (offers() for _ in range(700))\nfirst, last"),
        "(True, False)",
    );
}

/// Each error's advice is taken from its message, and run.
#[test]
fn the_way_in_to_a_file_that_read_refuses_works() {
    let project = Project::new();
    let make = "import gzip, sqlite3, tarfile, wave, zipfile
open('text', 'w').write('kiwi')
with sqlite3.connect('db') as db: db.execute('create table kiwi(x)')
with tarfile.open('tar', 'w') as tar: tar.add('text')
with zipfile.ZipFile('zip', 'w') as zip: zip.write('text')
with gzip.open('gz', 'w') as gz: gz.write(b'kiwi')
with wave.open('wav', 'w') as wav: wav.setparams((1, 1, 8000, 0, 'NONE', '')); wav.writeframes(b'kiwi')
open('utf32', 'w', encoding='utf-32').write('kiwi')
open('long', 'w').write('kiwi' * (17 << 20))";
    let made = Command::new("python3").args(["-c", make]).current_dir(project.tree.path()).status();
    assert!(made.unwrap().success());
    let follow = r#"
import gzip, re, sqlite3, tarfile, wave, zipfile
def opened(path):
    try: read(path)
    except (ValueError, OSError) as error: advice = re.search(r"script(?:, use|:) (.*?)(?:, or .*)?$", str(error))[1]
    names = globals() | {"path": path, "start": 4, "size": 4}
    *steps, last = advice.split("; ")
    exec("\n".join(steps), names)
    return eval(last, names)
print(*opened('db').execute('select name from sqlite_master').fetchone(), opened('tar').extractfile('text').read(),
    opened('zip').read('text'), opened('gz').read(), opened('wav').readframes(4), opened('utf32'), opened('long'))"#;
    project.prints(follow, "kiwi b'kiwi' b'kiwi' b'kiwi' b'kiwi' kiwi b'kiwi'");
}

#[test]
fn paths_and_rows_fit_the_language() {
    let project = Project::new();
    for (source, expected) in [
        ("from pathlib import Path; glob('*.py', Path('src/lib'))", "['src/lib/util.py']"),
        (
            "from transom import read; read(ls('src')[1])[:3], read('README.md')",
            "('def', '# Demo\\r\\nTODO: write\\r\\n')",
        ),
        ("dict(grep('TODO', 'src', output_mode='count'))", "{'src/app.py': 1, 'src/lib/util.py': 2}"),
        ("grep('pass')", "[Match(path='src/app.py', line=2, text='    pass  # TODO')]"),
        ("m, = set(grep('pass') + grep('pass')); m.before + [m.line] + m.after", "[2]"),
        ("[len(each) for each in ls(['src', {'path': 'src', 'depth': 2}])], ls([])", "([2, 3], [])"),
        ("ls(ls('src')[0])[0].name", "'util.py'"),
        ("isinstance(glob('*'), list), 'nope' in glob('nope/*').hint", "(True, True)"),
    ] {
        project.prints(source, expected);
    }
}

#[test]
fn a_listing_prints_as_the_command_prints_it() {
    let project = Project::new();
    project.tree.write(
        &json!({ "big": { "join": [["a", 5000]] }, "src/a\n  b": "", "pipe": { "fifo": true }, "e": null }),
    );
    for (source, request) in [
        ("ls(depth=3)", json!({ "depth": 3 })),
        ("print(ls('e'))", json!({ "path": "e" })),
        ("ls('src', 2, limit=3)", json!({ "path": "src", "depth": 2, "limit": 3 })),
    ] {
        let request = Request::from_json("ls", request.as_object().unwrap().clone()).unwrap();
        let text = project.view.answer(&request).unwrap().to_string();
        project.prints(source, text.trim_end());
    }
}

#[test]
fn errors_are_the_built_in_exceptions() {
    let project = Project::new();
    project.tree.write(&json!({ "pipe": { "fifo": true } }));
    for (source, exception, reason) in [
        ("read('src/nope')", "FileNotFoundError", "\"src\""),
        ("ls(['src', 'vault'])", "FileNotFoundError", "vault"),
        ("glob('*', 'README.md')", "NotADirectoryError", "README.md"),
        ("read('src')", "IsADirectoryError", "src"),
        ("read('pipe')", "OSError", "pipe"),
        ("read('logo.png')", "ValueError", "binary"),
        ("read('.env')", "PermissionError", ".env"),
        ("read('../x')", "PermissionError", "root"),
        ("grep('(?=a)')", "ValueError", "not supported"),
        ("grep('a', type='nope')", "ValueError", "type"),
        ("grep('a' * 2_000_000)", "OSError", "limit"),
        ("grep('a', output_mode='lines')", "ValueError", "files_with_matches"),
        ("glob('*', limit=-1)", "ValueError", "limit"),
        ("glob('\\ud800')", "ValueError", "surrogate"),
        ("ls([{'dir': 'src'}])", "ValueError", "path"),
        ("glob(b'*')", "TypeError", "pattern must be a string"),
        ("grep('a', context='2')", "TypeError", "context must be an integer"),
        ("grep('a', exclude=[1])", "TypeError", "exclude must be a string"),
        ("grep('a', nope=1)", "TypeError", "nope"),
        ("grep('a', include='*.py')", "TypeError", "choose files with 'glob'"),
    ] {
        project.raises(source, exception, reason);
    }
    project.prints("len(grep('pass', max_columns=10**30, limit=10**30))", "1");
    let facts = "try: read('src/nope')\nexcept OSError as e: print(e.kind, e.filename, e.nearest)
try: grep('ab)')\nexcept ValueError as e: print(e.kind, e.position)";
    project.prints(facts, "not-found src/nope src\ninvalid-pattern 3");
}

#[test]
fn a_file_that_was_too_large_is_named_on_stderr() {
    let project = Project::new();
    project.tree.write(&json!({ "huge": { "join": [["aaaaaaaa", (8 << 20) + 1]] } }));
    let report = project.run("[skip.reason for skip in grep('pass').skipped]");
    assert_eq!(report.stdout_text(), "['binary', 'denied', 'symlink', 'too-large']\n");
    assert_eq!(report.stderr_text(), "transom: skipped 1 as too large: 'huge'\n");
}

#[test]
fn the_stub_has_the_real_parameters_and_fields() {
    let stub = std::fs::read(project_dir().join("guest-sdk/python/transom.pyi")).unwrap();
    let source = "
import inspect, sys
stub = {'__name__': '__main__'}
exec(sys.stdin.read(), stub)
parameters = lambda function: [(p.name, p.kind, p.default or None) for p in inspect.signature(function).parameters.values()
                               if (function.__name__, p.name) != ('read', 'offset')]  # Only another name for `line`.
([name for name in ('glob', 'grep', 'read') if parameters(stub[name]) == parameters(getattr(transom, name))],
 [name for name in ('Match', 'Entry') if stub[name]._fields == getattr(transom, name)._fields])";
    assert_eq!(
        printed(Project::new().run_with(Run::new().stdin(stub), source)),
        "(['glob', 'grep', 'read'], ['Match', 'Entry'])"
    );
}
