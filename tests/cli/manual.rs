//! The examples in `docs/cli.md`.

use std::process::Command;

use serde_json::json;
use transom_tests::{Tree, binary, cache_dir, project_dir};

use crate::Ran;

#[test]
fn the_examples_print_what_the_manual_shows() {
    let manual = std::fs::read_to_string(project_dir().join("docs/cli.md")).unwrap();
    let blocks =
        |kind| manual.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(kind));
    let tree = Tree::new(json!({
        ".env": "KEY=1\n", "README.md": "# Demo\n", "src/app.py": "def main():\n    pass  # TODO\n", "src/util.py": "",
        "operator.toml": blocks("toml\n").next().unwrap(),
    }));
    let examples: Vec<_> = blocks("console\n").flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(examples.len() > 5);
    for (line, want) in examples.iter().map(|example| example.split_once('\n').unwrap()) {
        let mut shell = Command::new("bash");
        shell.arg("-c").arg(format!("transom() {{ \"$0\" \"$@\"; }}; {line}")).arg(binary());
        let output = shell.env("TRANSOM_CACHE_DIR", cache_dir()).current_dir(tree.path()).output().unwrap();
        assert_eq!(Ran::from(output).printed(), want, "{line}");
    }
}
