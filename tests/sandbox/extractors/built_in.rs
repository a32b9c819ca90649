//! The text of each built-in format, and the cause that each kind of bad file gives.

use std::sync::LazyLock;

use serde_json::json;
use transom::{Grep, Workspace};
use transom_tests::manual::Page;
use transom_tests::mcp::{StdioServer, command};
use transom_tests::{Host, Tree, fits};

use super::{SAMPLES, parsers, text, tree_of};
use crate::{SANDBOX, load};

static WORKSPACE: LazyLock<Workspace> =
    LazyLock::new(|| parsers(|_| {}).add_to(Workspace::builder(&*SAMPLES)).open().unwrap());

#[track_caller]
fn assert_lines(sample: &str, lines: &[&str]) {
    assert_eq!(
        Vec::from_iter(text(&WORKSPACE, &format!("good/{sample}")).unwrap().lines()),
        lines,
        "{sample}"
    );
}

#[test]
fn compressed_files_may_have_several_streams_and_padding() {
    for sample in ["log.gz", "log.bz2", "log.xz", "log.zst"] {
        assert_lines(sample, &["a", "kiwi"]);
    }
    assert_lines("a.pdf.gz", &["[page 1]", "kiwi"]);
}

#[test]
fn a_pdfs_words_are_as_they_would_be_typed() {
    let first = ["kiwi fruit", "fine café extraction", "here", "left\tright", "bold", "meant", "unseen"];
    assert_lines(
        "report.pdf",
        &[&["[page 1]"], &first[..], &["[page 2]", "[page 3]", "turned over", "stamp"]].concat(),
    );
    assert_lines("form.PDF", &["[page 1]", "kiwi", "Zoë", "check this"]);
}

#[test]
fn a_pdf_with_an_empty_password_opens() {
    assert_lines("open.pdf", &["[page 1]", "kiwi"]);
}

#[test]
fn a_docx_gives_all_its_parts_in_either_encoding() {
    let body = ["kiwi & café", "a\tb", "beside", "boxed", "fruit name\t\tprice", " [page 9]"];
    let rest = ["[header]", "head", "[footer]", "foot", "[footnotes]", "see", "[comments]", "why?"];
    for sample in ["letter.docx", "wide.docx"] {
        assert_lines(sample, &[&body[..], &rest].concat());
    }
}

#[test]
fn a_sheets_cells_keep_their_columns_and_dates_are_dates() {
    let rows =
        ["kiwi\t\ttwo lines and tab", "2024-03-09\t2024-03-09 18:00:00\t12:00:00", "\t0.3\tTRUE\t=B9*2"];
    assert_lines(
        "stock.xlsx",
        &[&["[sheet Stock]"], &rows[..], &["[comments]", "ripe", "[sheet Empty]"]].concat(),
    );
}

#[test]
fn slides_come_in_the_order_of_showing_with_their_notes() {
    assert_lines("talk.pptx", &["[slide 1]", "kiwi", "[notes]", "smile", "[slide 2]", "last"]);
}

#[test]
fn a_mislabelled_text_is_text() {
    for suffix in ["gz", "bz2", "xz", "zst", "pdf", "docx", "xlsx", "pptx"] {
        assert_lines(&format!("text.{suffix}"), &["BZh9 kiwi %PDF-1.4"]);
    }
}

