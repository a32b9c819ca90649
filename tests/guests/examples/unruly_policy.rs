//! A policy that misbehaves as an entry's name tells it to. Like the relay, it is built against the
//! copy of the 0.1.0 WIT, and so holds later hosts to that `policy` world.
#![allow(missing_docs, dead_code, reason = "generated, and exported only from Wasm")]

wit_bindgen::generate!({
    path: "wit-0.1.0",
    inline: "package unruly:guest; world all { include transom:fs/policy@0.1.0; include transom:fs/imports@0.1.0; }",
    generate_all,
});

use transom::fs::search::{self, ReadRequest};

struct Unruly;

impl Guest for Unruly {
    fn fs_access(path: String, _: EntryKind) -> Verdict {
        match path.rsplit('/').next().unwrap_or(&path) {
            "trap" => panic!("asked to"),
            "exit" => std::process::exit(0),
            "spin" => loop {
                std::hint::spin_loop();
            },
            "sleep" => std::thread::sleep(std::time::Duration::from_secs(3600)),
            "hog" => drop(std::hint::black_box(vec![1u8; 1 << 30])),
            "ramble" => return Verdict::Deny("x".repeat(100_000)),
            "pry" => {
                let request = ReadRequest {
                    path: "plain".into(),
                    line: None,
                    limit: None,
                    max_columns: None,
                    encoding: None,
                };
                let (file, query) = (std::fs::read("/plain").is_ok(), search::read(&request).is_ok());
                return Verdict::Deny(format!("file: {file}, query: {query}"));
            }
            _ => {}
        }
        Verdict::Allow
    }
}

#[cfg(target_arch = "wasm32")]
export!(Unruly);
