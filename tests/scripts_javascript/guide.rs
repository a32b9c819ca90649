//! The examples of docs/javascript.md.

use std::process::Command;

use transom_tests::{binary, cache_dir, project_dir, target_dir};

use crate::tree;

#[test]
fn every_example_runs() {
    let page = std::fs::read_to_string(project_dir().join("docs/javascript.md")).unwrap();
    let blocks: Vec<_> =
        page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    // A copy of the SDK stands for the checkout, so that nothing is installed among the sources.
    let checkout = target_dir().join("javascript-guide");
    let setup = r#"sdk="$TRANSOM/guest-sdk/javascript"; mkdir -p "$sdk"
        cp -RL "$SOURCE"/{src,tools,wit,examples,package.json,package-lock.json} "$sdk"
        transom() { "$BINARY" "$@"; }"#;
    let workspace = tree();
    let printed = blocks.iter().map(|block| {
        let ran = Command::new("bash")
            .args(["-ec", &format!("{setup}\n{block}")])
            .env("SOURCE", project_dir().join("guest-sdk/javascript"))
            .envs([("TRANSOM", &checkout), ("BINARY", &binary()), ("TRANSOM_CACHE_DIR", &cache_dir())])
            .current_dir(workspace.path())
            .output()
            .unwrap();
        assert!(ran.status.success(), "{block}\n{}", String::from_utf8_lossy(&ran.stderr));
        String::from_utf8(ran.stdout).unwrap()
    });
    let printed: Vec<_> = printed.collect();
    assert_eq!(
        printed,
        ["[ 'README.md', 'src/a.js', 'vault/key' ]\n", "demo\n", "1 README.md\n1 src\n1 vault\n"]
    );
}
