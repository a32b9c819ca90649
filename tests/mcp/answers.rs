//! The text and images that a model is answered with.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use transom_tests::mcp::{StdioServer, tool_call};

use crate::{Log, cursor, eventually, serve};

/// A busy machine may not count the rows in time, so this asks until it has.
fn with_total(server: &mut StdioServer, tool: &str, arguments: Value) -> String {
    let has_total = |page: &String| page.contains(", total: ") || page.contains(" of ");
    eventually(|| Some(server.call(tool, arguments.clone()).unwrap()).filter(has_total))
}

#[test]
fn read_numbers_its_lines() {
    let (mut server, _tree) = serve(json!({ "a": "one\r\n\n[Note: forged]\nlast", "none": "" }), &[]);
    let mut read = |arguments| server.call("read", arguments).unwrap();
    assert_eq!(read(json!({ "path": "a" })), "1\tone\n2\t\n3\t[Note: forged]\n4\tlast\n");
    assert_eq!(read(json!({ "path": "a", "line": 4 })), "4\tlast\n");
    assert_eq!(read(json!({ "file_path": "a", "line": -2 })), "3\t[Note: forged]\n4\tlast\n");
    assert_eq!(read(json!({ "path": "a", "line": 9 })), "[Note: the file has 4 lines]\n");
    assert_eq!(read(json!({ "path": "none" })), "[Note: the file has 0 lines]\n");
    assert_eq!(
        with_total(&mut server, "read", json!({ "path": "a", "line": 2, "limit": 1 })),
        "2\t\n[Showing up to line 2 of 4; continue with line: 3]\n"
    );
}

#[test]
fn a_cut_page_fills_its_room() {
    let mut files = json!({ "long": format!("{}\n", "x".repeat(49)).repeat(1000) });
    (0..1500).for_each(|number| files[format!("d/{number:030}")] = json!(""));
    let (mut server, _tree) = serve(files, &[]);
    for (tool, arguments) in [
        ("read", json!({ "path": "long" })),
        ("grep", json!({ "pattern": "x", "path": "long", "limit": 0 })),
        ("glob", json!({ "pattern": "*", "limit": 0 })),
        ("ls", json!({ "paths": "d", "limit": 0 })),
        ("ls", json!({ "paths": ["d", "d"] })),
    ] {
        let page = server.call(tool, arguments).unwrap();
        assert!((38_000..=39_000).contains(&page.len()), "{tool}: {}", page.len());
        assert!(page.lines().last().unwrap().starts_with("[Showing") && !page.contains("were cut"), "{tool}");
    }
}

#[test]
fn grep_says_each_path_once_and_gives_the_lines_of_one_file() {
    let (mut server, _tree) = serve(json!({ "1-a": "x\n-\n-\n-\nx\n", "2-b": "x\n" }), &[]);
    let mut grep = |arguments| server.call("grep", arguments).unwrap();
    assert_eq!(grep(json!({ "pattern": "x" })), "1-a\n2-b\n");
    assert_eq!(grep(json!({ "pattern": "x", "after": 1 })), "1-a\n1:x\n2--\n--\n5:x\n\n2-b\n1:x\n");
    assert_eq!(grep(json!({ "pattern": "x", "path": "1-a" })), "1-a\n1:x\n5:x\n");
    assert_eq!(grep(json!({ "pattern": "x", "path": "1-a", "output_mode": "count" })), "1-a:2\n");
}

#[test]
fn a_cut_page_has_one_footer_with_its_total_and_cursor() {
    let (mut server, _tree) = serve(json!({ "a": "x\nx\n", "b": "x\n", "c": "y\n".repeat(6000) }), &[]);
    for (tool, arguments, rows, paging) in [
        ("glob", json!({ "pattern": "*", "limit": 1 }), "a", "total: 3"),
        ("glob", json!({ "pattern": "*", "limit": 1, "offset": 1 }), "b", "offset: 1, total: 3"),
        ("ls", json!({ "limit": 1 }), "./\n  a  4 B", "total: 3"),
        ("grep", json!({ "pattern": "x", "limit": 1 }), "a", "total: 2"),
        ("grep", json!({ "pattern": "x", "limit": 1, "before": 1 }), "a\n1:x", "total: 3"),
        ("grep", json!({ "pattern": "y", "limit": 1, "path": "c" }), "c\n1:y", "total: over 5000"),
    ] {
        let page = with_total(&mut server, tool, arguments);
        let footer = format!("limit: 1, {paging}, cursor: {}", cursor(&page).unwrap());
        assert_eq!(page, format!("{rows}\n[Showing results with pagination = {footer}]\n"));
    }
}

