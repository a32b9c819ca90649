//! An outline as text: each path once, and under it a line for each definition, with its members indented.

use std::fmt::{self, Formatter, Write};

use super::{NO_SYMBOLS, NUMBER, PATH, Text, shown};
use crate::{OutlineResult, Symbol, escaped};

/// Deeper members are indented no further, so that the text grows no faster than the rows.
const MOST_LEVELS: usize = 16;

impl Text<'_> {
    pub(super) fn outline(&self, f: &mut Formatter<'_>, result: &OutlineResult) -> fmt::Result {
        if result.symbols.is_empty() {
            writeln!(f, "{NO_SYMBOLS}")?;
        }
        for file in self.rows(&result.symbols).chunk_by(|a, b| a.path == b.path) {
            self.paint(f, PATH, shown(&file[0].path))?;
            f.write_char('\n')?;
            // The rows above that hold the next one, from the outermost.
            let mut open: Vec<&Symbol> = Vec::new();
            let mut previous: Option<&Symbol> = None;
            for row in file {
                let holds = |above: &&Symbol| {
                    row.end_line <= above.end_line && row.parent.as_ref() == Some(&above.name)
                };
                let parent = open.iter().rposition(holds);
                open.truncate(parent.map_or(0, |place| place + 1).min(MOST_LEVELS));
                // One line such as `int a, b;` gives a row for each name.
                let is_said =
                    previous.is_some_and(|last| last.line == row.line && last.signature == row.signature);
                if !is_said || !row.signature.contains(&row.name) {
                    self.symbol(f, row, open.len(), parent.is_some())?;
                }
                previous = Some(row);
                open.push(row);
            }
        }
        self.footer(f, &result.page, result.symbols.is_empty())
    }

    /// A row is always indented, so no signature can pass for a path or a marker.
    fn symbol(
        &self,
        f: &mut Formatter<'_>,
        row: &Symbol,
        depth: usize,
        is_under_parent: bool,
    ) -> fmt::Result {
        write!(f, "{:1$}", "", 2 * (depth + 1))?;
        match row.end_line > row.line {
            true => self.paint(f, NUMBER, format_args!("{}-{}", row.line, row.end_line))?,
            false => self.paint(f, NUMBER, row.line)?,
        }
        write!(f, " {}", escaped(&row.signature))?;
        // A long signature may have been cut before the name.
        if !row.signature.contains(&row.name) && row.kind != "heading" {
            write!(f, "  (defines {})", escaped(&row.name))?;
        }
        match row.parent.as_ref().filter(|parent| !is_under_parent && !row.signature.contains(*parent)) {
            Some(parent) => writeln!(f, "  (in {})", escaped(parent)),
            None => f.write_char('\n'),
        }
    }
}
