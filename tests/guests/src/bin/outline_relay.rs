//! Serves `transom call`'s `outline` requests from inside the sandbox. `relay` cannot, as its WIT is frozen.

use serde_json::{Value, json};
use transom_guest::raw::symbols::{OutlineRequest, OutlineResult, outline};
use transom_guest::raw::types::Paging;

fn main() {
    for line in std::io::stdin().lines() {
        let fields: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let text = |name: &str| fields[name].as_str().map(String::from);
        let texts = |name: &str| serde_json::from_value(fields[name].clone()).unwrap();
        let request = OutlineRequest {
            path: texts("path"),
            name: text("name"),
            kind: texts("kind"),
            glob: texts("glob"),
            exclude: texts("exclude"),
            type_: texts("type"),
            ignore_case: fields["ignore_case"] == true,
            dotfiles: fields["dotfiles"] == true,
            ignored: fields["ignored"] == true,
            paging: Paging {
                limit: fields["limit"].as_u64(),
                offset: fields["offset"].as_u64().unwrap(),
                cursor: text("cursor"),
            },
        };
        match outline(&request).map_err(transom_guest::Error::from) {
            Ok(result) => println!("{}", json!([true, answer(result), null])),
            Err(error) => println!("{}", json!([false, error.to_string(), error.kind()])),
        }
    }
}

fn answer(OutlineResult { symbols, page }: OutlineResult) -> Value {
    let symbols = symbols.iter().map(|row| {
        json!({ "path": row.path, "name": row.name, "kind": row.kind, "parent": row.parent, "line": row.line,
            "end_line": row.end_line, "signature": row.signature })
    });
    let skipped = page.skipped.iter().map(|skip| {
        let reason = format!("{:?}", skip.reason).replace("SkipReason::", "").to_lowercase();
        json!({ "reason": reason, "count": skip.count, "paths": skip.paths })
    });
    json!({
        "symbols": Value::from_iter(symbols),
        "skipped": (!page.skipped.is_empty()).then(|| Value::from_iter(skipped)),
        "truncated": page.truncated, "next_cursor": page.next_cursor, "next_offset": page.next_offset, "hint": page.hint,
    })
}
