//! Answers as text, for a model or a terminal.
//!
//! Rows look as ripgrep's do, and are followed by marker lines in brackets, which say that the page
//! was cut or that entries were skipped. No file can forge a row or a marker: its text is escaped,
//! and a path or line that looks like a marker is quoted.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter, Write};

use foldhash::HashMap;

use crate::escape::{escaped, needs_quotes, quoted};
use crate::{Answer, Entry, GrepResult, GrepRows, Kind, Listing, Match, Page, ReadResult, path};

const NO_FILES: &str = "No files found";
const NO_MATCHES: &str = "No matches found";
const GROUP_BREAK: &str = "--";
const MARKER_STARTS: [&str; 4] = ["[Showing", "[Skipped", "[Hint", "[Note"];

fn is_marker(line: &str) -> bool {
    [NO_FILES, NO_MATCHES, GROUP_BREAK].contains(&line)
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
    cursors: bool,
}

impl Answer {
    /// The answer as plain text, to be styled or displayed.
    pub fn text(&self) -> Text<'_> {
        Text { answer: self, colour: false, cursors: false }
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

    /// Whether a cut page also gives its cursor.
    #[must_use]
    pub fn cursors(self, cursors: bool) -> Self {
        Self { cursors, ..self }
    }

    fn paint(&self, f: &mut Formatter<'_>, colour: &str, text: impl Display) -> fmt::Result {
        if self.colour { write!(f, "\x1b[{colour}m{text}\x1b[0m") } else { text.fmt(f) }
    }

    fn paths(&self, f: &mut Formatter<'_>, paths: &[String]) -> fmt::Result {
        paths.iter().try_for_each(|path| self.paint(f, PATH, shown(path)).and_then(|()| f.write_char('\n')))
    }

