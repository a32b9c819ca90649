//! With no index, against ripgrep.

use std::path::Path;

use serde_json::json;
use transom_tests::Host;

use crate::peers::{memory_mb, rg_ms, workspace};
use crate::queries::Query;
use crate::routes::Guests;
use crate::timing::{header, median_ms, row};

pub(crate) fn run(tree: &Path) {
    let (workspace, guests) = (workspace(tree).open().unwrap(), Guests::new());
    let greps = [
        "zqxjk_absent_name",
        "spin_lock_irqsave",
        "(?i)use-after-free",
        r"struct\s+\w+_ops\s+\w+_fops",
        "return",
    ];
    let queries = greps.map(Query::grep).into_iter().chain(["**/*.rs", "*"].map(Query::glob));
    header(&["No index", "rows", "ripgrep, ms", "Rust, ms", "Rust guest, ms", "guest, times as fast"]);
    for query in queries {
        let rows = query.checked_rows(&workspace, tree) as f64;
        let (theirs, direct) = (rg_ms(tree, &query.rg_args()), median_ms(|| query.pages(&workspace)));
        let guest = median_ms(|| guests.by_rust(&workspace, &query.json()));
        row(&query.label(), &[rows, theirs, direct, guest, theirs / guest]);
    }

    let [whole, first] = [0, 250].map(|limit| {
        median_ms(|| guests.by_rust(&workspace, &Query { limit, ..Query::grep("return") }.json()))
    });
    let mut host = Host::call(tree, &["--no-index"]);
    assert_eq!(
        host.ask(&json!({ "op": "grep", "pattern": "return", "output_mode": "count", "limit": 0 }))[0],
        true
    );
    header(&["No index", ""]);
    row("First 250 of `return` from a guest, ms", &[first]);
    row("All of them take so many times as long", &[whole / first]);
    row("Peak memory of a process that counts them, MB", &[memory_mb(host.child.id(), "VmHWM")]);
}
