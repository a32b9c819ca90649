//! A document's text: its lines, and the marks such as `[page 3]` that say where they are.
//!
//! A document's own characters must not pass for our layout. So a control character becomes a space, and a
//! line that would read as a mark is indented.

use std::fmt::Display;
use std::io::{self, Write};

use crate::Output;

/// What a mark can stand for.
const MARKS: [&str; 9] =
    ["page", "sheet", "slide", "notes", "header", "footer", "footnotes", "endnotes", "comments"];

pub(crate) struct Text<'a> {
    output: &'a mut Output,
    /// Marks wait for a line, so that a document with no text writes nothing.
    marks: String,
    /// A mark that is dropped unless a line follows it.
    heading: Option<&'static str>,
    lines: usize,
}

impl<'a> Text<'a> {
    pub(crate) fn new(output: &'a mut Output) -> Self {
        Self { output, marks: String::new(), heading: None, lines: 0 }
    }

    /// Marks the start of a page, a sheet or a slide.
    pub(crate) fn mark(&mut self, kind: &'static str, name: impl Display) {
        self.heading = None;
        push_clean(&mut self.marks, &format!("[{kind} {name}]"));
        self.marks.push('\n');
    }

    /// Marks the start of a part such as the footnotes, if it turns out to have any text.
    pub(crate) fn heading(&mut self, kind: Option<&'static str>) {
        self.heading = kind;
    }

    /// Writes a line that was built with [`push_clean`], unless it is blank.
    pub(crate) fn line(&mut self, line: &str) -> io::Result<()> {
        if line.trim_start().is_empty() {
            return Ok(());
        }
        self.write_marks()?;
        if let Some(kind) = self.heading.take() {
            writeln!(self.output, "[{kind}]")?;
        }
        let line = line.trim_end_matches('\t');
        if reads_as_mark(line) {
            self.output.write_all(b" ")?;
        }
        self.lines += 1;
        self.output.write_all(line.as_bytes())?;
        self.output.write_all(b"\n")
    }

    /// How many lines it has been given.
    pub(crate) fn lines(&self) -> usize {
        self.lines
    }

    /// Writes the marks that no line has followed yet.
    pub(crate) fn write_marks(&mut self) -> io::Result<()> {
        self.output.write_all(std::mem::take(&mut self.marks).as_bytes())
    }
}

fn reads_as_mark(line: &str) -> bool {
    let inside = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.and_then(|inside| inside.split(' ').next()).is_some_and(|kind| MARKS.contains(&kind))
}

/// Adds a document's own text to a line, with a space for each tab, line end or other control character.
pub(crate) fn push_clean(line: &mut String, text: &str) {
    if text.bytes().all(|byte| byte >= b' ') {
        line.push_str(text);
    } else {
        line.extend(text.replace("\r\n", " ").chars().map(|c| if c < ' ' { ' ' } else { c }));
    }
}
