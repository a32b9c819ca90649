//! With a warm index, against ripgrep, fd and fff, and then through each interface.

use std::path::Path;
use std::time::Instant;

use transom_tests::Host;

use crate::peers::{Fff, fd_ms, memory_mb, rg_ms, workspace};
use crate::queries::{self, Query};
use crate::routes::{Guests, InGuest, MOST_GUEST_ROWS, by_call, count_rows};
use crate::timing::{geometric_mean, header, median_ms, row};

pub(crate) fn against_peers(tree: &Path) {
    let started = Instant::now();
    let workspace = workspace(tree).index(true).open().unwrap();
    workspace.wait_for_index();
    let (build_ms, private_mb) =
        (started.elapsed().as_secs_f64() * 1e3, memory_mb(std::process::id(), "RssAnon"));
    let mut fff = Fff::start(tree);
    header(&["", "fff", "transom"]);
    row("Index build, ms", &[fff.build_ms, build_ms]);
    row("Private memory, MB", &[fff.private_mb(), private_mb]);

    for (title, queries) in
        [("Fixed queries", queries::fixed()), ("Drawn queries", queries::drawn(&workspace))]
    {
        header(&[
            title,
            "rows",
            "fff's rows",
            "ripgrep, ms",
            "fd, ms",
            "fff, ms",
            "transom, ms",
            "× ripgrep",
            "× best peer",
        ]);
        let mut ratios = Vec::new();
        for query in queries {
            let rows = query.checked_rows(&workspace, tree) as f64;
            let rg = if query.limit == 0 { rg_ms(tree, &query.rg_args()) } else { f64::NAN };
            let fd = if query.is_glob { fd_ms(tree, &query.pattern) } else { f64::NAN };
            let (fff, fff_rows) = fff.time(kind(&query), query.limit, &query.pattern);
            let ours = median_ms(|| query.pages(&workspace));
            ratios.push([rg / ours, rg.min(fd).min(fff) / ours]);
            row(&query.label(), &[rows, fff_rows, rg, fd, fff, ours, rg / ours, rg.min(fd).min(fff) / ours]);
        }
        let means = [0, 1].map(|column| geometric_mean(ratios.iter().map(|ratio| ratio[column])));
        row("Geometric mean", &[&[f64::NAN; 6][..], &means].concat());
    }
}

/// All the copies against one of them.
pub(crate) fn by_size(tree: &Path) {
    let names = tree.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let copies: Vec<_> = names.filter(|name| name != ".git").collect();
    let [one, all] = [&tree.join(&copies[0]), tree].map(|root| {
        let workspace = workspace(root).index(true).open().unwrap();
        workspace.wait_for_index();
        Vec::from_iter(queries::fixed().iter().map(|query| median_ms(|| query.pages(&workspace))))
    });
    header(&["Warm", "one copy, ms", &format!("{} copies, ms", copies.len()), "times as long"]);
    for (query, (one, all)) in queries::fixed().iter().zip(one.into_iter().zip(all)) {
        row(&query.label(), &[one, all, all / one]);
    }
}

/// fff has a faster mode for plain text.
fn kind(query: &Query) -> &'static str {
    match query.pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        _ if query.is_glob => "glob",
        true => "text",
        false => "regex",
    }
}

pub(crate) fn by_interface(tree: &Path) {
    let mut host = Host::call(tree, &["--allow", "*"]);
    let (workspace, guests) = (workspace(tree).index(true).open().unwrap(), Guests::new());
    workspace.wait_for_index();
    header(&["Warm, in ms", "Rust", "`call`", "Rust guest", "Python script"]);
    for query in queries::fixed() {
        let direct = median_ms(|| query.pages(&workspace));
        let (request, rows) = (query.json(), count_rows(&query.pages(&workspace)));
        let call = median_ms(|| by_call(&mut host, &request));
        let in_guest = |ask: InGuest| match rows <= MOST_GUEST_ROWS {
            true => median_ms(|| assert_eq!(ask(&guests, &workspace, &request), rows)),
            false => f64::NAN,
        };
        row(&query.label(), &[direct, call, in_guest(Guests::by_rust), in_guest(Guests::by_python)]);
    }
    let glob = median_ms(|| by_call(&mut host, &Query::glob("**/*.rs").json()));
    header(&["Through `call`", ""]);
    row("A warm glob, times as fast as `rg --files`", &[rg_ms(tree, &["--files"]) / glob]);
    row("The process's peak memory over all of the above, MB", &[memory_mb(host.child.id(), "VmHWM")]);
}
