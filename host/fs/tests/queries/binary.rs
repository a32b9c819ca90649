//! A binary file is named for what it is, and is text to a request that names it and its encoding.

use serde_json::json;
use transom_fs::{Read, Request};

use crate::support::{Tree, ask};

#[test]
fn the_error_names_the_format_and_only_advice_that_can_apply() {
    let utf16 =
        |to_bytes: fn(u16) -> [u8; 2]| "naïve 日本\n".repeat(900).encode_utf16().flat_map(to_bytes).collect();
    let samples: [(Vec<u8>, &str); 10] = [
        (b"SQLite format 3\0\x10\0".into(), "sqlite3.connect"),
        (b"PK\x03\x04\x14\0\0\0".into(), "zipfile"),
        ([&b"a.txt"[..], &[0; 252], b"ustar\x0000"].concat(), "tarfile"),
        (b"\x89PNG\r\n\x1a\n\0\0".into(), "PNG image"),
        (b"PAR1\x15\0".into(), "Parquet"),
        (b"\xff\xfe\0\0a\0\0\0".into(), "utf-32"),
        (utf16(u16::to_le_bytes), "utf-16le"),
        (utf16(u16::to_be_bytes), "utf-16be"),
        (b"started\nhalf a li\0ne\nmore\n".into(), "encoding utf-8"),
        ((0..=255).collect(), "open(path, 'rb')"),
    ];
    for (bytes, advice) in samples {
        let tree = Tree::new(&[]);
        tree.write("f", bytes);
        let answer = ask(&tree.scanned(), &json!({ "op": "read", "path": "f" }));
        let message = answer["message"].as_str().unwrap();
        assert!(answer["error"] == "not-text" && message.contains(advice), "{advice}: {answer}");
        assert_eq!(message.contains("UTF-16"), advice.starts_with("utf-16"), "{message}");
    }
}

#[test]
fn a_named_file_with_a_named_encoding_is_text_and_a_walk_is_unchanged() {
    let text = format!("a\n\0\0\n{}kiwi é\n", "filler\n".repeat(40_000));
    let tree = Tree::new(&[("d/crash.log", &text), ("d/other.log", &text)]);
    for view in [tree.scanned(), tree.indexed()] {
        for (encoding, pattern) in [("utf-8", "kiwi"), ("utf-8", "é"), ("latin1", "kiwi")] {
            let grep = |path| {
                ask(&view, &json!({ "op": "grep", "pattern": pattern, "path": path, "encoding": encoding }))
            };
            assert_eq!(grep(json!("d/crash.log"))["filenames"], json!(["d/crash.log"]));
            assert_eq!(grep(json!("d"))["skipped"][0]["count"], 2);
            let both = grep(json!(["d", "d/crash.log"]));
            assert_eq!(
                (&both["filenames"], &both["skipped"][0]["paths"]),
                (&json!(["d/crash.log"]), &json!(["d/other.log"]))
            );
            let read =
                ask(&view, &json!({ "op": "read", "path": "d/crash.log", "encoding": encoding, "limit": 2 }));
            assert_eq!(read["text"], "a\n\0\0\n");
        }
        let unnamed = ask(&view, &json!({ "op": "grep", "pattern": "kiwi", "path": "d/crash.log" }));
        assert_eq!(unnamed["skipped"][0]["reason"], "binary");
        assert!(unnamed["hint"].as_str().unwrap().contains("`encoding`"));
    }
}

#[test]
fn an_image_past_a_limit_gets_advice_that_can_be_followed() {
    let png = |width: u32, padding| {
        let start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
        [&start[..], &width.to_be_bytes(), b"\0\0\0\x01\x08\x06\0\0\0", &vec![0; padding]].concat()
    };
    for (bytes, limit) in [(png(8001, 0), "pixels on a side"), (png(1, 3_750_000), "bytes in an image")] {
        let tree = Tree::new(&[]);
        tree.write("f", bytes);
        let why =
            tree.scanned().answer_for_model(Request::Read(Read::new("f")), 1000).unwrap_err().to_string();
        assert!(why.contains(limit) && why.ends_with("open(path, 'rb').read()"), "{why}");
    }
}
