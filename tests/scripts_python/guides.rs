//! The examples in the manual.

use transom_tests::manual::Page;
use transom_tests::project_dir;

use crate::Project;

#[test]
fn the_scripts_print_what_the_manual_shows() {
    let project = Project::new();
    project.tree.remove("vault");
    Page("docs/scripts.md").replay(project.tree.path(), "");
}

#[test]
fn the_guide_builds_a_guest_in_each_language() {
    let project = Project::new();
    project.tree.remove("vault");
    let (page, checkout) = (Page("docs/guests.md"), project_dir().display().to_string());
    for (kind, file) in [
        ("toml", "todos/Cargo.toml"),
        ("rust", "todos/src/main.rs"),
        ("wit", "guest/guest.wit"),
        ("python", "guest/app.py"),
    ] {
        let [text] = page.blocks(kind);
        project.tree.write(&serde_json::json!({ file: text.replace("/path/to/transom", &checkout) }));
    }
    // The project's own lock file, build directory and pinned tool spare the guide's commands any download.
    let prelude = r#"
        cp "$TRANSOM/Cargo.lock" todos; mkdir -p "$TARGET/guide" lib/site-packages; ln -sfn "$TARGET/guide" todos/target
        unset CARGO_TARGET_DIR; export VIRTUAL_ENV=$PWD PYTHONPATH=$TARGET/interpreters/componentize-py
        export PYTHONDONTWRITEBYTECODE=1 PATH=$PATH:$PYTHONPATH/bin"#;
    page.replay(project.tree.path(), prelude);
}
