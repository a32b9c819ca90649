//! Rows from the columns in which a page crosses from the host, as `wit/columns.wit` describes them.

use rquickjs::{Array, Ctx, IntoJs, Result, Value};

use super::objects::Field::{self, Absent, Bool, Number, Text};
use super::objects::RowWriter;
use crate::bindings::transom::fs::columns::{
    CountColumns, EntryColumns, MatchColumns, OptionalNumbers, Run, StringLists,
};
use crate::bindings::transom::fs::symbols::Symbol;
use crate::runtime::export;

/// In the order of the WIT's `entry-kind`.
pub(super) const ENTRY_KINDS: [&str; 4] = ["file", "dir", "symlink", "other"];

fn strings(column: &[Run]) -> impl Iterator<Item = &str> {
    // A string that holds a NUL is alone in its run, so the count keeps it whole.
    column.iter().flat_map(|run| run.text.splitn(run.count as usize, '\0'))
}

fn u32s(column: &[u8]) -> impl Iterator<Item = u32> {
    column.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes))
}

fn u32_at(column: &[u8], row: usize) -> f64 {
    u32::from_le_bytes(column.as_chunks().0[row]).into()
}

fn i64_at(column: &[u8], row: usize) -> f64 {
    i64::from_le_bytes(column.as_chunks().0[row]) as f64
}

fn optional_numbers(column: &OptionalNumbers, rows: usize) -> Vec<Option<f64>> {
    let mut numbers: Vec<_> = (0..rows).map(|row| Some(i64_at(&column.values, row))).collect();
    u32s(&column.absent).for_each(|row| numbers[row as usize] = None);
    numbers
}

fn optional_strings(column: &[(u32, String)], rows: usize) -> Vec<Option<&str>> {
    let mut strings = vec![None; rows];
    column.iter().for_each(|(row, text)| strings[*row as usize] = Some(text.as_str()));
    strings
}

/// An array of lines for each row, or none at all if no row has a line.
fn line_arrays<'js>(ctx: &Ctx<'js>, column: Option<&StringLists>) -> Result<Vec<Value<'js>>> {
    let Some(column) = column else { return Ok(Vec::new()) };
    let mut lines = strings(&column.strings);
    let array = |length| lines.by_ref().take(length as usize).collect::<Vec<_>>().into_js(ctx);
    u32s(&column.lengths).map(array).collect()
}

pub(super) fn add_paths(rows: &Array, paths: &[Run]) -> Result<()> {
    (rows.len()..).zip(strings(paths)).try_for_each(|(row, path)| rows.set(row, path))
}

pub(super) fn add_counts(rows: &Array, columns: &CountColumns) -> Result<()> {
    let mut writer = RowWriter::new(
        rows,
        export(rows.ctx(), "objectPrototype")?,
        ["path", "count"],
        columns.count.len() / size_of::<u64>(),
    )?;
    let mut paths = strings(&columns.path).enumerate();
    paths.try_for_each(|(row, path)| writer.push([Text(path), Number(i64_at(&columns.count, row))]))
}

pub(super) fn add_matches(rows: &Array, columns: &MatchColumns) -> Result<()> {
    const NAMES: [&str; 11] = [
        "path",
        "line",
        "column",
        "endLine",
        "endColumn",
        "text",
        "textColumn",
        "before",
        "after",
        "clipped",
        "lossy",
    ];
    let ctx = rows.ctx();
    let mut writer = RowWriter::new(rows, export(ctx, "matchPrototype")?, NAMES, columns.clipped.len())?;
    let no_lines: Value = export(ctx, "noLines")?;
    let (before, after) =
        (line_arrays(ctx, columns.before.as_ref())?, line_arrays(ctx, columns.after.as_ref())?);
    let mut texts = strings(&columns.text).enumerate();
    for (path, count) in strings(&columns.files).zip(u32s(&columns.rows_in_file)) {
        let path = path.into_js(ctx)?;
        for (row, text) in texts.by_ref().take(count as usize) {
            writer.push([
                Field::Value(&path),
                Number(i64_at(&columns.line, row)),
                Number(u32_at(&columns.column, row)),
                Number(i64_at(&columns.end_line, row)),
                Number(u32_at(&columns.end_column, row)),
                Text(text),
                Number(u32_at(&columns.text_column, row)),
                Field::Value(before.get(row).unwrap_or(&no_lines)),
                Field::Value(after.get(row).unwrap_or(&no_lines)),
                Bool(columns.clipped[row] == 1),
                Bool(columns.lossy[row] == 1),
            ])?;
        }
    }
    Ok(())
}

pub(super) fn add_entries(rows: &Array, columns: &EntryColumns) -> Result<()> {
    const NAMES: [&str; 7] = ["path", "name", "kind", "size", "modifiedMs", "target", "denied"];
    let (ctx, count) = (rows.ctx(), columns.kind.len());
    let mut writer = RowWriter::new(rows, export(ctx, "objectPrototype")?, NAMES, count)?;
    let kinds = ENTRY_KINDS.iter().map(|kind| kind.into_js(ctx)).collect::<Result<Vec<_>>>()?;
    let (sizes, times) =
        (optional_numbers(&columns.size, count), optional_numbers(&columns.modified_ms, count));
    let (targets, denials) =
        (optional_strings(&columns.target, count), optional_strings(&columns.denied, count));
    strings(&columns.path).enumerate().try_for_each(|(row, path)| {
        writer.push([
            Text(path),
            Text(path.rsplit_once('/').map_or(path, |(_, name)| name)),
            Field::Value(&kinds[usize::from(columns.kind[row])]),
            sizes[row].map_or(Absent, Number),
            times[row].map_or(Absent, Number),
            targets[row].map_or(Absent, Text),
            denials[row].map_or(Absent, Text),
        ])
    })
}

/// These cross as records, since parsing their files costs far more than that does.
pub(super) fn add_symbols(rows: &Array, symbols: &[Symbol]) -> Result<()> {
    const NAMES: [&str; 7] = ["path", "name", "kind", "parent", "line", "endLine", "signature"];
    let mut writer = RowWriter::new(rows, export(rows.ctx(), "objectPrototype")?, NAMES, symbols.len())?;
    let null = Value::new_null(rows.ctx().clone());
    symbols.iter().try_for_each(|symbol| {
        writer.push([
            Text(&symbol.path),
            Text(&symbol.name),
            Text(&symbol.kind),
            symbol.parent.as_deref().map_or(Field::Value(&null), Text),
            Number(symbol.line as f64),
            Number(symbol.end_line as f64),
            Text(&symbol.signature),
        ])
    })
}
