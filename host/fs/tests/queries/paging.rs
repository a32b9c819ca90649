//! Pages, put end to end, are the whole answer.

use fastrand::Rng;
use serde_json::{Value, json};
use transom_fs::{Grep, View};

use crate::random;
use crate::support::{Tree, ask, rounds};

fn page(view: &View, request: &Value) -> Value {
    let answer = ask(view, request);
    answer["listings"].get(0).unwrap_or(&answer).clone()
}

fn rows(page: &Value) -> Vec<Value> {
    ["filenames", "counts", "matches", "entries"]
        .iter()
        .find_map(|name| page[name].as_array())
        .cloned()
        .unwrap_or_default()
}

fn skips(page: &Value) -> u64 {
    page["skipped"].as_array().into_iter().flatten().map(|skip| skip["count"].as_u64().unwrap()).sum()
}

#[test]
fn cursors_and_offsets_give_every_row_once() {
    let mut cut = 0;
    for seed in rounds(25) {
        let mut random = Rng::with_seed(seed);
        let tree = random::tree(&mut random);
        let workspace = if seed % 2 == 0 { tree.scanned() } else { tree.indexed() };
        for _ in 0..30 {
            let mut request = random::request(&mut random);
            request["limit"] = json!(400);
            let whole = page(&workspace, &request);
            if request["op"] == "read" || whole["truncated"] != false {
                continue;
            }
            request["limit"] = json!(rows(&whole).len() / random.usize(2..8) + 1);
            for (field, next) in [("cursor", "next_cursor"), ("offset", "next_offset")] {
                let (mut request, mut all, mut skipped) = (request.clone(), Vec::new(), 0);
                loop {
                    let page = page(&workspace, &request);
                    assert!(
                        !rows(&page).is_empty() || all.is_empty(),
                        "seed {seed}: a cut page had no sequel: {request}"
                    );
                    all.extend(rows(&page));
                    skipped = skips(&page) + if field == "cursor" { skipped } else { 0 };
                    if page["truncated"] == false {
                        break;
                    }
                    request[field] = page[next].clone();
                    cut += 1;
                }
                assert!(
                    all == rows(&whole),
                    "seed {seed}: {request} gave {} rows, not {}",
                    all.len(),
                    rows(&whole).len()
                );
                assert_eq!(skipped, skips(&whole), "seed {seed}: {request}");
            }
        }
    }
    assert!(cut > 500, "only {cut} pages were cut");
}

#[test]
fn a_page_ends_at_its_byte_budget() {
    let tree = Tree::new(&[("a", &format!("{}\n", "kiwi".repeat(250)).repeat(10))]);
    let view = tree.scanned().with_page_bytes(3500);
    let first = view.grep(&Grep::new("kiwi")).unwrap();
    assert_eq!((first.rows.len(), first.page.truncated, first.page.applied_limit), (3, true, Some(3)));
    let read = ask(&view, &json!({ "op": "read", "path": "a", "limit": 0 }));
    assert_eq!((&read["truncated"], &read["next_line"]), (&json!(true), &json!(4)));
}