#[test]
fn each_bad_file_names_its_cause_and_is_a_skip_in_a_walk() {
    let causes = [
        ("locked.pdf locked.docx", "encrypted"),
        ("scan.pdf scan.docx", "no text"),
        ("cut.pdf half.pdf garbled.pdf cut.xlsx cut.gz checksum.gz", "damaged"),
        ("bomb.pdf", "expands past"),
        ("files.tar.gz files.docx", "archive"),
    ];
    for (samples, cause) in causes {
        for sample in samples.split(' ') {
            let error = text(&WORKSPACE, &format!("bad/{sample}")).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
    let mut request = Grep::new("kiwi");
    request.path = "bad".into();
    let found = WORKSPACE.grep(&request).unwrap();
    assert!(found.matches().is_empty());
    let skipped: u64 = found.page.skipped.iter().map(|skip| skip.count).sum();
    assert_eq!(skipped, std::fs::read_dir(SAMPLES.join("bad")).unwrap().count() as u64);
}

#[test]
fn the_command_and_a_guest_see_the_text_by_default() {
    let tree = tree_of(&["good/log.gz", "good/open.pdf"]);
    load(&SANDBOX, "relay");
    // An unoptimised compiler would outlast the first query's deadline.
    text(&WORKSPACE, "good/a.pdf.gz").unwrap();
    for mut host in [Host::call(tree.path(), &[]), Host::relay(tree.path(), &[])] {
        let answer = host.ask(&json!({ "op": "grep", "pattern": "kiwi", "output_mode": "content" }));
        let rows = json!([{ "path": "log.gz", "line": 2 }, { "path": "open.pdf", "line": 2 }]);
        assert!(fits(&json!({ "matches": rows }), &answer[1]), "{answer:?}");
    }
}

#[test]
fn a_tree_with_no_document_never_starts_the_engine() {
    let (tree, cache) = (Tree::new(json!({ "a.txt": "kiwi\n" })), Tree::new(json!({})));
    let compiled_by_grep = || {
        let mut grep = transom_tests::transom();
        grep.args(["grep", "kiwi", "--timeout=10m"])
            .current_dir(tree.path())
            .env("TRANSOM_CACHE_DIR", cache.path());
        assert!(grep.output().unwrap().status.success());
        std::fs::read_dir(cache.path()).unwrap().count()
    };
    assert_eq!(compiled_by_grep(), 0);
    std::fs::copy(SAMPLES.join("good/log.gz"), tree.join("log.gz")).unwrap();
    assert_eq!(compiled_by_grep(), 1);
}

#[test]
fn the_manuals_examples_work() {
    let page = Page("docs/documents.md");
    let tree = tree_of(&["good/talk.pptx", "good/report.pdf", "bad/locked.pdf"]);
    let ([configuration], [extractor, embedding]) = (page.blocks("toml"), page.blocks("rust"));
    tree.write(&json!({ "operator.toml": configuration, "app.so": "\x7fELF\0\x01\0libkiwi.so.1\0" }));
    std::fs::copy(transom_tests::example("strings"), tree.join("strings.wasm")).unwrap();
    text(&WORKSPACE, "good/open.pdf").unwrap();
    page.replay(tree.path(), "");

    let source = |path: &str| std::fs::read_to_string(transom_tests::project_dir().join(path)).unwrap();
    assert!(source("guest-sdk/rust/examples/strings.rs").ends_with(&extractor));
    let tested = source("host/sandbox/src/parsers/mod.rs");
    assert!(embedding.lines().all(|line| tested.contains(line)), "{embedding}");
}

#[test]
fn a_model_is_told_a_matchs_page_and_can_read_by_page() {
    let tree = tree_of(&["good/report.pdf", "good/log.gz", "bad/locked.pdf"]);
    let mut server = StdioServer::spawn(&mut command(tree.path(), &["--no-index"]));
    let found = server.call("grep", json!({ "pattern": "bold|meant|stamp", "path": "report.pdf" })).unwrap();
    let rows = "report.pdf\n1-[page 1]\n6:bold\n7:meant\n10-[page 3]\n12:stamp\n";
    assert!(found.strip_prefix(rows).is_some_and(|note| note.contains("extracted")), "{found}");

    let mut read = |path, pages| server.call("read", json!({ "path": path, "pages": pages }));
    assert!(read("report.pdf", json!(2)).unwrap().starts_with("9\t[page 2]\n[Showing up to line 9"));
    assert!(
        read("report.pdf", json!("2-7")).unwrap().contains("\n12\tstamp\n[Note: this text was extracted")
    );
    for (path, pages, says) in [
        ("report.pdf", "4", "has 3 pages"),
        ("report.pdf", "3-1", "one page or a range"),
        ("log.gz", "1", "has 0 pages"),
        ("locked.pdf", "1", "encrypted"),
    ] {
        let why = read(path, json!(pages)).unwrap_err();
        assert!(why.contains(says), "{why}");
    }
}
