//! Indexes a tree with fff, and times the queries that the benchmark sends.
//!
//! It first prints the time to build. Then each line in, `KIND LIMIT PATTERN`, gets a line out: the
//! median time and the number of rows.

#[allow(dead_code, reason = "the tables are the benchmark's")]
#[path = "../../timing.rs"]
mod timing;

use std::time::{Duration, Instant};

use fff_search::file_picker::FilePicker;
use fff_search::{
    FFFMode, FFFQuery, FilePickerOptions, FuzzyQuery, FuzzySearchOptions, GrepMode, GrepSearchOptions,
    PaginationArgs, SharedFilePicker, SharedFrecency,
};

fn main() {
    let base_path = std::env::args().nth(1).unwrap();
    let (shared, started) = (SharedFilePicker::default(), Instant::now());
    let options = FilePickerOptions {
        base_path,
        mode: FFFMode::Ai,
        enable_content_indexing: true,
        ..Default::default()
    };
    FilePicker::new_with_shared_state(shared.clone(), SharedFrecency::default(), options).unwrap();
    assert!(shared.wait_for_indexing_complete(Duration::from_secs(900)));
    println!("{} 0", started.elapsed().as_secs_f64() * 1e3);

    for line in std::io::stdin().lines().map(Result::unwrap) {
        let [kind, limit, pattern] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let limit = limit.parse().ok().filter(|&limit| limit > 0).unwrap_or(1 << 30);
        let picker = shared.read().unwrap();
        let picker = picker.as_ref().unwrap();
        let mut rows = 0;
        let ms = if kind == "glob" {
            let options = || FuzzySearchOptions {
                pagination: PaginationArgs { offset: 0, limit },
                ..Default::default()
            };
            timing::median_ms(|| rows = picker.glob(pattern, options()).items.len())
        } else {
            let query = FFFQuery {
                raw_query: pattern,
                constraints: Vec::new(),
                fuzzy_query: FuzzyQuery::Text(pattern),
                location: None,
            };
            let options = GrepSearchOptions {
                mode: if kind == "text" { GrepMode::PlainText } else { GrepMode::Regex },
                page_limit: limit,
                max_file_size: 1 << 30,
                max_matches_per_file: 0,
                smart_case: false,
                ..Default::default()
            };
            timing::median_ms(|| {
                let found = picker.grep(&query, &options);
                rows = found.matches.len();
                found
            })
        };
        println!("{ms} {rows}");
    }
}