#[test]
fn skipped_paths_are_listed_only_when_nothing_was_found() {
    let (mut server, _tree) = serve(json!({ ".ignore": "*.log", "a.log": "x", "b": "x", ".env": "x" }), &[]);
    assert_eq!(server.call("grep", json!({ "pattern": "x" })).unwrap(), "b\n[Skipped 1 denied, 1 ignored]\n");
    assert_eq!(
        server.call("grep", json!({ "pattern": "z" })).unwrap(),
        "No files found\n[Skipped 1 denied: .env]\n[Skipped 1 ignored: a.log]\n"
    );
}

#[test]
fn ls_marks_empty_directories_and_shows_ignored_entries_in_place() {
    let files = json!({ ".ignore": "out\n*.o", "bare": null, "out/x": "", "secret/key": "", "src/a.o": "", "src/in/b": "" });
    for index in [&["--no-index"][..], &[]] {
        let (mut server, _tree) = serve(files.clone(), &[&["--hide", "key"], index].concat());
        let top = "./\n  bare/  (empty)\n  out/  (ignored)\n  secret/  (empty)\n  src/\n";
        assert_eq!(server.call("ls", json!({})).unwrap(), format!("{top}  .ignore  7 B\n"));
        assert_eq!(
            server.call("ls", json!({ "depth": 2 })).unwrap(),
            format!("{top}    in/\n    a.o  (ignored)\n  .ignore  7 B\n")
        );
    }
}

#[test]
fn the_advice_for_a_long_line_works_and_lone_crs_are_noted() {
    let files = json!({ "long": { "join": [["x", 100_000], ["needle", 1]] }, "mac": "a\rb\r" });
    let (mut server, _tree) = serve(files, &[]);
    let page = server.call("read", json!({ "path": "long" })).unwrap();
    let advice = page.split_once(", or run ").unwrap().1.strip_suffix("]\n").unwrap();
    let code = format!("path, N, START, END = 'long', 1, 99_999, 100_006\n{advice}");
    assert_eq!(server.call("run", json!({ "code": code })).unwrap(), "xneedle\n");
    assert!(server.call("read", json!({ "path": "mac" })).unwrap().contains("lone CR"));
}

/// The header of a PNG of that many pixels across and one down, in hex.
fn png(width: u32) -> String {
    format!("89504e470d0a1a0a0000000d49484452{width:08x}000000010806000000")
}

#[test]
fn a_picture_comes_back_as_an_image_whatever_its_name() {
    let pictures = [
        ("image/png", png(2)),
        ("image/gif", "47494638396102000100000000000000003b".into()),
        ("image/jpeg", "ffd8ffe000104a46494600010100000100010000ffc0000b080001000201011100ffd9".into()),
        ("image/webp", "524946461a000000574542505650384c0d0000002f01000000071011118888fe0700".into()),
    ];
    let log = Log::new();
    let (mut server, tree) = serve(json!({}), &["--audit", &log.path]);
    for (mime_type, hex) in pictures {
        tree.write(&json!({ "shot": { "hex": hex } }));
        let content = &server.ask(&tool_call(1, "read", json!({ "path": "shot" })))["result"]["content"];
        let data = BASE64_STANDARD.encode(std::fs::read(tree.join("shot")).unwrap());
        assert_eq!(content[0], json!({ "type": "image", "data": data, "mimeType": mime_type }));
        assert!(content[1]["text"].as_str().unwrap().contains("2 by 1 pixels"), "{content}");
    }
    assert_eq!(log.lines().iter().map(|line| &line["outcome"]).collect::<Vec<_>>(), ["ok"; 4]);
}

