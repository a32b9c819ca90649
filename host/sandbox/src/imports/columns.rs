//! The `transom:fs/columns` imports: the same answers, with rows as columns.

use transom_fs::{Entry, GrepResult, GrepRows, Listing, Match};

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
        self.query(|view| {
            view.glob(&request.into()).map(|found| (strings(&found.filenames), found.page.into()))
        })
        .await
    }

    async fn grep(&mut self, request: GrepRequest) -> Result<(GrepColumns, Page), Error> {
        self.query(|view| view.grep(&request.into()).map(grep_columns)).await
    }

    async fn list_directories(
        &mut self,
        request: ListRequest,
    ) -> Result<Vec<(String, EntryColumns, Page)>, Error> {
        let columns = |Listing { path, entries, page }| (path, entry_columns(&entries), page.into());
        self.query(move |view| Ok(view.list(&request.into())?.listings.into_iter().map(columns).collect()))
            .await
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
        GrepRows::Content(rows) => GrepColumns::Content(match_columns(&rows)),
    };
    (columns, page.into())
}

fn match_columns(rows: &[Match]) -> MatchColumns {
    let files: Vec<_> = rows.chunk_by(|a, b| a.path == b.path).collect();
    MatchColumns {
        files: strings(files.iter().map(|rows| &rows[0].path)),
        rows_in_file: packed(&files, |rows| (rows.len() as u32).to_le_bytes()),
        line: packed(rows, |row| row.line.to_le_bytes()),
        column: packed(rows, |row| row.column.to_le_bytes()),
        end_line: packed(rows, |row| row.end_line.to_le_bytes()),
        end_column: packed(rows, |row| row.end_column.to_le_bytes()),
        text: strings(rows.iter().map(|row| &row.text)),
        text_column: packed(rows, |row| row.text_column.to_le_bytes()),
        before: string_lists(rows, |row| &row.before),
        after: string_lists(rows, |row| &row.after),
        clipped: packed(rows, |row| [row.clipped.into()]),
        lossy: packed(rows, |row| [row.lossy.into()]),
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

fn strings(column: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Run> {
    let (mut runs, mut is_open) = (Vec::<Run>::new(), false);
    for text in column {
        let text = text.as_ref();
        let can_join = !text.contains('\0');
        match runs.last_mut() {
            Some(run) if is_open && can_join && run.text.len() + text.len() < RUN_BYTES => {
                run.text.extend(["\0", text]);
                run.count += 1;
            }
            _ => runs.push(Run { text: text.into(), count: 1 }),
        }
        is_open = can_join;
    }
    runs
}

fn packed<R, const N: usize>(rows: &[R], field: impl Fn(&R) -> [u8; N]) -> Vec<u8> {
    rows.iter().map(field).collect::<Vec<_>>().into_flattened()
}

fn string_lists(rows: &[Match], field: impl Fn(&Match) -> &[String]) -> Option<StringLists> {
    let strings = strings(rows.iter().flat_map(&field));
    (!strings.is_empty()).then(|| StringLists {
        strings,
        lengths: packed(rows, |row| (field(row).len() as u32).to_le_bytes()),
    })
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
