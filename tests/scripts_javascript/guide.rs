//! The examples of docs/javascript.md.

use transom_tests::manual::Page;

use crate::tree;

#[test]
fn the_examples_print_what_the_manual_shows() {
    // A copy of the SDK stands for the checkout, so that nothing is installed among the sources.
    let prelude = r#"copy=$TARGET/javascript-guide/guest-sdk/javascript; mkdir -p "$copy"
        cp -RL "$TRANSOM"/guest-sdk/javascript/{src,tools,examples,package.json,package-lock.json,tsconfig.json} "$copy"
        export TRANSOM_JAVASCRIPT_ENGINE=$TARGET/interpreters/javascript-guest/module.wasm
        TRANSOM=$TARGET/javascript-guide"#;
    let workspace = tree();
    workspace.remove("vault");
    Page("docs/javascript.md").replay(workspace.path(), prelude);
}
