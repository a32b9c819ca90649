//! Prints the first ten TODOs, each with the line after it. The search stops when the loop does.

use transom_guest::{Result, grep};

fn main() -> Result<()> {
    for found in grep(r"\b(TODO|FIXME)\b").after(1).max_columns(120).stream().take(10) {
        let found = found?;
        println!("{}:{}: {}", found.path, found.line, found.text.trim());
        found.after.iter().for_each(|line| println!("    {}", line.trim()));
    }
    Ok(())
}
