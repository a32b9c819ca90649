//! The benchmark. Each part runs transom and its peers side by side, and prints a Markdown table.
//!
//!     cargo run --release -p transom-tests --bin bench -- PART [TREE]

mod documents;
mod git;
mod hostile;
mod index;
mod javascript;
mod mcp;
mod node;
mod options;
mod outline;
mod peers;
mod python;
mod queries;
mod questions;
mod requests;
mod routes;
mod saved;
mod scan;
mod start;
mod stores;
mod timing;
mod total_memory;
mod upkeep;

use std::path::Path;

/// A part takes the tree to search.
type Part = fn(&Path);

const PARTS: &[(&str, Part)] = &[
    ("scan", scan::run),
    ("index", index::against_peers),
    ("interfaces", index::by_interface),
    // The tree holds copies of one directory.
    ("scale", index::by_size),
    // From a saved index, and with no change events.
    ("by-stat", saved::by_stat),
    ("restart", saved::restart),
    ("script", saved::script),
    ("options", options::run),
    // A list of paths, a near miss and a tail, on the Linux tree.
    ("requests", requests::run),
    ("edits", upkeep::edits),
    ("large-changes", upkeep::large_changes),
    ("views", upkeep::views),
    // Definitions, against `ast-grep outline`.
    ("outline", outline::run),
    // A packed revision, against `git grep`.
    ("git", git::run),
    // The tree is a collection of sample documents.
    ("documents", documents::run),
    ("stores", stores::mounts),
    ("small-stores", stores::small),
    // A fresh guest, against bare wasmtime.
    ("start", start::run),
    // Scripts in JavaScript and TypeScript, against Node.
    ("javascript", javascript::run),
    // The npm package, against Rust and just-bash.
    ("node", node::run),
    // The MCP server: its handshake, its cost for a query, and the reference server.
    ("mcp", mcp::run),
    // 32 HTTP clients for five minutes.
    ("mcp-load", mcp::load),
    ("total-memory", total_memory::run),
    ("small-read", total_memory::small_read),
    ("soak", hostile::soak),
    ("deadlines", hostile::deadlines),
    // A script's call of an embedder's function, against pydantic-monty.
    ("functions", python::functions),
    ("python-start", python::start),
    ("python-compute", python::compute),
    ("python-rows", python::rows),
    ("python-walk", python::walk),
    ("python-questions", questions::run),
];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((_, run)) = PARTS.iter().find(|(name, _)| args.first().is_some_and(|asked| asked == name))
    else {
        let names: Vec<_> = PARTS.iter().map(|(name, _)| *name).collect();
        eprintln!("usage: bench PART [TREE], where PART is one of: {}", names.join(", "));
        std::process::exit(2);
    };
    run(&Path::new(args.get(1).map_or(".", String::as_str)).canonicalize().unwrap());
}
