//! Each query's request, from a script's arguments. This is the only place that names the options.

use rquickjs::{Array, Result, Value};

use super::options::{Options, text};
use crate::bindings::transom::fs::symbols::OutlineRequest;
use crate::bindings::transom::fs::types::{
    GlobKind, GlobRequest, GrepRequest, ListPath, ListRequest, OutputMode, ReadRequest, Sort,
};

const SORTS: [(&str, Sort); 2] = [("path", Sort::Path), ("modified", Sort::Modified)];
const GLOB_KINDS: [(&str, GlobKind); 3] =
    [("file", GlobKind::File), ("dir", GlobKind::Dir), ("any", GlobKind::Any)];
const OUTPUT_MODES: [(&str, OutputMode); 4] = [
    ("content", OutputMode::Content),
    ("files_with_matches", OutputMode::FilesWithMatches),
    ("files_without_match", OutputMode::FilesWithoutMatch),
    ("count", OutputMode::Count),
];

pub(super) fn glob(pattern: Value, options: Value) -> Result<GlobRequest> {
    let pattern = text("pattern", pattern)?;
    Options::read(options, |options| {
        Ok(GlobRequest {
            pattern,
            kind: options.one_of("kind", &GLOB_KINDS)?,
            path: options.text("path")?,
            exclude: options.texts("exclude")?,
            ignore_case: options.flag("ignoreCase")?.unwrap_or(false),
            sort: options.one_of("sort", &SORTS)?.unwrap_or(Sort::Path),
            dotfiles: options.flag("dotfiles")?.unwrap_or(true),
            ignored: options.flag("ignored")?.unwrap_or(false),
            paging: options.paging()?,
        })
    })
}

/// Also gives the paths to search.
pub(super) fn grep(pattern: Value, options: Value) -> Result<(GrepRequest, Vec<String>)> {
    let pattern = text("pattern", pattern)?;
    Options::read(options, |options| {
        let paths = options.given_texts("path")?.unwrap_or_else(|| vec![".".into()]);
        let request = GrepRequest {
            pattern,
            glob: options.texts("glob")?,
            type_: options.texts("type")?,
            output_mode: options.one_of("outputMode", &OUTPUT_MODES)?.or(Some(OutputMode::Content)),
            literal: options.flag("literal")?.unwrap_or(false),
            word: options.flag("word")?.unwrap_or(false),
            invert: options.flag("invert")?.unwrap_or(false),
            multiline: options.flag("multiline")?.unwrap_or(false),
            only_matching: options.flag("onlyMatching")?.unwrap_or(false),
            before: options.small("before")?,
            after: options.small("after")?,
            context: options.small("context")?.unwrap_or(0),
            max_columns: options.small("maxColumns")?.or(Some(0)),
            encoding: options.text("encoding")?,
            path: None,
            exclude: options.texts("exclude")?,
            ignore_case: options.flag("ignoreCase")?.unwrap_or(false),
            sort: options.one_of("sort", &SORTS)?.unwrap_or(Sort::Path),
            dotfiles: options.flag("dotfiles")?.unwrap_or(true),
            ignored: options.flag("ignored")?.unwrap_or(false),
            paging: options.paging()?,
        };
        Ok((request, paths))
    })
}

pub(super) fn list(paths: Array, options: Value) -> Result<ListRequest> {
    Options::read(options, |options| {
        Ok(ListRequest {
            paths: paths.iter().map(|path| list_path(path?)).collect::<Result<_>>()?,
            depth: options.small("depth")?,
            dotfiles: options.flag("dotfiles")?.unwrap_or(true),
            ignored: options.flag("ignored")?.unwrap_or(false),
            paging: options.paging()?,
        })
    })
}

fn list_path(path: Value) -> Result<ListPath> {
    Options::read(path, |options| {
        Ok(ListPath { path: text("path", options.get("path")?)?, depth: options.small("depth")? })
    })
}

/// Also gives the number of lines in a tail, if a negative line asks for one.
pub(super) fn read(path: Value, options: Value) -> Result<(ReadRequest, Option<u64>)> {
    Options::read(options, |options| {
        let (line, offset) = (options.line("line", false)?, options.line("offset", true)?);
        let line = line.or(offset.filter(|&offset| offset != 0)).unwrap_or(1);
        let request = ReadRequest {
            line: line.try_into().ok(),
            limit: options.large("limit")?.or(Some(0)),
            max_columns: options.small("maxColumns")?.or(Some(0)),
            encoding: options.text("encoding")?,
            path: text("path", path)?,
        };
        Ok((request, (line < 0).then_some(line.unsigned_abs())))
    })
}

pub(super) fn outline(options: Value) -> Result<OutlineRequest> {
    Options::read(options, |options| {
        Ok(OutlineRequest {
            path: options.given_texts("path")?.unwrap_or_else(|| vec![".".into()]),
            name: options.text("name")?,
            kind: options.texts("kind")?,
            glob: options.texts("glob")?,
            exclude: options.texts("exclude")?,
            type_: options.texts("type")?,
            ignore_case: options.flag("ignoreCase")?.unwrap_or(false),
            dotfiles: options.flag("dotfiles")?.unwrap_or(true),
            ignored: options.flag("ignored")?.unwrap_or(false),
            paging: options.paging()?,
        })
    })
}
