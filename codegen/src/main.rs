//! Writes the code that follows from the requests' Rust types, so that an option is defined once.
//!
//! After changing a request, run `cargo run -p transom-codegen`. It reads each request's schema
//! (`options`), and replaces regions of the conversions from WIT (`imports`), the Python SDK
//! (`python`), the JavaScript SDK's declarations (`typescript`) and the npm package's options (`node`).
//! The results are checked in, since people and models read them, and this crate's test fails while
//! any is stale. It depends on `transom-fs` alone, so it runs even while the crates above that do not
//! yet compile.

mod imports;
mod node;
mod options;
mod python;
mod typescript;

use std::fs;
use std::path::Path;

use options::Query;

fn main() {
    for region in regions() {
        if let Some(source) = region.updated_source() {
            fs::write(project_dir().join(region.file), source).expect("the checkout is writable");
            println!("wrote {}", region.file);
        }
    }
}

fn regions() -> Vec<Region> {
    let queries = Query::all();
    python::regions(&queries)
        .into_iter()
        .chain([typescript::region(&queries), node::region(&queries), imports::region(&queries)])
        .collect()
}

fn project_dir() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn read(file: &str) -> String {
    fs::read_to_string(project_dir().join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
}

/// Generated text, and where it goes.
struct Region {
    file: &'static str,
    /// It starts after these, each of which is looked for after the one before.
    after: Vec<String>,
    /// It ends at the next of these.
    before: &'static str,
    text: String,
}

impl Region {
    /// The file's text with this region replaced, if that changes it.
    fn updated_source(&self) -> Option<String> {
        let source = read(self.file);
        let find = |from: usize, anchor: &str| {
            from + source[from..].find(anchor).unwrap_or_else(|| panic!("{} has no {anchor:?}", self.file))
        };
        let start = self.after.iter().fold(0, |from, anchor| find(from, anchor) + anchor.len());
        let updated = [&source[..start], &self.text, &source[find(start, self.before)..]].concat();
        (updated != source).then_some(updated)
    }
}

/// Joins `items` with spaces, in lines of at most 120 characters that start with `indent`.
fn packed(indent: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.len() + 1 + item.len() <= 120) {
            Some(line) => line.extend([" ", &item]),
            None => lines.push(format!("{indent}{item}")),
        }
    }
    lines.join("\n")
}

fn upper_camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

#[test]
fn the_generated_regions_are_up_to_date() {
    for region in regions() {
        assert!(
            region.updated_source().is_none(),
            "{} is stale; run `cargo run -p transom-codegen`",
            region.file
        );
    }
}
