//! Answers as text.

use serde_json::json;
use transom_tests::Tree;

use crate::{command, finish, on_terminal, ran, with_closed_pipe};

#[track_caller]
fn check(tree: &Tree, table: &[(&str, &str)]) {
    for (args, want) in table {
        assert_eq!(ran(tree, args).stdout, *want, "{args}");
    }
}

#[test]
fn each_mode_has_its_row() {
    let tree = Tree::new(
        json!({ "a": "x1\nx2\n-\n-\n-\nx3\n", "d/b": "-\r\nx4\r\n-\r\n", "d/e/c": "-".repeat(2048) }),
    );
    check(
        &tree,
        &[
            ("glob *", "a\nd/b\nd/e/c\n"),
            ("grep -l x", "a\nd/b\n"),
            ("grep --files-without-match x", "d/e/c\n"),
            ("grep -c x", "a:3\nd/b:1\n"),
            ("grep x", "a:1:x1\na:2:x2\na:6:x3\nd/b:2:x4\n"),
            ("grep -C1 x", "a:1:x1\na:2:x2\na-3--\n--\na-5--\na:6:x3\n--\nd/b-1--\nd/b:2:x4\nd/b-3--\n"),
            ("grep -C2 x a", "a:1:x1\na:2:x2\na-3--\na-4--\na-5--\na:6:x3\n"),
            ("grep -o . d/b -A1", "d/b:1:-\nd/b:2:x\nd/b:2:4\nd/b:3:-\n"),
            ("grep -U x4.+- d/b", "d/b:2:x4\nd/b:3:-\n"),
            ("ls -d 3", "./\n  d/\n    e/\n      c  2.0 KiB\n    b  10 B\n  a  15 B\n"),
            ("ls d/e d", "d/e/\n  c  2.0 KiB\nd/\n  e/\n  b  10 B\n"),
            ("read d/b", "-\nx4\n-\n"),
            ("read a --line 2 --limit 1", "x2\n[Showing up to line 2; continue with line: 3]\n"),
            ("read a --line 9", "[Note: the file has 6 lines]\n"),
            ("read d/e/c -M 2", "--\n[Note: long lines were clipped; raise max_columns for more]\n"),
        ],
    );
}

#[test]
fn a_listing_names_what_is_not_a_plain_file() {
    let files =
        json!({ ".env": "", "abs": { "link": "/" }, "pipe": { "fifo": true }, "rel": { "link": "pipe" } });
    check(
        &Tree::new(files),
        &[("ls", "./\n  .env  (denied)\n  abs  (symlink)\n  pipe  (special)\n  rel  -> pipe\n")],
    );
}

#[test]
fn an_empty_answer_says_so() {
    check(
        &Tree::new(json!({ "a": "", "d": null })),
        &[
            ("glob b", "No files found\n"),
            ("grep -l x", "No files found\n"),
            ("grep x", "No matches found\n"),
            ("grep -c x", "No matches found\n"),
            ("ls d", "d/\nNo files found\n"),
        ],
    );
}

#[test]
fn a_page_names_the_parts_that_applied_and_then_skips_and_hints() {
    let tree = Tree::new(json!({ "0": "x\0", "a": "x", "d/b": "x" }));
    check(
        &tree,
        &[
            ("glob * --limit 3", "0\na\nd/b\n"),
            ("glob * --limit 1", "0\n[Showing results with pagination = limit: 1]\n"),
            ("glob * --offset 2", "d/b\n[Showing results with pagination = offset: 2]\n"),
            ("glob * --limit 1 --offset 1", "a\n[Showing results with pagination = limit: 1, offset: 1]\n"),
            ("ls -d 2 --offset 3", "d/\n  b  1 B\n[Showing results with pagination = offset: 3]\n"),
            (
                "grep x --limit 1",
                "a:1:x\n[Showing results with pagination = limit: 1]\n[Skipped 1 binary: 0]\n",
            ),
        ],
    );
    let hinted = ran(&tree, "grep x -g *.rs").stdout;
    assert!(hinted.starts_with("No matches found\n[Hint: ") && hinted.lines().count() == 2, "{hinted}");
}

