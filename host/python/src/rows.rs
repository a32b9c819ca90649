//! Answers as the package's pages. Rows are plain tuples in the order of their class's fields, which
//! Python then turns into that class without a call for each field.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString};
use transom::{Answer, Entry, GrepRows, Kind, Listing, Match, Page, Symbol};

pub(crate) fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::File => "file",
        Kind::Dir => "dir",
        Kind::Symlink => "symlink",
        Kind::Other => "other",
    }
}

type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub(crate) fn answer<'py>(py: Python<'py>, answer: &Answer) -> Object<'py> {
    match answer {
        Answer::Glob(result) => page(py, None, &result.filenames, &result.page),
        Answer::Grep(result) => match &result.rows {
            GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => {
                page(py, None, paths, &result.page)
            }
            GrepRows::Count(rows) => page(
                py,
                Some("FileCount"),
                PyList::new(py, rows.iter().map(|row| (&row.path, row.count)))?,
                &result.page,
            ),
            GrepRows::Content(rows) => page(py, Some("Match"), matches(py, rows)?, &result.page),
        },
        Answer::List(result) => result
            .listings
            .iter()
            .map(|one| listing(py, one))
            .collect::<PyResult<Vec<_>>>()?
            .into_bound_py_any(py),
        Answer::Outline(result) => {
            let rows = result.symbols.iter().map(
                |Symbol { path, name, kind, parent, line, end_line, signature }| {
                    (&**path, name, kind, parent, line, end_line, signature)
                },
            );
            page(py, Some("Symbol"), PyList::new(py, rows)?, &result.page)
        }
        Answer::Read(result) => (&result.text, result.next_line).into_bound_py_any(py),
    }
}

fn page<'py>(
    py: Python<'py>,
    row_class: Option<&str>,
    rows: impl IntoPyObject<'py>,
    page: &Page,
) -> Object<'py> {
    let skipped: Vec<_> =
        page.skipped.iter().map(|skip| (skip.reason.name(), skip.count, &skip.paths)).collect();
    static MAKE_PAGE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make_page = MAKE_PAGE.import(py, "transom._backend", "page")?;
    make_page.call1((row_class, rows, page.truncated, &page.next_cursor, skipped, &page.hint))
}

fn matches<'py>(py: Python<'py>, rows: &[Match]) -> PyResult<Bound<'py, PyList>> {
    let no_lines = py.import("transom._queries")?.getattr("NO_LINES")?;
    let lines =
        |lines: &[String]| if lines.is_empty() { Ok(no_lines.clone()) } else { lines.into_bound_py_any(py) };
    let tuples = PyList::empty(py);
    for file in rows.chunk_by(|a, b| a.path == b.path) {
        let path = PyString::new(py, &file[0].path);
        for Match {
            line,
            text,
            column,
            end_line,
            end_column,
            text_column,
            before,
            after,
            clipped,
            lossy,
            ..
        } in file
        {
            tuples.append((
                &path,
                line,
                text,
                column,
                end_line,
                end_column,
                text_column,
                lines(before)?,
                lines(after)?,
                clipped,
                lossy,
            ))?;
        }
    }
    Ok(tuples)
}

fn listing<'py>(py: Python<'py>, listing: &Listing) -> Object<'py> {
    let rows = listing.entries.iter().map(|Entry { path, kind, size, modified_ms, target, denied }| {
        (path, kind_name(*kind), size, modified_ms, target, denied.as_deref())
    });
    (&listing.path, page(py, Some("Entry"), PyList::new(py, rows)?, &listing.page)?).into_bound_py_any(py)
}
