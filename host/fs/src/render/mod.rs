//! Answers as text, for a terminal or for a model.
//!
//! Rows look as ripgrep's do, and are followed by marker lines in brackets, which say that the page
//! was cut or that entries were skipped. No file can forge a row or a marker: its text is escaped,
//! and a path or line that looks like a marker is quoted.
//!
//! A model pays for each byte and cites lines by number. So its text says a path once above its lines,
//! numbers the lines of `read`, and only counts what was skipped unless nothing was found.

mod footer;
mod grep;
mod listing;
mod outline;
mod read;

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter, Write};

use crate::Answer;
use crate::escape::{needs_quotes, quoted};
use crate::query::{EntryNotes, Marks};

const NO_FILES: &str = "No files found";
const NO_MATCHES: &str = "No matches found";
const NO_SYMBOLS: &str = "No definitions found";
const GROUP_BREAK: &str = "--";
const MARKER_STARTS: [&str; 4] = ["[Showing", "[Skipped", "[Hint", "[Note"];

fn is_marker(line: &str) -> bool {
    [NO_FILES, NO_MATCHES, NO_SYMBOLS, GROUP_BREAK].contains(&line)
        || MARKER_STARTS.iter().any(|start| line.starts_with(start))
}

fn shown(path: &str) -> Cow<'_, str> {
    let is_padded = path.starts_with(char::is_whitespace) || path.ends_with(char::is_whitespace);
    if needs_quotes(path) || is_marker(path) || is_padded { quoted(path).into() } else { path.into() }
}

/// An [`Answer`] as text, with a choice of style. Each line ends in `\n`.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    answer: &'a Answer,
    colour: bool,
    model: Option<ForModel<'a>>,
}

/// What the text for a model needs besides the answer.
#[derive(Clone, Copy)]
pub(crate) struct ForModel<'a> {
    /// Only this many rows of each page are written, to learn how many would fit.
    pub(crate) most_rows: usize,
    pub(crate) total: Option<Total>,
    pub(crate) notes: &'a EntryNotes,
    pub(crate) marks: &'a Marks,
}

/// How many rows the whole answer has.
#[derive(Clone, Copy)]
pub(crate) enum Total {
    Exactly(u64),
    Over(u64),
}

impl Answer {
    /// The answer as plain text, to be styled or displayed.
    pub fn text(&self) -> Text<'_> {
        Text { answer: self, colour: false, model: None }
    }

    pub(crate) fn text_for_model(&self, model: ForModel<'_>) -> String {
        Text { answer: self, colour: false, model: Some(model) }.to_string()
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

const PATH: &str = "35";
const NUMBER: &str = "32";
const MATCH: &str = "1;31";
const DIRECTORY: &str = "1;34";

impl Text<'_> {
    /// Whether to use a terminal's colours.
    #[must_use]
    pub fn colour(self, colour: bool) -> Self {
        Self { colour, ..self }
    }

    fn paint(&self, f: &mut Formatter<'_>, colour: &str, text: impl Display) -> fmt::Result {
        if self.colour { write!(f, "\x1b[{colour}m{text}\x1b[0m") } else { text.fmt(f) }
    }

    fn most_rows(&self) -> usize {
        self.model.map_or(usize::MAX, |model| model.most_rows)
    }

    /// The rows of a page that are to be written.
    fn rows<'r, R>(&self, rows: &'r [R]) -> &'r [R] {
        &rows[..rows.len().min(self.most_rows())]
    }

    fn paths(&self, f: &mut Formatter<'_>, paths: &[String]) -> fmt::Result {
        if paths.is_empty() {
            writeln!(f, "{NO_FILES}")?;
        }
        for path in self.rows(paths) {
            self.paint(f, PATH, shown(path))?;
            f.write_char('\n')?;
        }
        Ok(())
    }
}

fn clipped_note(f: &mut Formatter<'_>, clipped: bool) -> fmt::Result {
    if clipped { writeln!(f, "[Note: long lines were clipped; raise max_columns for more]") } else { Ok(()) }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.answer {
            Answer::Glob(result) => {
                self.paths(f, &result.filenames)?;
                self.footer(f, &result.page, result.filenames.is_empty())
            }
            Answer::Grep(result) => self.grep(f, result),
            Answer::List(result) => result.listings.iter().try_for_each(|listing| self.listing(f, listing)),
            Answer::Read(result) => self.read(f, result),
            Answer::Outline(result) => self.outline(f, result),
        }
    }
}
