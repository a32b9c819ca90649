//! Counts the lines that match a pattern in each top-level directory.
//!
//!     transom run survey.wasm -- PATTERN

use std::collections::BTreeMap;

use transom_guest::{EntryKind, Result, glob, grep, ls};

fn main() -> Result<()> {
    let pattern = std::env::args().nth(1).unwrap_or_else(|| "TODO".into());

    let top = ls(".").entries()?;
    let dirs = top.iter().filter(|entry| entry.kind == EntryKind::Dir).count();
    let files = glob("*").paths()?;

    let mut by_dir = BTreeMap::<&str, u64>::new();
    let counts = grep(&pattern).counts()?;
    for file in &counts {
        if let Some((dir, _)) = file.path.split_once('/') {
            *by_dir.entry(dir).or_default() += file.count;
        }
    }
    for (dir, lines) in by_dir {
        println!("{dir} {lines}");
    }

    let lines: u64 = counts.iter().map(|file| file.count).sum();
    println!(
        "# {lines} matching lines in {} of {} files; {dirs} top-level directories",
        counts.len(),
        files.len()
    );
    Ok(())
}
