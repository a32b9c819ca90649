//! The `transom:fs/columns` imports, which give the same answers with their rows as columns.
//!
//! Each string or list that crosses into a guest costs a call to its allocator. So a column's strings
//! are joined into a few long ones, and its numbers are packed into bytes.

use std::sync::Arc;

use transom_fs::{Entry, Grep, GrepResult, GrepRows, ListResult, Listing, Match};

use super::wit::{EntryKind, Error, GlobRequest, GrepRequest, ListRequest, Page};
use crate::access::Access;

#[allow(unreachable_pub, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "column-imports",
        imports: { default: async },
        with: { "transom:fs/types": crate::imports::bindings::transom::fs::types },
    });
}

pub(super) use bindings::transom::fs::columns::add_to_linker;
use bindings::transom::fs::columns::{
    CountColumns, EntryColumns, GrepColumns, Host, MatchColumns, OptionalNumbers, Run, StringLists,
};

/// Short enough that one wide character does not make a guest widen much text with it.
const RUN_BYTES: usize = 4096;

impl Host for Access {
    async fn glob(&mut self, request: GlobRequest) -> Result<(Vec<Run>, Page), Error> {
        self.query(|view| view.glob(&request.into()), |found| (strings(&found.filenames), found.page.into()))
            .await
    }

    async fn grep(&mut self, request: GrepRequest) -> Result<(GrepColumns, Page), Error> {
        self.query(|view| view.grep(&request.into()), grep_columns).await
    }

    async fn grep_paths(
        &mut self,
        request: GrepRequest,
        paths: Vec<String>,
    ) -> Result<(GrepColumns, Page), Error> {
        self.query(|view| view.grep(&Grep { paths: Some(paths), ..request.into() }), grep_columns).await
    }

    async fn list_directories(
        &mut self,
        request: ListRequest,
    ) -> Result<Vec<(String, EntryColumns, Page)>, Error> {
        let convert = |result: ListResult| {
            let columns = |Listing { path, entries, page }| (path, entry_columns(&entries), page.into());
            result.listings.into_iter().map(columns).collect()
        };
        self.query(|view| view.list(&request.into()), convert).await
    }
}

fn grep_columns(GrepResult { rows, page, .. }: GrepResult) -> (GrepColumns, Page) {
    let columns = match rows {
        GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => {
            GrepColumns::Paths(strings(&paths))
        }
        GrepRows::Count(rows) => GrepColumns::Count(CountColumns {
            path: strings(rows.iter().map(|row| &row.path)),
            count: packed(&rows, |row| row.count.to_le_bytes()),
        }),
        GrepRows::Content(rows) => GrepColumns::Content(match_columns(rows)),
    };
    (columns, page.into())
}

/// A page can be far larger than the processor's cache, so it is gone through once.
fn match_columns(rows: Vec<Match>) -> MatchColumns {
    let numbers = |width: usize| Vec::with_capacity(width * rows.len());
    let mut all = MatchColumns {
        files: Vec::new(),
        rows_in_file: Vec::new(),
        line: numbers(8),
        column: numbers(4),
        end_line: numbers(8),
        end_column: numbers(4),
        text: Vec::new(),
        text_column: numbers(4),
        before: None,
        after: None,
        clipped: numbers(1),
        lossy: numbers(1),
    };
    let (mut files, mut text) = (Vec::<(Arc<str>, u32)>::new(), Runs::default());
    let (mut before, mut after) = (Lists::default(), Lists::default());
    for (at, row) in rows.into_iter().enumerate() {
        match files.last_mut() {
            Some((path, count)) if Arc::ptr_eq(path, &row.path) || *path == row.path => *count += 1,
            _ => files.push((row.path, 1)),
        }
        all.line.extend(row.line.to_le_bytes());
        all.column.extend(row.column.to_le_bytes());
        all.end_line.extend(row.end_line.to_le_bytes());
        all.end_column.extend(row.end_column.to_le_bytes());
        all.text_column.extend(row.text_column.to_le_bytes());
        all.clipped.push(row.clipped.into());
        all.lossy.push(row.lossy.into());
        text.push(&row.text);
        before.set(at, &row.before);
        after.set(at, &row.after);
    }
    MatchColumns {
        files: strings(files.iter().map(|(path, _)| path)),
        rows_in_file: packed(&files, |(_, count)| count.to_le_bytes()),
        text: text.runs,
        before: before.finish(all.lossy.len()),
        after: after.finish(all.lossy.len()),
        ..all
    }
}

fn entry_columns(rows: &[Entry]) -> EntryColumns {
    EntryColumns {
        path: strings(rows.iter().map(|row| &row.path)),
        kind: packed(rows, |row| [EntryKind::from(row.kind) as u8]),
        size: optional_numbers(rows, |row| row.size.map(u64::to_le_bytes)),
        modified_ms: optional_numbers(rows, |row| row.modified_ms.map(i64::to_le_bytes)),
        target: optional_strings(rows, |row| row.target.as_deref()),
        denied: optional_strings(rows, |row| row.denied.as_deref()),
    }
}

#[derive(Default)]
struct Runs {
    runs: Vec<Run>,
    /// Whether the last run can take another string.
    is_open: bool,
}

impl Runs {
    #[inline]
    fn push(&mut self, text: &str) {
        // No early exit, so that it vectorises.
        let can_join = text.bytes().fold(true, |all, byte| all & (byte != 0));
        match self.runs.last_mut() {
            Some(run) if self.is_open && can_join && run.text.len() + text.len() < RUN_BYTES => {
                run.text.push('\0');
                run.text.push_str(text);
                run.count += 1;
            }
            _ => self.runs.push(Run { text: text.into(), count: 1 }),
        }
        self.is_open = can_join;
    }
}

fn strings(column: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Run> {
    let mut all = Runs::default();
    column.into_iter().for_each(|text| all.push(text.as_ref()));
    all.runs
}

/// A column of lists, which costs nothing while they are all empty.
#[derive(Default)]
struct Lists {
    strings: Runs,
    lengths: Vec<[u8; 4]>,
}

impl Lists {
    #[inline]
    fn set(&mut self, row: usize, list: &[String]) {
        if !list.is_empty() {
            self.lengths.resize(row, [0; 4]);
            self.lengths.push((list.len() as u32).to_le_bytes());
            list.iter().for_each(|text| self.strings.push(text));
        }
    }

    fn finish(mut self, rows: usize) -> Option<StringLists> {
        (!self.lengths.is_empty()).then(|| {
            self.lengths.resize(rows, [0; 4]);
            StringLists { strings: self.strings.runs, lengths: self.lengths.into_flattened() }
        })
    }
}

fn packed<R, const N: usize>(rows: &[R], field: impl Fn(&R) -> [u8; N]) -> Vec<u8> {
    rows.iter().map(field).collect::<Vec<_>>().into_flattened()
}

fn optional_numbers(rows: &[Entry], field: impl Fn(&Entry) -> Option<[u8; 8]>) -> OptionalNumbers {
    let absent = (0u32..).zip(rows).filter(|(_, row)| field(row).is_none());
    OptionalNumbers {
        absent: absent.flat_map(|(at, _)| at.to_le_bytes()).collect(),
        values: packed(rows, |row| field(row).unwrap_or_default()),
    }
}

fn optional_strings(rows: &[Entry], field: impl Fn(&Entry) -> Option<&str>) -> Vec<(u32, String)> {
    (0..).zip(rows).filter_map(|(at, row)| Some((at, field(row)?.into()))).collect()
}
