//! Checks the Rust SDK from inside, on the tree that `tests/contract/sdk.rs` makes.

use transom_guest::{GlobKind, Result, SkipReason, glob, grep, ls, outline, read};

fn main() -> Result<()> {
    let all = grep("kiwi").lines()?;
    assert_eq!((all.len(), all.truncated), (60_002, false));
    assert_eq!(
        (all.skipped[0].reason, all.skipped[0].count),
        (SkipReason::Binary, 2),
        "skips add up across pages"
    );
    assert!(all.iter().filter(|row| &*row.path == "many").map(|row| row.line).eq(1..=60_000));
    assert!(grep("kiwi").stream().collect::<Result<Vec<_>>>()? == all.rows);

    let some = grep("kiwi").offset(5).limit(30_000).lines()?;
    assert!(some.truncated && some[..] == all[5..30_005]);

    let rows = grep("kiwi").path("a").context(1).lines()?;
    assert_eq!((rows[0].line, rows[0].column, rows[0].end_column, &*rows[0].text), (3, 3, 7, "é\0kiwi"));
    assert_eq!(
        (&rows[0].before, &rows[0].after, &rows[1].after),
        (&vec![String::new()], &vec!["kiwi".into()], &vec![])
    );

    assert_eq!(grep("kiwi").counts()?.iter().map(|file| file.count).collect::<Vec<_>>(), [2, 60_000]);
    assert_eq!(grep("kiwi").exclude("many").files()?.rows, ["a/x"]);
    assert_eq!(glob("*").kind(GlobKind::Dir).paths()?.rows, ["a"]);
    let listings = ls("a").and(".").listings()?;
    assert_eq!((listings[0][0].name(), listings[1].len()), ("x", 5));

    let line = format!("kiwi{}\n", "-".repeat(200));
    assert!(read("many").text()? == line.repeat(60_000));
    assert!(read("many").line(2).limit(50_000).text()? == line.repeat(50_000));
    assert!(read("many").tail(50_000).limit(40_000).text()? == line.repeat(40_000));
    assert_eq!(read("a/x").encoding("utf-8").tail(1).text()?, "kiwi\n");

    assert!(grep("kiwi").path("many").paths(["a/x", "a"]).lines()?.rows == all.rows);
    assert_eq!(grep("kiwi").paths(["many", "a"]).files()?.rows, ["a/x", "many"]);
    assert!(grep("kiwi").paths([""; 0]).files()?.is_empty());

    let symbols = outline("z.py").kind("method").stream().collect::<Result<Vec<_>>>()?;
    assert!(symbols.iter().map(|row| row.line).eq(2..=300));
    assert_eq!(outline(".").name("Fruit").symbols()?[0].end_line, 300);

    let error = read("none").text().unwrap_err();
    assert_eq!(
        (error.kind(), std::io::Error::from(error.clone()).kind()),
        ("not-found", std::io::ErrorKind::NotFound)
    );
    println!("all checked");
    Err(error)
}