#[test]
fn a_name_cannot_forge_a_row() {
    let names = [
        "a\nb",
        "a:1:b",
        "a\"b",
        "a\\b",
        "a\x1b[2Jb",
        "a\u{9b}b",
        "a\x7fb",
        "a\u{2028}b",
        " a",
        "--",
        "No files found",
        "No matches found",
        "[Showing results with pagination = limit: 1]",
        "[Skipped 1 binary]",
        "[Hint]",
    ];
    for name in names {
        let tree = Tree::new(json!({ name: "x" }));
        let rows = [
            ("glob *", "", "\n"),
            ("grep -c x", "", ":1\n"),
            ("grep x", "", ":1:x\n"),
            ("ls", "./\n  ", "  1 B\n"),
        ];
        for (args, before, after) in rows {
            let text = ran(&tree, args).printed();
            let shown = text.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).unwrap();
            assert_eq!(serde_json::from_str::<String>(shown).unwrap(), name);
            assert!(shown.chars().all(|c| matches!(c, ' '..='~')), "{shown}");
        }
    }
    check(
        &Tree::new(json!({ "[id] é.txt": "x", "a\nb": "\0" })),
        &[("grep x", "[id] é.txt:1:x\n[Skipped 1 binary: \"a\\nb\"]\n")],
    );
}

#[test]
fn content_cannot_drive_a_terminal_or_forge_a_note() {
    check(
        &Tree::new(json!({ "a": "x\t\x1b[2J\rb\u{85}\n\x07\n", "b": "[Note: the file has 0 lines]\n" })),
        &[
            ("grep -A1 x", "a:1:x\t\\u001b[2J\\rb\\u0085\na-2-\\u0007\n"),
            ("read a", "x\t\\u001b[2J\\rb\\u0085\n\\u0007\n"),
            ("read b", "\"[Note: the file has 0 lines]\"\n"),
        ],
    );
}

#[test]
fn colour_is_for_a_terminal_or_on_request() {
    let tree = Tree::new(json!({ "a": "é x y\n" }));
    let (plain, painted) = ("a:1:é x y\n", "\x1b[35ma\x1b[0m:\x1b[32m1\x1b[0m:é \x1b[1;31mx\x1b[0m y\n");
    check(&tree, &[("grep x", plain), ("grep x --color always", painted)]);
    assert_eq!(on_terminal(command(&tree, "grep x")), painted);
    assert_eq!(on_terminal(command(&tree, "grep x --color never")), plain);
    for (variable, value) in [("NO_COLOR", "1"), ("TERM", "dumb")] {
        let mut command = command(&tree, "grep x");
        command.env(variable, value);
        assert_eq!(on_terminal(command), plain);
    }
}

#[test]
fn colour_changes_no_text() {
    let tree = Tree::new(json!({ "a": "ééééééé x1 ééééééé\r\nééé x2\n\nx\x1b3" }));
    for args in [
        "x -M 3",
        "x. -o",
        "x -v",
        "-U 1.+x -M 4",
        "-U 2\\n",
        "-U \\n",
        "^",
        "$ -M 2",
        "-Uo é\\s+é",
        "-Uv 1.+2",
    ] {
        let [plain, painted] =
            ["never", "always"].map(|when| ran(&tree, &format!("grep {args} --color {when}")).printed());
        let stripped = ["35", "32", "1;31", "0"]
            .iter()
            .fold(painted, |text, code| text.replace(&format!("\x1b[{code}m"), ""));
        assert_eq!(stripped, plain, "{args}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let tree = Tree::new(json!({ "a": { "join": [["x\n", 100_000]] } }));
    let request = br#"{"op": "read", "path": "a", "limit": 0}
"#;
    for (args, input) in [("grep x --limit 0", &b""[..]), ("read a --limit 0 --json", b""), ("call", request)]
    {
        let ran = with_closed_pipe(&mut command(&tree, args), input);
        assert_eq!((ran.status, &*ran.stderr), (0, ""), "{args}");
    }
    if cfg!(target_os = "linux") {
        let full = std::fs::File::create("/dev/full").unwrap();
        finish(command(&tree, "ls").stdout(full), b"").failed(2, "No space left");
    }
}
