//! The queries, as `transom.d.ts` declares them.
//!
//! Each function reads a script's options into a request, asks the host for as many pages as the
//! answer takes, and gives the rows as one array. The runtime adds only what is for convenience, such
//! as taking a `RegExp` for a pattern and printing a listing as a tree.

mod errors;
mod objects;
mod options;
mod pages;
mod requests;
mod rows;

use rquickjs::{Array, Ctx, Object, Result, Value};

use crate::bindings::transom::fs::columns::{self, GrepColumns};
use crate::bindings::transom::fs::search;
use crate::bindings::transom::fs::symbols;
use crate::bindings::transom::fs::types::{ListRequest, OutputMode, Sort};
use crate::runtime::define;
use errors::OrThrow;
use pages::Answer;

/// Matches are asked for in pages of this many, so that the host and the guest use the same memory for
/// each page again. That saves a tenth of the time of a large answer.
const PAGE_MATCHES: u64 = 25_000;

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "glob", glob)?;
    define(engine, "grep", grep)?;
    define(engine, "ls", ls)?;
    define(engine, "outline", outline)?;
    define(engine, "read", read)
}

fn glob<'js>(ctx: Ctx<'js>, pattern: Value<'js>, options: Value<'js>) -> Result<Answer<'js>> {
    let mut request = requests::glob(pattern, options)?;
    let mut answer = Answer::new(&ctx, &request.paging)?;
    loop {
        let (paths, page) = columns::glob(&request).or_throw(&ctx)?;
        rows::add_paths(&answer.rows, &paths)?;
        let Some(next) = answer.add_page(page) else { return Ok(answer) };
        request.paging = next;
    }
}

/// `ignores_case` and `is_multiline` are the flags of a pattern that was given as a `RegExp`.
fn grep<'js>(
    ctx: Ctx<'js>,
    pattern: Value<'js>,
    options: Value<'js>,
    ignores_case: bool,
    is_multiline: bool,
) -> Result<Answer<'js>> {
    let (mut request, paths) = requests::grep(pattern, options)?;
    request.ignore_case |= ignores_case;
    request.multiline |= is_multiline;
    let mut answer = Answer::new(&ctx, &request.paging)?;
    // Any other kind of search would repeat much of its work for each page.
    let has_short_pages =
        request.output_mode == Some(OutputMode::Content) && request.sort == Sort::Path && !request.multiline;
    loop {
        if has_short_pages && request.paging.limit.is_some_and(|limit| limit == 0 || limit > PAGE_MATCHES) {
            request.paging.limit = Some(PAGE_MATCHES);
        }
        let (found, page) = columns::grep_paths(&request, &paths).or_throw(&ctx)?;
        match found {
            GrepColumns::Paths(paths) => rows::add_paths(&answer.rows, &paths)?,
            GrepColumns::Count(counts) => rows::add_counts(&answer.rows, &counts)?,
            GrepColumns::Content(matches) => rows::add_matches(&answer.rows, &matches)?,
        }
        let Some(next) = answer.add_page(page) else { return Ok(answer) };
        request.paging = next;
    }
}

/// Each of `paths` is an object with a `path`, and perhaps a `depth`.
fn ls<'js>(ctx: Ctx<'js>, paths: Array<'js>, options: Value<'js>) -> Result<Vec<Answer<'js>>> {
    let request = requests::list(paths, options)?;
    // To the host, no paths would mean the root.
    if request.paths.is_empty() {
        return Ok(Vec::new());
    }
    let first_pages = columns::list_directories(&request).or_throw(&ctx)?;
    let mut answers = Vec::new();
    for (asked, (path, mut entries, mut page)) in request.paths.iter().zip(first_pages) {
        let mut answer = Answer::new(&ctx, &request.paging)?;
        answer.path = Some(path);
        loop {
            rows::add_entries(&answer.rows, &entries)?;
            let Some(paging) = answer.add_page(page) else { break };
            // A cursor belongs to a single path.
            let next = ListRequest { paths: vec![asked.clone()], paging, ..request };
            (_, entries, page) = columns::list_directories(&next).or_throw(&ctx)?.remove(0);
        }
        answers.push(answer);
    }
    Ok(answers)
}

fn read<'js>(ctx: Ctx<'js>, path: Value<'js>, options: Value<'js>) -> Result<String> {
    let (mut request, tail) = requests::read(path, options)?;
    let first_page = match tail {
        Some(lines) => search::read_tail(&request, lines),
        None => search::read(&request).map(|page| (request.line.unwrap_or(1), page)),
    };
    let (first, mut page) = first_page.or_throw(&ctx)?;
    let end = request.limit.filter(|&limit| limit > 0).map(|limit| first + limit);
    let mut whole = std::mem::take(&mut page.text);
    while let Some(line) = page.next_line.filter(|&line| end.is_none_or(|end| line < end)) {
        (request.line, request.limit) = (Some(line), Some(end.map_or(0, |end| end - line)));
        page = search::read(&request).or_throw(&ctx)?;
        whole += &page.text;
    }
    Ok(whole)
}

fn outline<'js>(ctx: Ctx<'js>, options: Value<'js>) -> Result<Answer<'js>> {
    let mut request = requests::outline(options)?;
    let mut answer = Answer::new(&ctx, &request.paging)?;
    // To the host, no paths would mean the root.
    while !request.path.is_empty() {
        let result = symbols::outline(&request).or_throw(&ctx)?;
        rows::add_symbols(&answer.rows, &result.symbols)?;
        let Some(next) = answer.add_page(result.page) else { break };
        request.paging = next;
    }
    Ok(answer)
}
