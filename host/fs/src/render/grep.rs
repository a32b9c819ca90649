//! The rows of `grep`.

use std::fmt::{self, Formatter, Write};

use super::{GROUP_BREAK, MATCH, NO_MATCHES, NUMBER, PATH, Text, clipped_note, shown};
use crate::{GrepResult, GrepRows, Match, escaped};

impl Text<'_> {
    pub(super) fn grep(&self, f: &mut Formatter<'_>, result: &GrepResult) -> fmt::Result {
        match &result.rows {
            GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => self.paths(f, paths)?,
            rows if rows.is_empty() => writeln!(f, "{NO_MATCHES}")?,
            GrepRows::Count(counts) => {
                self.rows(counts).iter().try_for_each(|row| {
                    self.paint(f, PATH, shown(&row.path)).and_then(|()| writeln!(f, ":{}", row.count))
                })?;
            }
            GrepRows::Content(rows) => {
                for (index, file) in self.rows(rows).chunk_by(|a, b| a.path == b.path).enumerate() {
                    self.file_rows(f, file, result.has_context, index == 0)?;
                }
            }
        }
        self.footer(f, &result.page, result.rows.is_empty())?;
        if !result.extracted.is_empty() && self.model.is_some() {
            let files = result.extracted.len();
            writeln!(
                f,
                "[Note: the text of {files} of these files was extracted; read gives the same lines]"
            )?;
        }
        clipped_note(f, result.matches().iter().any(|row| row.clipped))
    }

    /// Context that rows share is printed once, and a row is never printed as context.
    fn file_rows(
        &self,
        f: &mut Formatter<'_>,
        rows: &[Match],
        has_context: bool,
        is_first: bool,
    ) -> fmt::Result {
        let (path, has_heading) = (shown(&rows[0].path), self.model.is_some());
        if has_heading {
            // No row is blank, so a blank line tells a path such as `001-init.sql` from a line of context.
            writeln!(f, "{}{path}", if is_first { "" } else { "\n" })?;
        }
        let line = |f: &mut Formatter<'_>, number: u64, separator: char| {
            if !has_heading {
                self.paint(f, PATH, &path)?;
                f.write_char(separator)?;
            }
            self.paint(f, NUMBER, number)?;
            f.write_char(separator)
        };
        let marks =
            self.model.and_then(|model| model.marks.get(&*rows[0].path)).map_or(&[][..], Vec::as_slice);
        let mut printed = 0;
        for (index, row) in rows.iter().enumerate() {
            let first = row.line - row.before.len() as u64;
            if has_context && if index == 0 { !is_first && !has_heading } else { first > printed + 1 } {
                writeln!(f, "{GROUP_BREAK}")?;
            }
            let above = marks[..marks.partition_point(|mark| mark.line <= first)].last();
            if let Some(mark) = above.filter(|mark| mark.line > printed && mark.line < first) {
                line(f, mark.line, '-').and_then(|()| writeln!(f, "{}", escaped(&mark.text)))?;
            }
            for (number, text) in (first..).zip(&row.before).filter(|(number, _)| *number > printed) {
                line(f, number, '-').and_then(|()| writeln!(f, "{}", escaped(text)))?;
            }
            for (number, text) in (row.line..).zip(row.text.split('\n')) {
                line(f, number, ':')?;
                self.matched_line(f, row, number, text)?;
                printed = number;
            }
            let next = rows.get(index + 1).map_or(u64::MAX, |next| next.line);
            for (number, text) in (printed + 1..next).zip(&row.after) {
                line(f, number, '-').and_then(|()| writeln!(f, "{}", escaped(text)))?;
                printed = number;
            }
        }
        Ok(())
    }

    fn matched_line(&self, f: &mut Formatter<'_>, row: &Match, number: u64, text: &str) -> fmt::Result {
        if !self.colour || number > row.end_line {
            return f.write_str(&escaped(text)).and_then(|()| f.write_char('\n'));
        }
        let first_column = if number == row.line { row.text_column } else { 1 };
        let offset =
            |column: u32| crate::text::clip(text, column.saturating_sub(first_column) as usize).len();
        let start = if number == row.line { offset(row.column) } else { 0 };
        let end = if number == row.end_line { offset(row.end_column) } else { text.len() };
        f.write_str(&escaped(&text[..start]))?;
        self.paint(f, MATCH, escaped(&text[start..end]))?;
        writeln!(f, "{}", escaped(&text[end..]))
    }
}
