//! Prints the five largest files, with the first line of each that is text.

use std::cmp::Reverse;

use transom_guest::{Result, ls, read};

fn main() -> Result<()> {
    let mut entries = ls(".").depth(u32::MAX).entries()?;
    entries.sort_by_key(|entry| Reverse(entry.size));
    for (size, entry) in entries.iter().filter_map(|entry| Some((entry.size?, entry))).take(5) {
        let first_line = match read(&entry.path).limit(1).max_columns(60).text() {
            Err(error) if error.kind() == "not-text" => "(binary)".into(),
            text => text?,
        };
        println!("{size:>10} {}: {}", entry.path, first_line.trim_end());
    }
    Ok(())
}
