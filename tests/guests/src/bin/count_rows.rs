//! Collects every row of `glob|grep PATTERN LIMIT`, and prints how many there are.

use transom_guest::{Result, glob, grep};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let (pattern, limit) = (&args[2], args[3].parse().unwrap());
    let rows = if args[1] == "glob" {
        glob(pattern).limit(limit).paths()?.len()
    } else {
        grep(pattern).limit(limit).lines()?.len()
    };
    println!("{rows}");
    Ok(())
}
