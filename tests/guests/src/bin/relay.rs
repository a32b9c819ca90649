//! Serves `transom call`'s requests from inside the sandbox, through the WIT imports, so that a
//! test can compare the two routes.
//!
//! It is built against its own copy of the 0.1.0 WIT, without the SDK. That copy never changes, so
//! the contract's cases hold every later host to it.

#![allow(missing_docs, reason = "generated")]

wit_bindgen::generate!({
    path: "wit-0.1.0",
    inline: "package relay:guest; world all { include transom:fs/imports@0.1.0; include transom:fs/column-imports@0.1.0; }",
    generate_all,
});

use serde_json::{Value, json};
use transom::fs::types::*;
use transom::fs::{columns, search};

fn main() {
    // Importing these makes the host's linker check their types.
    std::hint::black_box((
        columns::glob as fn(_) -> _,
        columns::grep as fn(_) -> _,
        columns::list_directories as fn(_) -> _,
    ));
    for line in std::io::stdin().lines() {
        let request = Fields(serde_json::from_str(&line.unwrap()).unwrap());
        match answer(&request).map_err(describe) {
            Ok(result) => println!("{}", json!([true, without_nulls(result), null])),
            Err((kind, message)) => println!("{}", json!([false, message, kind])),
        }
    }
}

fn describe(error: Error) -> (&'static str, String) {
    match error {
        Error::NotFound(error) => ("not-found", error.message),
        Error::NotADirectory(error) => ("not-a-directory", error.message),
        Error::NotAFile(error) => ("not-a-file", error.message),
        Error::NotText(error) => ("not-text", error.message),
        Error::AccessDenied(error) => ("access-denied", error.message),
        Error::OutsideRoot(error) => ("outside-root", error.message),
        Error::InvalidPattern(error) => ("invalid-pattern", error.message),
        Error::InvalidRequest(error) => ("invalid-request", error.message),
        Error::LimitExceeded(error) => ("limit-exceeded", error.message),
        Error::TimedOut(message) => ("timed-out", message),
        Error::Cancelled(message) => ("cancelled", message),
        Error::Other(message) => ("other", message),
    }
}

struct Fields(Value);

impl Fields {
    fn text(&self, name: &str) -> Option<String> {
        self.0[name].as_str().map(Into::into)
    }

    fn texts(&self, name: &str) -> Vec<String> {
        serde_json::from_value(self.0[name].clone()).unwrap_or_default()
    }

    fn flag(&self, name: &str) -> bool {
        self.0[name] == true
    }

    fn small(&self, name: &str) -> Option<u32> {
        self.0[name].as_u64().map(|number| number as u32)
    }

    fn sort(&self) -> Sort {
        if self.0["sort"] == "modified" { Sort::Modified } else { Sort::Path }
    }

    fn paging(&self) -> Paging {
        Paging {
            limit: self.0["limit"].as_u64(),
            offset: self.0["offset"].as_u64().unwrap_or(0),
            cursor: self.text("cursor"),
        }
    }
}

fn answer(ask: &Fields) -> Result<Value, Error> {
    let (dotfiles, ignored) = (ask.0["dotfiles"] != false, ask.flag("ignored"));
    Ok(match ask.0["op"].as_str().unwrap() {
        "glob" => {
            let result = search::glob(&GlobRequest {
                pattern: ask.text("pattern").unwrap(),
                path: ask.text("path"),
                exclude: ask.texts("exclude"),
                kind: ask.text("kind").map(|kind| match &*kind {
                    "file" => GlobKind::File,
                    "dir" => GlobKind::Dir,
                    _ => GlobKind::Any,
                }),
                ignore_case: ask.flag("ignore_case"),
                sort: ask.sort(),
                dotfiles,
                ignored,
                paging: ask.paging(),
            })?;
            paged(json!({ "num_files": result.filenames.len(), "filenames": result.filenames }), result.page)
        }
        "grep" => grep(ask, dotfiles, ignored)?,
        "ls" => {
            let one = |one: &Value| ListPath {
                path: one["path"].as_str().unwrap().into(),
                depth: Fields(one.clone()).small("depth"),
            };
            let paths = ask.0["paths"].as_array().into_iter().flatten().map(one).collect();
            let listings = search::list_directories(&ListRequest {
                paths,
                depth: ask.small("depth"),
                dotfiles,
                ignored,
                paging: ask.paging(),
            })?;
            let listing = |one: Listing| {
                paged(
                    json!({ "path": one.path, "entries": one.entries.iter().map(entry).collect::<Value>() }),
                    one.page,
                )
            };
            json!({ "listings": listings.into_iter().map(listing).collect::<Value>() })
        }
        _ => {
            let ReadResult { path, text, lossy, clipped, truncated, next_line, total_lines } =
                search::read(&ReadRequest {
                    path: ask.text("path").unwrap(),
                    line: ask.0["line"].as_u64(),
                    limit: ask.0["limit"].as_u64(),
                    max_columns: ask.small("max_columns"),
                    encoding: ask.text("encoding"),
                })?;
            json!({ "path": path, "text": text, "lossy": lossy, "clipped": clipped, "truncated": truncated,
                "next_line": next_line, "total_lines": total_lines })
        }
    })
}

