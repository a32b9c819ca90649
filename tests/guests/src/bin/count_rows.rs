//! Collects every row of a request in `call`'s JSON, and prints how many there are.

use serde_json::Value;
use transom_guest::{Result, Sort, glob, grep, ls, read};

fn main() -> Result<()> {
    let request: Value = serde_json::from_str(&std::env::args().nth(1).unwrap()).unwrap();
    let text = |name: &str| request[name].as_str().unwrap_or_default();
    let number = |name: &str| request[name].as_u64().unwrap_or(0);
    let sort = if text("sort") == "modified" { Sort::Modified } else { Sort::Path };
    let (limit, offset) = (number("limit"), number("offset"));
    let rows = match text("op") {
        "glob" => glob(text("pattern")).sort(sort).limit(limit).paths()?.len(),
        "read" => read(text("path")).line(number("line")).limit(limit).text()?.lines().count(),
        "ls" => {
            let mut paths = request["paths"].as_array().unwrap().iter().filter_map(Value::as_str);
            let first = ls(paths.next().unwrap()).depth(number("depth") as u32).limit(limit);
            paths.fold(first, |all, path| all.and(path)).listings()?.iter().map(|one| one.len()).sum()
        }
        _ => {
            let mut query = grep(text("pattern")).sort(sort).limit(limit).offset(offset);
            for (name, _) in request.as_object().unwrap() {
                query = match &**name {
                    "context" => query.context(number(name) as u32),
                    "ignore_case" => query.ignore_case(),
                    "invert" => query.invert(),
                    "multiline" => query.multiline(),
                    "only_matching" => query.only_matching(),
                    "type" => query.file_type(text(name)),
                    "word" => query.word(),
                    _ => query,
                };
            }
            match text("output_mode") {
                "files_with_matches" => query.files()?.len(),
                "files_without_match" => query.files_without_match()?.len(),
                "count" => query.counts()?.len(),
                _ => query.lines()?.len(),
            }
        }
    };
    println!("{rows}");
    Ok(())
}
