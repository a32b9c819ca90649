//! An answer as parts of JSON, each short enough to parse without holding up the event loop.
//!
//! The first part is an array of pages, each with its first `rows`. Each later part is the index of a
//! page and more of its rows. Later parts are buffers, since making a string is work for JavaScript's thread.

use napi::Either;
use napi::bindgen_prelude::Buffer;
use serde::Serialize;
use transom::{Answer, Entry, GrepRows, Page};

use crate::camel_case::to_json;

const PART_ROWS: usize = 1000;

pub(crate) type Part = Either<String, Buffer>;

#[derive(Serialize)]
struct FirstRows<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    rows: &'a [T],
    #[serde(flatten)]
    page: &'a Page,
}

#[derive(Serialize)]
struct NamedEntry<'a> {
    name: &'a str,
    #[serde(flatten)]
    entry: &'a Entry,
}

pub(crate) fn parts(answer: &Answer) -> Vec<Part> {
    match answer {
        Answer::Glob(result) => split(&[(None, &result.filenames, &result.page)]),
        Answer::Grep(result) => match &result.rows {
            GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => {
                split(&[(None, paths, &result.page)])
            }
            GrepRows::Count(counts) => split(&[(None, counts, &result.page)]),
            GrepRows::Content(matches) => split(&[(None, matches, &result.page)]),
        },
        Answer::List(result) => {
            let pages = result.listings.iter().map(|listing| {
                (Some(&*listing.path), Vec::from_iter(listing.entries.iter().map(named)), &listing.page)
            });
            split(&Vec::from_iter(pages))
        }
        Answer::Outline(result) => split(&[(None, &result.symbols, &result.page)]),
        whole => vec![Either::A(to_json(&[whole]))],
    }
}

fn named(entry: &Entry) -> NamedEntry<'_> {
    NamedEntry { name: entry.path.rsplit('/').next().unwrap_or_default(), entry }
}

/// Each page is a directory's path if it is a listing, its rows, and the rest of it.
fn split<T: Serialize>(pages: &[(Option<&str>, impl AsRef<[T]>, &Page)]) -> Vec<Part> {
    let (mut first, mut later, mut room) = (Vec::new(), Vec::new(), PART_ROWS);
    for (index, (path, rows, page)) in pages.iter().enumerate() {
        let (rows, rest) = rows.as_ref().split_at(room.min(rows.as_ref().len()));
        room -= rows.len();
        first.push(FirstRows { path: *path, rows, page });
        later.extend(rest.chunks(PART_ROWS).map(|rows| Either::B(to_json(&(index, rows)).into())));
    }
    [Either::A(to_json(&first))].into_iter().chain(later).collect()
}
