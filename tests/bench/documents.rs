//! Documents and gzipped logs, against ripgrep with `--pre` and `-z`.
//!
//! The tree is any collection of PDF, docx, xlsx and pptx files. They are copied in turn until there are 1,000,
//! of which half are PDFs. The logs are made here. It needs `pdftotext`, `unzip` and `gzip`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;
use transom::{Glob, Grep, Read, View, Workspace};
use transom_tests::{Tree, parsers, transom};

use crate::peers::{output, rg, workspace};
use crate::timing::{geometric_mean, header, median_ms, row};

const DOCUMENTS: usize = 1000;
const FORMATS_IN_TURN: [&str; 6] = ["pdf", "docx", "pdf", "xlsx", "pdf", "pptx"];
const RARE_WORDS: usize = 20;
const LOG_LINES: usize = 1_600_000;

/// ripgrep is spared the parsing of XML, and searches the markup.
const PREPROCESSOR: &str = r#"#!/bin/sh
case $1 in
  *.pdf) exec pdftotext -q "$1" - ;;
  *) exec unzip -p "$1" '*.xml' ;;
esac
"#;

pub(crate) fn run(samples: &Path) {
    documents(samples);
    logs();
}

fn open(tree: &Path, index: bool) -> Workspace {
    parsers().add_to(workspace(tree)).index(index).open().unwrap()
}

fn documents(samples: &Path) {
    let (corpus, scratch) = (Tree::new(json!({})), Tree::new(json!({ "pre": PREPROCESSOR })));
    fs::set_permissions(scratch.join("pre"), fs::Permissions::from_mode(0o755)).unwrap();
    let texts = readable(&open(samples, false));
    let mut by_format = BTreeMap::new();
    for (number, format) in (0..DOCUMENTS).zip(FORMATS_IN_TURN.iter().cycle()) {
        let of_format = || texts.keys().filter(move |path| path.ends_with(format)).cycle();
        let sample =
            by_format.entry(format).or_insert_with(of_format).next().expect("a format has no sample");
        fs::copy(samples.join(sample), corpus.join(format!("{number:04}.{format}"))).unwrap();
    }
    let words = rare_words(&texts);

    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    let mut ripgrep = rg(corpus.path());
    ripgrep.args(["--files-with-matches", "--no-messages", "--pre"]).arg(scratch.join("pre")).arg(words[0]);
    let their_ms = median_ms(|| theirs = ripgrep.stdin(Stdio::null()).output().unwrap().stdout);
    let cold_ms = median_ms(|| ours = our_command(corpus.path(), "-l", words[0]));
    assert_eq!(lines(&ours), lines(&theirs), "the files with {} differ", words[0]);

    let started = Instant::now();
    let indexed = open(corpus.path(), true);
    indexed.wait_for_index();
    let build_ms = started.elapsed().as_secs_f64() * 1e3;
    // Each word is timed the first time that it is asked for, since a second time finds its files' text cached.
    let first_times = words.iter().map(|word| {
        let started = Instant::now();
        assert!(!indexed.grep(&Grep::new(*word)).unwrap().matches().is_empty());
        started.elapsed().as_secs_f64() * 1e3
    });
    let first_ms = geometric_mean(first_times);
    let again_ms = median_ms(|| indexed.grep(&Grep::new(words[0])).unwrap());

    header(&["A rare word in 1,000 documents", "rg --pre, ms", "transom, ms", "times as fast"]);
    for (label, ms) in
        [("The command", cold_ms), ("With an index", first_ms), ("With an index, again", again_ms)]
    {
        row(label, &[their_ms, ms, their_ms / ms]);
    }
    row("Building the index", &[f64::NAN, build_ms, f64::NAN]);
}

/// The start of the text of each sample that has any.
fn readable(samples: &View) -> BTreeMap<String, String> {
    let mut every = Glob::new("*.{pdf,docx,xlsx,pptx}");
    every.limit = 0;
    let paths = samples.glob(&every).unwrap().filenames.into_iter();
    paths.filter_map(|path| Some((path.to_string(), samples.read(&Read::new(&*path)).ok()?.text))).collect()
}

/// Long words that only one sample has, each from another PDF.
fn rare_words(texts: &BTreeMap<String, String>) -> Vec<&str> {
    let is_rare = |word: &&str| {
        word.len() >= 10
            && word.bytes().all(|byte| byte.is_ascii_lowercase())
            && texts.values().filter(|text| text.contains(word)).count() == 1
    };
    let of_pdfs = texts.iter().filter(|(path, _)| path.ends_with(".pdf"));
    of_pdfs.filter_map(|(_, text)| text.split(' ').find(is_rare)).take(RARE_WORDS).collect()
}

fn logs() {
    header(&["Gzipped logs", "MB of text", "rg -z, ms", "the command, ms", "times as fast"]);
    for files in [1, 16, 1000] {
        let (tree, mut random, mut bytes) = (Tree::new(json!({})), fastrand::Rng::with_seed(1), 0);
        for file in 0..files {
            let log = access_log(LOG_LINES / files, &mut random);
            bytes += log.len();
            fs::write(tree.join(format!("access.log.{file}")), log).unwrap();
        }
        output(Command::new("gzip").args(["-3", "-r"]).arg(tree.path()));
        let (mut theirs, mut ours, pattern) = (Vec::new(), Vec::new(), "/items/4242 HTTP");
        let their_ms = median_ms(|| theirs = output(rg(tree.path()).args(["-z", "-c", "-H", pattern])));
        let our_ms = median_ms(|| ours = our_command(tree.path(), "-c", pattern));
        assert_eq!(lines(&ours), lines(&theirs));
        row(&format!("In {files}"), &[bytes as f64 / 1e6, their_ms, our_ms, their_ms / our_ms]);
    }
}

fn access_log(lines: usize, random: &mut fastrand::Rng) -> String {
    let mut log = String::new();
    for second in 0..lines {
        let (host, item, size) = (random.u8(..), random.u32(..50_000), random.u32(..100_000));
        let (minute, second, status) =
            (second / 60 % 60, second % 60, [200, 200, 304, 404][random.usize(..4)]);
        let time = format!("09/Mar/2024:14:{minute:02}:{second:02} +0000");
        writeln!(
            log,
            r#"10.0.0.{host} - - [{time}] "GET /items/{item} HTTP/1.1" {status} {size} "-" "curl/8.5""#
        )
        .unwrap();
    }
    log
}

fn our_command(tree: &Path, flag: &str, pattern: &str) -> Vec<u8> {
    output(transom().current_dir(tree).args([
        "grep",
        "--no-index",
        "--timeout=10m",
        "--limit=0",
        flag,
        pattern,
    ]))
}

/// A command's rows, in order and without its notes.
fn lines(output: &[u8]) -> BTreeSet<&str> {
    str::from_utf8(output).unwrap().lines().filter(|line| !line.starts_with('[')).collect()
}
