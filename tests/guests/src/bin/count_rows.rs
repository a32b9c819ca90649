//! Collects every row of `glob|ls|grep PATTERN LIMIT`, and prints how many there are.

use transom_guest::{Result, glob, grep, ls};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let (pattern, limit) = (&args[2], args[3].parse().unwrap());
    let rows = if args[1] == "glob" {
        glob(pattern).limit(limit).paths()?.len()
    } else if args[1] == "ls" {
        ls(pattern).depth(99).limit(limit).entries()?.len()
    } else {
        grep(pattern).limit(limit).lines()?.len()
    };
    println!("{rows}");
    Ok(())
}
