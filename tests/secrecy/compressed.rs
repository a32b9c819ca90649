//! A compressed private key, to which the random trees seldom lead WASI.

use serde_json::json;
use transom::Workspace;
use transom_tests::Tree;

use crate::{Mode, ask_through_wasi};

#[test]
fn a_key_is_closed_to_wasi() {
    let key = "-----BEGIN PRIVATE KEY-----\n";
    let tree = Tree::new(json!({ "key": key, "key.gz": { "gzip": key }, "log.gz": { "gzip": "one\n" } }));
    let commands = ["read key", "read key.gz", "read log.gz"].map(String::from);
    for mode in [0, 1].map(Mode::of) {
        let answers = ask_through_wasi(&mode.open(Workspace::builder(tree.path())), &commands);
        assert!(answers[0].to_string().contains("PermissionDenied"), "{answers:?}");
        assert!(answers[1] == answers[0] && answers[2] != answers[0], "{answers:?}");
    }
}
