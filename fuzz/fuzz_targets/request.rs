//! A request from JSON, with any fields and values. Each line of the input is `FIELD VALUE`.
#![no_main]

use serde_json::{Map, Value};
use transom_fs::Request;
use transom_fuzz::check;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let field = |line: &str| {
        let (name, value) = line.split_once(' ').unwrap_or(("pattern", line));
        (name.into(), serde_json::from_str(value).unwrap_or_else(|_| Value::from(value)))
    };
    let fields: Map<_, _> = text.lines().map(field).collect();
    for op in ["glob", "grep", "ls", "read", "outline"] {
        if let Ok(request) = Request::from_json(op, fields.clone()) {
            check(&request);
        }
    }
});
