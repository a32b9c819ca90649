//! A policy that misbehaves as an entry's name tells it to.

use transom_guest::EntryKind;
use transom_guest::policy::Verdict;

fn check(path: &str, _: EntryKind) -> Verdict {
    match path.rsplit('/').next().unwrap_or(path) {
        "trap" => panic!("asked to"),
        "exit" => std::process::exit(0),
        "spin" => loop {
            std::hint::spin_loop();
        },
        "sleep" => std::thread::sleep(std::time::Duration::from_secs(3600)),
        "hog" => drop(std::hint::black_box(vec![1u8; 1 << 30])),
        "ramble" => return Verdict::Deny("x".repeat(100_000)),
        "pry" => {
            let (file, query) = (std::fs::read("/plain").is_ok(), transom_guest::glob("*").paths().is_ok());
            return Verdict::Deny(format!("file: {file}, query: {query}"));
        }
        _ => {}
    }
    Verdict::Allow
}

transom_guest::export_policy!(check);