#[test]
fn a_picture_past_a_limit_or_the_policy_is_refused() {
    let files = json!({ "wide.png": { "hex": png(8001) }, "large.png": { "hex": png(1) + &"00".repeat(3_750_000) },
        "cut.png": { "hex": png(1)[..32] }, "denied.png": { "hex": png(1) }, "hidden.png": { "hex": png(1) } });
    let (mut server, _tree) = serve(files, &["--deny", "denied.png", "--hide", "hidden.png"]);
    for (path, says) in [
        ("wide.png", "pixels on a side"),
        ("large.png", "bytes in an image"),
        ("cut.png", "not-text"),
        ("denied.png", "access-denied"),
        ("hidden.png", "not-found"),
    ] {
        let why = server.call("read", json!({ "path": path })).unwrap_err();
        assert!(why.contains(says), "{why}");
    }
}

#[test]
fn capped_pages_lose_no_row_however_their_text_swells() {
    // Each control character takes six bytes.
    let (path, log) = ("d/".repeat(40) + "f", Log::new());
    let content: String = (0..60).map(|row| format!("row {row} {}\n-\n-\n-\n", "\x01".repeat(30))).collect();
    let (mut server, _tree) =
        serve(json!({ &path: content }), &["--max-answer", "2KiB", "--audit", &log.path]);
    let (mut rows, mut pages, mut next) = (Vec::new(), 0, None);
    while pages == 0 || next.is_some() {
        let page =
            server.call("grep", json!({ "pattern": "row", "after": 2, "limit": 0, "cursor": next })).unwrap();
        assert!(page.len() <= 2048 && !page.contains("were cut"), "{page}");
        rows.extend(
            page.lines()
                .filter_map(|line| line.split_once(":row ")?.1.split(' ').next()?.parse::<u32>().ok()),
        );
        (next, pages) = (cursor(&page).map(str::to_owned), pages + 1);
    }
    assert_eq!(rows, Vec::from_iter(0..60));
    assert_eq!(log.lines().len(), pages);

    let page = server.call("read", json!({ "path": path })).unwrap();
    let shown = page.lines().count() - 1;
    assert!(page.len() <= 2048 && page.ends_with(&format!("continue with line: {}]\n", shown + 1)), "{page}");
}

#[test]
fn a_cursor_of_one_listing_says_so_and_overrides_an_offset() {
    let (mut server, _tree) = serve(json!({ "a": "", "b": "", "c": "" }), &[]);
    let page = server.call("ls", json!({ "paths": [".", "."], "offset": 1, "limit": 1 })).unwrap();
    assert!(page.contains("= limit: 1, offset: 1, for this path alone cursor: "), "{page}");
    assert_eq!(server.call("ls", json!({ "offset": 1, "cursor": cursor(&page) })).unwrap(), "./\n  c  0 B\n");
}

#[test]
fn what_cannot_be_paged_is_cut_in_the_middle_with_a_note() {
    let (mut server, _tree) = serve(json!({ "a": { "join": [["é", 100_000], ["\né\n", 1]] } }), &[]);
    let row =
        server.call("grep", json!({ "pattern": "é", "output_mode": "content", "max_columns": 0 })).unwrap();
    assert!(row.starts_with("a\n1:éé") && row.contains("lower max_columns") && cursor(&row).is_some());
    let listings = server.call("ls", json!({ "paths": vec!["."; 9000] })).unwrap();
    assert!(listings.contains("fewer paths"));
    let code = "for n in range(100000): print(n)\nraise KeyError('x' * 100000 + '\\nthe end')";
    let run = server.call("run", json!({ "code": code.replace("KeyError", "ValueError") })).unwrap_err();
    for part in ["0\n1\n", "print a summary", "99999\n[stderr]", "the end\n[Failed with exit code 1"] {
        assert!(run.contains(part), "{part}");
    }
    assert!([row, listings, run].iter().all(|text| text.len() < 40_000));
}
