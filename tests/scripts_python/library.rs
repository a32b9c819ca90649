//! The standard library works, on the same view as the queries, or says why it cannot.

use serde_json::json;

use crate::Project;

#[test]
fn every_standard_module_imports_or_says_why_not() {
    let source = "
import importlib, sys, warnings
warnings.simplefilter('ignore')
for name in sorted(sys.stdlib_module_names - {'this'}):
    try:
        if not name.startswith('_'):
            importlib.import_module(name)
    except ModuleNotFoundError as error:
        assert 'sandbox lacks' in str(error), error
        print(name, end=' ')";
    Project::new().prints(
        source,
        "antigravity bz2 ctypes curses ensurepip fcntl grp idlelib lzma mmap msvcrt nt pty pwd readline resource ssl \
         syslog termios tkinter tty turtle turtledemo venv winreg winsound ",
    );
}

#[test]
fn modules_that_are_imported_late_are_there() {
    let project = Project::new();
    for (source, expected) in [
        ("import datetime; datetime.datetime.strptime('2020-02-03', '%Y-%m-%d').day", "3"),
        ("import xml.etree.ElementTree as tree; tree.fromstring('<a b=\"c\"/>').attrib", "{'b': 'c'}"),
        ("import email; email.message_from_string('A: b\\n\\n')['a']", "'b'"),
        ("import ast; ast.unparse(ast.parse('x=(1)'))", "'x = 1'"),
        ("import gzip; gzip.decompress(gzip.compress(b'a'))", "b'a'"),
        ("'\\N{SNOWMAN}'.encode('idna'), '日'.encode('shift_jis')", "(b'xn--n3h', b'\\x93\\xfa')"),
        ("import asyncio; asyncio.run(asyncio.sleep(0.01, 'woke'))", "'woke'"),
        (
            "import codecs, encodings.aliases as known
for name in set(known.aliases.values()) - {'mbcs', 'bz2_codec'}: codecs.lookup(name)
len(known.aliases) > 300",
            "True",
        ),
    ] {
        project.prints(source, expected);
    }
}

#[test]
fn what_cannot_work_says_why() {
    let project = Project::new();
    for (source, exception, reason) in [
        ("import socket; socket.socket()", "OSError", "no network"),
        ("import subprocess; subprocess.run(['true'])", "OSError", "cannot start programs"),
        ("import os; os.system('true')", "OSError", "cannot start programs"),
        ("import os; os.popen('true')", "OSError", "cannot start programs"),
        ("import os; os.fork()", "AttributeError", "cannot start programs"),
        ("import multiprocessing; multiprocessing.Process().start()", "OSError", "cannot start programs"),
        ("import threading; threading.Timer(1, print).start()", "RuntimeError", "threads in turn"),
        ("open('new', 'w')", "OSError", "Read-only"),
    ] {
        project.raises(source, exception, reason);
    }
    assert!(project.run("import numpy").stderr_text().contains("Only the standard library"));
}

#[test]
fn files_are_seen_through_the_same_view() {
    let project = Project::new();
    let sources = "['src/app.py', 'src/lib/util.py']";
    for source in [
        "import pathlib; sorted(map(str, pathlib.Path().rglob('*.py')))",
        "import glob; sorted(glob.glob('**/*.py', recursive=True))",
        "import glob; glob('*.py')",
        "import os; sorted(f'{at[2:]}/{name}' for at, _, names in os.walk('.') for name in names if '.py' in name)",
    ] {
        project.prints(source, sources);
    }
    project.prints(
        "import ast; [node.name for node in ast.parse(open('/src/lib/util.py').read()).body]",
        "['one', 'two']",
    );
    project.raises("open('vault/secret.py')", "FileNotFoundError", "vault/secret.py");
    project.raises("open('.env')", "PermissionError", ".env");
}

#[test]
fn a_workspace_file_never_stands_in_for_a_standard_module() {
    let project = Project::new();
    let impostor = "print('impostor')\n".repeat(400);
    project.tree.write(&json!({
        "json.py": impostor, "calendar.py": impostor, "pwd.py": impostor, "transom.py": impostor,
        "python/calendar.py": impostor, "python/json/decoder.py": impostor, "python/encodings/cp437.py": impostor,
        "python/encodings/extra.py": impostor, "0/extra.py": impostor, "mine.py": "value = 5",
    }));
    let on_path = "import sys; sys.path.insert(0, '.')\n";
    let source =
        "import json, calendar, transom, mine; 'a'.encode('cp437'), calendar.MARCH.value, mine.value";
    project.prints(&format!("{on_path}{source}"), "(b'a', 3, 5)");
    project.raises(&format!("{on_path}import pwd"), "ModuleNotFoundError", "sandbox lacks");
    project.raises("'a'.encode('extra')", "LookupError", "extra");
    for source in ["import extra", "import mine", "import json; json.loads('{')"] {
        let report = project.run(source);
        assert!(report.exit_code == 1 && report.stdout.is_empty(), "{source}");
        assert!(!report.stderr_text().contains("impostor"), "{source}");
    }
}
