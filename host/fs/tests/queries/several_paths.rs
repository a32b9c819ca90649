//! A grep of several paths is the union of the greps of each, and `max_count` keeps each file's first rows.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use transom_fs::{Grep, Match, SkipReason, View};

use crate::random;
use crate::support::{Tree, ask, rounds};

/// Every row, from pages of `limit` rows.
fn paged(view: &View, request: &Grep, limit: u64) -> Vec<Match> {
    let (mut request, mut all) = (Grep { limit, ..request.clone() }, Vec::new());
    loop {
        let page = view.grep(&request).unwrap();
        all.extend_from_slice(page.matches());
        request.cursor = page.page.next_cursor;
        if request.cursor.is_none() {
            return all;
        }
    }
}

#[test]
fn several_paths_give_the_union_in_path_order() {
    let mut rows = 0;
    for seed in rounds(20) {
        let mut random = Rng::with_seed(seed);
        let tree = random::tree(&mut random);
        let (scanned, indexed) = (tree.scanned(), tree.indexed());
        for _ in 0..15 {
            let glob = Vec::from_iter(
                random.bool().then(|| random::pick(&mut random, &["*.rs", "a/**", "./*"]).into()),
            );
            let request = Grep { glob, ..Grep::new(random::pick(&mut random, &["kiwi", "fig", "ï"])) };
            let (mut paths, mut union) = (Vec::new(), BTreeMap::new());
            for _ in 0..12 {
                let path = if random.bool() { random::dir(&mut random) } else { random::path(&mut random) };
                let Ok(alone) = scanned.grep(&Grep { path: path.clone(), ..request.clone() }) else {
                    continue;
                };
                let place =
                    |row: &Match| (row.path.split('/').map(String::from).collect::<Vec<_>>(), row.line);
                union.extend(alone.matches().iter().map(|row| (place(row), row.clone())));
                paths.push(path);
            }
            let (request, union) =
                (Grep { paths: Some(paths), ..request }, Vec::from_iter(union.into_values()));
            for (view, limit) in [(&scanned, 0), (&indexed, 0), (&scanned, 3), (&indexed, 2)] {
                assert!(paged(view, &request, limit) == union, "seed {seed}, limit {limit}: {request:?}");
            }
            rows += union.len();
        }
    }
    assert!(rows > 500, "only {rows} rows");
}

#[test]
fn overlapping_paths_report_a_skip_once_and_not_for_what_is_named() {
    let tree =
        Tree::new(&[(".gitignore", "out\nold"), ("a/bin", "\0"), ("a/out/x", "kiwi"), ("a/old/x", "kiwi")]);
    let paths = Some([".", "a", "a/out", "./a/"].map(String::from).into());
    let found = tree.scanned().grep(&Grep { paths, ..Grep::new("kiwi") }).unwrap();
    let skips: Vec<_> =
        found.page.skipped.iter().map(|skip| (skip.reason, skip.count, &*skip.paths[0])).collect();
    assert_eq!(skips, [(SkipReason::Binary, 1, "a/bin"), (SkipReason::Ignored, 1, "a/old")]);
    assert_eq!(Vec::from_iter(found.matches().iter().map(|row| &*row.path)), ["a/out/x"]);
}

#[test]
fn a_list_is_checked_whole_and_is_taken_as_models_send_it() {
    let tree = Tree::new(&[("a", "kiwi"), ("b", "kiwi"), ("c", "kiwi"), (".env", "kiwi")]);
    let view = tree.scanned();
    let grep =
        |path: Value| ask(&view, &json!({ "op": "grep", "pattern": "kiwi", "path": path, "limit": 2 }));
    assert_eq!(grep(json!(r#"["c", "a"]"#))["filenames"], json!(["a", "c"]));
    assert_eq!(grep(json!([]))["filenames"], json!(["a", "b"]));
    assert_eq!(grep(json!(["a", "b", "c", "z"]))["error"], "not-found");
    assert_eq!(grep(json!(["a", ".env"]))["error"], "access-denied");
    assert_eq!(grep(json!(["a", 1]))["error"], "invalid-request");
    assert_eq!(grep(json!(vec!["a"; 100_001]))["error"], "limit-exceeded");
    assert!(view.grep(&Grep { paths: Some(Vec::new()), ..Grep::new("kiwi") }).unwrap().rows.is_empty());
}

#[test]
fn max_count_keeps_the_first_lines_of_each_file_across_pages() {
    for seed in rounds(12) {
        let mut random = Rng::with_seed(seed);
        let tree = random::tree(&mut random);
        let view = if seed % 2 == 0 { tree.scanned() } else { tree.indexed() };
        let (only_matching, invert, multiline) = (random.bool(), random.u8(..4) == 0, random.u8(..4) == 0);
        let request = Grep { only_matching, invert, multiline, ..Grep::new("iwi|fig") };
        let all = paged(&view, &request, 0);
        let files = all.chunk_by(|a, b| a.path == b.path);
        let first = files.flat_map(|rows| rows.chunk_by(|a, b| a.line == b.line).take(2)).flatten();
        let (request, first) = (Grep { max_count: 2, ..request }, Vec::from_iter(first.cloned()));
        assert!(paged(&view, &request, 0) == first && paged(&view, &request, 1) == first, "seed {seed}");
    }
}