fn grep(ask: &Fields, dotfiles: bool, ignored: bool) -> Result<Value, Error> {
    let result = search::grep(&GrepRequest {
        pattern: ask.text("pattern").unwrap(),
        path: ask.text("path"),
        glob: ask.texts("glob"),
        exclude: ask.texts("exclude"),
        type_: ask.texts("type"),
        output_mode: ask.text("output_mode").map(|mode| match &*mode {
            "files_with_matches" => OutputMode::FilesWithMatches,
            "files_without_match" => OutputMode::FilesWithoutMatch,
            "count" => OutputMode::Count,
            _ => OutputMode::Content,
        }),
        ignore_case: ask.flag("ignore_case"),
        literal: ask.flag("literal"),
        word: ask.flag("word"),
        invert: ask.flag("invert"),
        multiline: ask.flag("multiline"),
        only_matching: ask.flag("only_matching"),
        before: ask.small("before"),
        after: ask.small("after"),
        context: ask.small("context").unwrap_or(0),
        max_columns: ask.small("max_columns"),
        encoding: ask.text("encoding"),
        sort: ask.sort(),
        dotfiles,
        ignored,
        paging: ask.paging(),
    })?;
    let files =
        |mode, paths: Vec<String>| json!({ "mode": mode, "num_files": paths.len(), "filenames": paths });
    let rows = match result.rows {
        GrepRows::FilesWithMatches(paths) => files("files_with_matches", paths),
        GrepRows::FilesWithoutMatch(paths) => files("files_without_match", paths),
        GrepRows::Count(rows) => {
            json!({ "mode": "count", "counts": rows.iter().map(|row| json!({ "path": row.path, "count": row.count })).collect::<Value>() })
        }
        GrepRows::Content(rows) => {
            json!({ "mode": "content", "matches": rows.iter().map(line_match).collect::<Value>() })
        }
    };
    Ok(paged(rows, result.page))
}

fn line_match(row: &LineMatch) -> Value {
    let (before, after) = row.context.clone().map(|lines| (lines.before, lines.after)).unwrap_or_default();
    json!({ "path": row.path, "line": row.line, "column": row.column, "end_line": row.end_line, "end_column": row.end_column,
        "text": row.text, "text_column": row.text_column, "before": before, "after": after,
        "clipped": row.clipped, "lossy": row.lossy })
}

fn entry(row: &Entry) -> Value {
    let kind = ["file", "dir", "symlink", "other"][row.kind as usize];
    json!({ "path": row.path, "kind": kind, "size": row.size, "modified_ms": row.modified_ms, "target": row.target, "denied": row.denied })
}

fn paged(mut rows: Value, page: Page) -> Value {
    let reasons = [
        "binary",
        "denied",
        "ignored",
        "symlink",
        "too-large",
        "unreadable",
        "bad-name",
        "not-utf8",
        "other",
    ];
    let skip = |skip: &Skip| json!({ "reason": reasons[skip.reason as usize], "count": skip.count, "paths": skip.paths });
    let skipped = (!page.skipped.is_empty()).then(|| page.skipped.iter().map(skip).collect::<Value>());
    let mut rest = json!({ "truncated": page.truncated, "applied_limit": page.applied_limit, "applied_offset": page.applied_offset,
        "next_cursor": page.next_cursor, "next_offset": page.next_offset, "duration_ms": page.duration_ms,
        "skipped": skipped, "hint": page.hint });
    rows.as_object_mut().unwrap().append(rest.as_object_mut().unwrap());
    rows
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        other => other,
    }
}
