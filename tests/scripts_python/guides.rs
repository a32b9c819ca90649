//! The examples in the manual.

use std::process::Command;

use transom_tests::{binary, cache_dir, project_dir, target_dir};

use crate::Project;

fn blocks(page: &str, kind: &str) -> Vec<String> {
    let text = std::fs::read_to_string(project_dir().join("docs").join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(kind)?.strip_prefix('\n')?.into())).collect()
}

/// Runs each `$` line of the page's consoles, and compares what it prints. Gives their number.
fn replay(page: &str, project: &Project, prelude: &str) -> usize {
    let consoles = blocks(page, "console");
    let examples: Vec<_> = consoles.iter().flat_map(|console| console.split("$ ").skip(1)).collect();
    for example in &examples {
        let (line, expected) = example.split_once('\n').unwrap();
        let mut shell = Command::new("bash");
        shell.arg("-c").arg(format!("transom() {{ \"$0\" \"$@\"; }}; {prelude}\n{line}")).arg(binary());
        shell.env("TRANSOM_CACHE_DIR", cache_dir()).env("TRANSOM", project_dir()).env("TARGET", target_dir());
        let output = shell.current_dir(project.tree.path()).output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && stdout == expected, "{line}\n{output:?}");
    }
    examples.len()
}

#[test]
fn the_scripts_print_what_the_manual_shows() {
    let project = Project::new();
    project.tree.remove("vault");
    assert!(replay("scripts.md", &project, "") >= 4);
}

#[test]
fn the_guide_builds_a_guest_in_each_language() {
    let project = Project::new();
    project.tree.remove("vault");
    let checkout = project_dir().display().to_string();
    for (kind, file) in [
        ("toml", "todos/Cargo.toml"),
        ("rust", "todos/src/main.rs"),
        ("wit", "guest/guest.wit"),
        ("python", "guest/app.py"),
    ] {
        let text = blocks("guests.md", kind)[0].replace("/path/to/transom", &checkout);
        project.tree.write(&serde_json::json!({ file: text }));
    }
    // The project's own lock file, build directory and pinned tool spare the guide's commands any download.
    let prelude = r#"
        cp "$TRANSOM/Cargo.lock" todos; mkdir -p "$TARGET/guide" lib/site-packages; ln -sfn "$TARGET/guide" todos/target
        unset CARGO_TARGET_DIR; export VIRTUAL_ENV=$PWD PYTHONPATH=$TARGET/interpreters/componentize-py
        export PYTHONDONTWRITEBYTECODE=1 PATH=$PATH:$PYTHONPATH/bin
        # An unoptimised compiler is slow over a whole CPython.
        printf '[limits]\ncompile_time = "10m"' >operator.toml; transom() { "$0" "$@" --config operator.toml; }"#;
    assert_eq!(replay("guests.md", &project, prelude), 4);
}