    fn grep(&self, f: &mut Formatter<'_>, result: &GrepResult) -> fmt::Result {
        match &result.rows {
            GrepRows::FilesWithMatches(_) | GrepRows::FilesWithoutMatch(_) if result.rows.is_empty() => {
                writeln!(f, "{NO_FILES}")?
            }
            rows if rows.is_empty() => writeln!(f, "{NO_MATCHES}")?,
            GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => self.paths(f, paths)?,
            GrepRows::Count(counts) => {
                counts.iter().try_for_each(|row| {
                    self.paint(f, PATH, shown(&row.path)).and_then(|()| writeln!(f, ":{}", row.count))
                })?;
            }
            GrepRows::Content(rows) => {
                for (index, file) in rows.chunk_by(|a, b| a.path == b.path).enumerate() {
                    self.file_rows(f, file, result.has_context, index == 0)?;
                }
            }
        }
        self.footer(f, &result.page)?;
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
        let path = shown(&rows[0].path);
        let line = |f: &mut Formatter<'_>, number: u64, separator: char| {
            self.paint(f, PATH, &path)?;
            f.write_char(separator)?;
            self.paint(f, NUMBER, number)?;
            f.write_char(separator)
        };
        let mut printed = 0;
        for (index, row) in rows.iter().enumerate() {
            let first = row.line - row.before.len() as u64;
            if has_context && if index == 0 { !is_first } else { first > printed + 1 } {
                writeln!(f, "{GROUP_BREAK}")?;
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

    /// A row whose directory is on another page is put under that directory's whole path.
    fn listing(&self, f: &mut Formatter<'_>, listing: &Listing) -> fmt::Result {
        let mut children: HashMap<&str, Vec<&Entry>> = HashMap::default();
        listing
            .entries
            .iter()
            .for_each(|entry| children.entry(path::split(&entry.path).0).or_default().push(entry));
        if listing.entries.is_empty() {
            self.paint(f, DIRECTORY, format_args!("{}/", shown(&listing.path)))?;
            writeln!(f, "\n{NO_FILES}")?;
        }
        for dir in listing.entries.iter().map(|entry| path::split(&entry.path).0) {
            let Some(top) = children.remove(dir) else { continue };
            self.paint(f, DIRECTORY, format_args!("{}/", shown(&path::shown(dir))))?;
            f.write_char('\n')?;
            let mut levels = vec![top.into_iter()];
            while let Some(level) = levels.last_mut() {
                match level.next() {
                    Some(entry) => {
                        self.entry(f, entry, levels.len())?;
                        levels.extend(children.remove(&*entry.path).map(Vec::into_iter));
                    }
                    None => _ = levels.pop(),
                }
            }
        }
        self.footer(f, &listing.page)
    }

    fn entry(&self, f: &mut Formatter<'_>, entry: &Entry, depth: usize) -> fmt::Result {
        // Two spaces part a name from its details, so a name that holds two is quoted.
        let apart = |name| if str::contains(name, "  ") { quoted(name).into() } else { shown(name) };
        let name = apart(path::split(&entry.path).1);
        write!(f, "{:1$}", "", 2 * depth)?;
        match entry.kind {
            Kind::Dir => self.paint(f, DIRECTORY, format_args!("{name}/"))?,
            _ => f.write_str(&name)?,
        }
        match entry {
            Entry { denied: Some(_), .. } => f.write_str("  (denied)")?,
            Entry { size: Some(size), .. } => write!(f, "  {}", Size(*size))?,
            Entry { target: Some(target), .. } => write!(f, "  -> {}", apart(target))?,
            Entry { kind: Kind::Symlink, .. } => f.write_str("  (symlink)")?,
            Entry { kind: Kind::Other, .. } => f.write_str("  (special)")?,
            _ => {}
        }
        f.write_char('\n')
    }

    fn footer(&self, f: &mut Formatter<'_>, page: &Page) -> fmt::Result {
        let parts = [("limit", page.applied_limit), ("offset", page.applied_offset)];
        let parts: Vec<_> =
            parts.iter().filter_map(|(name, value)| Some(format!("{name}: {}", (*value)?))).collect();
        if let Some(cursor) = page.next_cursor.as_ref().filter(|_| self.cursors) {
            // A cursor resumes one listing, and takes the place of an offset.
            let is_batch = matches!(self.answer, Answer::List(result) if result.listings.len() > 1);
            let alone = if is_batch { " for this path alone" } else { "" };
            let no_offset = if page.applied_offset.is_some() { "no offset and " } else { "" };
            writeln!(
                f,
                "[Note: for the next page, repeat the query{alone} with {no_offset}cursor: {cursor}]"
            )?;
        }
        if !parts.is_empty() {
            writeln!(f, "[Showing results with pagination = {}]", parts.join(", "))?;
        }
        for skip in &page.skipped {
            let listed = |path: &String| {
                if path.contains([',', ']']) { quoted(path) } else { shown(path).into_owned() }
            };
            let paths: Vec<_> = skip.paths.iter().map(listed).collect();
            let more = if skip.count > paths.len() as u64 { ", ..." } else { "" };
            writeln!(f, "[Skipped {} {}: {}{more}]", skip.count, skip.reason.name(), paths.join(", "))?;
        }
        page.hint.iter().try_for_each(|hint| writeln!(f, "[Hint: {}]", escaped(hint)))
    }
}

fn clipped_note(f: &mut Formatter<'_>, clipped: bool) -> fmt::Result {
    if clipped { writeln!(f, "[Note: long lines were clipped; raise max_columns for more]") } else { Ok(()) }
}

fn read(f: &mut Formatter<'_>, result: &ReadResult) -> fmt::Result {
    for line in result.text.lines() {
        let is_note = MARKER_STARTS
            .iter()
            .any(|start| line.strip_prefix(start).is_some_and(|rest| rest.starts_with([' ', ':'])));
        writeln!(f, "{}", if is_note { quoted(line).into() } else { escaped(line) })?;
    }
    match (result.next_line, result.total_lines) {
        (Some(next), _) => writeln!(f, "[Showing up to line {}; continue with line: {next}]", next - 1)?,
        (_, Some(total)) if result.text.is_empty() => writeln!(f, "[Note: the file has {total} lines]")?,
        _ => {}
    }
    if result.lossy {
        writeln!(f, "[Note: some bytes did not decode; name the file's encoding]")?;
    }
    clipped_note(f, result.clipped)
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.answer {
            Answer::Glob(result) if result.filenames.is_empty() => {
                writeln!(f, "{NO_FILES}").and_then(|()| self.footer(f, &result.page))
            }
            Answer::Glob(result) => {
                self.paths(f, &result.filenames).and_then(|()| self.footer(f, &result.page))
            }
            Answer::Grep(result) => self.grep(f, result),
            Answer::List(result) => result.listings.iter().try_for_each(|listing| self.listing(f, listing)),
            Answer::Read(result) => read(f, result),
        }
    }
}

struct Size(u64);

impl Display for Size {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog2() / 10).min(4) {
            0 => write!(f, "{} B", self.0),
            power => {
                let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
                write!(f, "{:.1} {unit}", self.0 as f64 / (1u64 << (10 * power)) as f64)
            }
        }
    }
}
