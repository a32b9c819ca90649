//! The Rust SDK gives every row, however many pages that takes.

use serde_json::json;
use transom::{Run, Workspace};
use transom_tests::{Tree, guest, parsers, sandbox};

#[test]
fn the_sdk_gathers_pages_and_its_errors_work_with_the_question_mark() {
    let line = format!("kiwi{}\n", "-".repeat(200));
    let tree = Tree::new(json!({
        "a/x": { "join": [["-", 9000], ["\n\né\0kiwi\nkiwi\n", 1]] },
        "binary": "\0",
        "many": { "join": [[line, 60_000]] },
        "z-binary": "\0",
        "z.py": { "join": [["class Fruit:\n", 1], ["  def peel(): pass\n", 299]] },
    }));
    let (view, sandbox) = (
        parsers().add_to(Workspace::builder(tree.path())).open().unwrap().with_page_bytes(1 << 20),
        sandbox().build().unwrap(),
    );
    let guest = sandbox.block_on(sandbox.load(std::fs::read(guest("sdk")).unwrap())).unwrap();
    let report = sandbox.block_on(guest.run(&view, Run::new())).unwrap();
    assert_eq!(report.stdout_text(), "all checked\n", "{}", report.stderr_text());
    assert!(
        report.exit_code == 1 && report.stderr_text().starts_with("Error: not-found: \"none\" was not found")
    );
}
