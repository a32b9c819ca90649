//! The bundled packages, and the operator's.

use serde_json::json;
use transom::Workspace;
use transom_tests::{Tree, transom};

use crate::Project;

#[test]
fn yaml_and_time_zones_are_built_in() {
    let project = Project::new();
    project
        .tree
        .write(&json!({ "yaml/a.yml": "a: &x {n: 2}\nb: *x\n", "usr/share/zoneinfo/UTC": "no zone" }));
    let load = "import sys; sys.path.insert(0, '.'); import yaml; yaml.dump(yaml.safe_load(open('yaml/a.yml'))['b'])";
    project.prints(load, r"'n: 2\n'");
    let zones = "from datetime import *; from zoneinfo import *
print(datetime(2026, 7, 1, tzinfo=ZoneInfo('UTC')).astimezone(ZoneInfo('America/New_York')), 'Asia/Tokyo' in available_timezones())";
    project.prints(zones, "2026-06-30 20:00:00-04:00 True");
    project.raises(
        "import zoneinfo; zoneinfo.ZoneInfo('Mars')",
        "zoneinfo._common.ZoneInfoNotFoundError",
        "Mars",
    );
}

fn packages() -> Tree {
    Tree::new(json!({
        "site/kiwi/__init__.py": "from . import data\nfrom importlib.metadata import version\nVERSION = version('kiwi')",
        "site/kiwi/data.py": "from importlib.resources import files\nTEXT = (files('kiwi') / 'a.txt').read_text()",
        "site/kiwi/a.txt": "green",
        "site/kiwi-1.2.dist-info/METADATA": "Name: kiwi\nVersion: 1.2\n",
        "site/calendar.py": "print('impostor')",
        "site/out": { "link": "../secret" },
        "more/lime.py": "",
        "secret": "x",
        "operator.toml": "python_path = ['site', 'more']",
    }))
}

#[test]
fn the_operators_packages_import_and_no_query_sees_them() {
    let (mut project, outside) = (Project::new(), packages());
    project.tree.write(&json!({ "<python-path-1>/kiwi.py": "print('impostor')" }));
    assert!(project.run("import kiwi").stderr_text().contains("No module named 'kiwi'"));
    project.tree.remove("<python-path-1>");
    project.view =
        Workspace::builder(project.tree.path()).python_path(outside.join("site")).open().unwrap().view();
    project.prints("import calendar, kiwi; kiwi.VERSION, kiwi.data.TEXT", "('1.2', 'green')");
    project.prints(
        "import os; glob('*.txt'), grep('green', glob='*.txt'), any('python' in name for name in os.listdir('/'))",
        "([], [], False)",
    );
    let site = "import kiwi, os; site = os.path.dirname(kiwi.__path__[0])\n";
    for (attempt, exception) in [
        ("read(kiwi.__file__)", "FileNotFoundError"),
        ("open(f'{site}/out')", "FileNotFoundError"),
        ("open(f'{site}/../secret')", "FileNotFoundError"),
        ("open(f'{site}/../../secret')", "PermissionError"),
        ("open(kiwi.__file__, 'a')", "OSError"),
    ] {
        project.raises(&format!("{site}{attempt}"), exception, "<python-path-1>");
    }
}

#[test]
fn only_the_operator_names_packages_and_only_outside_the_workspace() {
    let (project, outside) = (Project::new(), packages());
    let run = |flag: &str, value: &std::path::Path| {
        let mut command = transom();
        let output = command
            .args(["run", "-c", "import kiwi, lime", flag])
            .arg(value)
            .current_dir(project.tree.path());
        let output = output.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(run("--config", &outside.join("operator.toml")).0, 0);
    for (dir, reason) in
        [("src", "lies in the workspace"), ("..", "holds the workspace"), ("/no/such", "cannot be opened")]
    {
        let (status, stderr) = run("--python-path", dir.as_ref());
        assert!(status == 125 && stderr.contains(reason), "{stderr}");
    }
    project.tree.write(&json!({ "transom.toml": format!("python_path = [{:?}]", outside.join("site")) }));
    let (status, stderr) = run("--root", ".".as_ref());
    assert!(status != 0 && stderr.contains("unknown field `python_path`"), "{stderr}");
}
