//! A tail is the same as a read from its first line, however the file is stored or searched.

use fastrand::Rng;
use serde_json::{Value, json};
use transom_fs::Read;

use crate::random;
use crate::support::{Tree, ask, rounds};

#[test]
fn a_tail_is_a_read_from_its_first_line() {
    let mut random = Rng::with_seed(1);
    let tree = Tree::new(&[]);
    for name in rounds(60) {
        // Some files span several of the pieces in which lines are counted.
        tree.write(name.to_string(), random::content(&mut random).repeat(random.usize(1..4)));
    }
    for view in [tree.scanned(), tree.indexed()] {
        for name in rounds(60) {
            let encoding =
                [None, None, Some("utf-8".into()), Some("latin1".into())][random.usize(..4)].clone();
            let whole = Read { encoding, ..Read::new(name.to_string()) };
            let total = view.read(&whole).map_or(9, |all| all.total_lines.unwrap());
            for tail in [1, 2, random.u64(1..total + 2), total.max(1), total + 1, u64::MAX] {
                let (line, limit) = ((total + 1).saturating_sub(tail).max(1), random.u64(..3));
                let (from_end, from_line) =
                    (Read { tail, limit, ..whole.clone() }, Read { line, limit, ..whole.clone() });
                assert!(view.read(&from_end) == view.read(&from_line), "{from_end:?}");
            }
        }
    }
}

#[test]
fn a_tail_passes_over_an_overlong_line_whose_error_says_how_to_read_it() {
    let tree = Tree::new(&[("log", &format!("first\n{}\nlast\n", "-".repeat(65 << 20)))]);
    let read = |line: i64| ask(&tree.scanned(), &json!({ "op": "read", "path": "log", "line": line }));
    assert_eq!((&read(-1)["first_line"], &read(-1)["text"]), (&json!(3), &json!("last\n")));
    assert!(read(-2)["message"].as_str().unwrap().contains("open(path, 'rb')"));
}

#[test]
fn read_takes_the_names_that_other_tools_use() {
    let tree = Tree::new(&[("a", "1\n2\n3\n")]);
    let read = |mut fields: Value| {
        (fields["op"], fields["file_path"]) = (json!("read"), json!("a"));
        let answer = ask(&tree.scanned(), &fields);
        answer.get("text").unwrap_or(&answer["error"]).clone()
    };
    assert_eq!(read(json!({ "offset": 0 })), "1\n2\n3\n");
    assert_eq!(read(json!({ "offset": "2", "line": 1, "path": "" })), "2\n3\n");
    assert_eq!(read(json!({ "offset": 0, "line": 3, "path": "a" })), "3\n");
    assert_eq!(read(json!({ "offset": -1, "line": null })), "3\n");
    assert_eq!(read(json!({ "line": "-2", "limit": 1 })), "2\n");
    for unclear in [json!({ "offset": 2, "line": 3 }), json!({ "path": "b" }), json!({ "line": -1.5 })] {
        assert_eq!(read(unclear), "invalid-request");
    }
}

#[test]
fn only_a_file_whose_line_ends_are_all_lone_crs_gets_the_hint() {
    for (text, has_hint) in
        [("a\rb\r", true), ("a\rb", true), ("a\r", false), ("a\r\nb", false), ("a\rb\nc\rd", false)]
    {
        let view = Tree::new(&[("f", text)]);
        for line in [1, 2, -1] {
            let answer = ask(&view.scanned(), &json!({ "op": "read", "path": "f", "line": line }));
            assert_eq!(
                answer["hint"].as_str().is_some_and(|hint| hint.contains("lone CR")),
                has_hint,
                "{text:?}"
            );
        }
    }
}
