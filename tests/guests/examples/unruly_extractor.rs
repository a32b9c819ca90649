//! An extractor that misbehaves as its file's first word tells it to.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use transom_guest::extractor::{Failure, Input, Output};

static FILES_SEEN: AtomicUsize = AtomicUsize::new(0);

fn unruly(mut file: Input, text: &mut Output) -> Result<(), Failure> {
    let mut order = String::new();
    file.read_to_string(&mut order)?;
    match order.split(' ').next().unwrap_or_default() {
        "trap" => panic!("asked to"),
        "exit" => std::process::exit(0),
        "spin" => loop {
            std::hint::spin_loop();
        },
        "sleep" => std::thread::sleep(std::time::Duration::from_secs(3600)),
        "hog" => drop(std::hint::black_box(vec![1u8; 1 << 30])),
        "hold" => drop(std::hint::black_box(vec![1u8; 100 << 20])),
        "flood" => loop {
            text.write_all(&b"more\n".repeat(1 << 16))?;
        },
        "pry" => {
            let (file, query) =
                (std::fs::read("/plain").is_ok(), transom_guest::read("plain").text().is_ok());
            writeln!(text, "file: {file}, query: {query}")?;
        }
        _ => writeln!(text, "files seen before: {}", FILES_SEEN.fetch_add(1, Relaxed))?,
    }
    Ok(())
}

transom_guest::export_extractor!(unruly);
