//! Turns matches into rows, with their positions, context and clipping.
//!
//! A [`RowBuilder`] covers one decoded line or, with `multiline`, a whole text. Matches must come to it in
//! order, so that it counts each character once however many matches a line has.
//!
//! Context is cut from the text around each row. grep-searcher cannot supply it, because it reports a line
//! only once, and never reports a matching line as context. Here every row has all of its own neighbours.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::text::{self, clip, count_line_ends, is_lossy, line_from, lines_back};
use crate::{Error, Match, limits};

/// What a request wants in each row.
pub(super) struct RowOptions {
    pub(super) before: usize,
    pub(super) after: usize,
    pub(super) only_matching: bool,
    pub(super) max_columns: usize,
}

/// What a row holds, for the byte budget. Even an empty line of context takes room.
#[inline]
pub(super) fn text_bytes(row: &Match) -> usize {
    let context = row.before.iter().chain(&row.after).map(|line| line.len() + size_of::<String>());
    row.path.len() + row.text.len() + context.sum::<usize>()
}

/// A place in a text. It only moves forward, so that many matches on a long line stay linear.
#[derive(Clone, Copy)]
struct Position {
    offset: usize,
    line_start: usize,
    line: u64,
    column: u32,
}

impl Position {
    #[inline]
    fn advance(&mut self, text: &str, to: usize, may_cross_lines: bool) {
        let mut passed = &text[self.offset..to];
        if let Some(end) = may_cross_lines.then(|| memchr::memrchr(b'\n', passed.as_bytes())).flatten() {
            self.line += count_line_ends(passed.as_bytes());
            (self.line_start, self.column) = (self.offset + end + 1, 1);
            passed = &passed[end + 1..];
        }
        self.column += if passed.is_ascii() { passed.len() } else { passed.chars().count() } as u32;
        self.offset = to;
    }
}

#[derive(Clone, Default)]
struct Context {
    before: Box<[String]>,
    after: Box<[String]>,
    clipped: bool,
    lossy: bool,
}

/// Decoded text in which rows are made, in order.
pub(super) struct RowBuilder<'a> {
    options: &'a RowOptions,
    text: &'a str,
    had_bad_bytes: bool,
    /// For a single line: the raw lines around it, and its place among them.
    surroundings: Option<(&'a [u8], Range<usize>)>,
    at: Position,
    /// Where the last row's last line ends, before its line end.
    line_end: Option<usize>,
    /// The last row's lines and their context, which the next row on those lines shares.
    context: Option<(Range<usize>, Context)>,
}

impl<'a> RowBuilder<'a> {
    /// A whole file, with `\n` for every line end.
    pub(super) fn whole_text(options: &'a RowOptions, text: &'a str, had_bad_bytes: bool) -> Self {
        let at = Position { offset: 0, line_start: 0, line: 1, column: 1 };
        Self { options, text, had_bad_bytes, surroundings: None, at, line_end: None, context: None }
    }

    /// One line without its line end, which is `line` of `raw`.
    #[inline]
    pub(super) fn one_line(
        options: &'a RowOptions,
        text: &'a str,
        had_bad_bytes: bool,
        number: u64,
        raw: &'a [u8],
        line: Range<usize>,
    ) -> Self {
        let mut lines = Self::whole_text(options, text, had_bad_bytes);
        (lines.at.line, lines.line_end, lines.surroundings) = (number, Some(text.len()), Some((raw, line)));
        lines
    }

    /// The line and column of a place that is no earlier than the last.
    #[inline]
    pub(super) fn advance_to(&mut self, place: usize) -> (u64, u32) {
        self.at.advance(self.text, place, self.surroundings.is_none());
        (self.at.line, self.at.column)
    }

    /// The row for the match `found`, whose start was advanced to. Its last line is the one that holds the
    /// place `through`.
    #[inline]
    pub(super) fn row(
        &mut self,
        path: &Arc<str>,
        found: Range<usize>,
        through: usize,
    ) -> Result<Match, Error> {
        let (text, is_whole_text) = (self.text, self.surroundings.is_none());
        // A match that takes a line end stays on that line.
        let body_end = found.end - usize::from(is_whole_text && text[found.clone()].ends_with('\n'));
        let (start, mut end) = (self.at, self.at);
        end.advance(text, body_end, is_whole_text);
        let line_end = self.line_end.filter(|&end| through <= end).unwrap_or_else(|| {
            memchr::memchr(b'\n', &text.as_bytes()[through..]).map_or(text.len(), |at| through + at)
        });
        self.line_end = Some(line_end);
        let (whole, whole_column) = match self.options.only_matching {
            true => (&text[found.start..body_end], start.column),
            false => (&text[start.line_start..line_end], 1),
        };
        let (shown, skipped) = match whole.len() <= self.options.max_columns {
            true => (whole.to_owned(), 0),
            false => clip_lines(
                whole,
                start.column - whole_column,
                &text[found.start..body_end],
                self.options.max_columns,
            ),
        };
        let context = self.context(start.line_start..line_end)?;
        Ok(Match {
            path: path.clone(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column + (found.end - body_end) as u32,
            text_column: whole_column + skipped,
            clipped: shown.len() < whole.len() || context.clipped,
            lossy: is_lossy(self.had_bad_bytes, &shown) || context.lossy,
            text: shown,
            before: context.before,
            after: context.after,
        })
    }

    #[inline]
    fn context(&mut self, lines: Range<usize>) -> Result<Context, Error> {
        if self.options.before == 0 && self.options.after == 0 {
            return Ok(Context::default());
        }
        if let Some((_, context)) = self.context.as_ref().filter(|(same, _)| *same == lines) {
            return Ok(context.clone());
        }
        let context = self.gather_context(&lines)?;
        self.context = self.options.only_matching.then(|| (lines, context.clone()));
        Ok(context)
    }

    fn gather_context(&self, lines: &Range<usize>) -> Result<Context, Error> {
        let own = (self.text.as_bytes(), lines.start..self.text.len().min(lines.end + 1));
        let (raw, row) = self.surroundings.clone().unwrap_or(own);
        let (mut clipped, mut lossy, mut bytes) = (false, false, 0);
        let mut gather = |mut at: usize, end: usize, most: usize| {
            let mut lines = Vec::new();
            while at < end && lines.len() < most {
                let line = &raw[line_from(raw, at)];
                at += line.len();
                let whole = text::line_text(line);
                let shown = clip(&whole, self.options.max_columns);
                let had_bad_bytes =
                    matches!(whole, Cow::Owned(_)) || (self.had_bad_bytes && self.surroundings.is_none());
                (clipped, lossy) =
                    (clipped || shown.len() < whole.len(), lossy || is_lossy(had_bad_bytes, shown));
                bytes += shown.len();
                limits::PAGE_BYTES.check(bytes)?;
                lines.push(shown.to_owned());
            }
            Ok::<_, Error>(lines.into())
        };
        let before = gather(lines_back(raw, row.start, self.options.before), row.start, self.options.before)?;
        let after = gather(row.end, raw.len(), self.options.after)?;
        Ok(Context { before, after, clipped, lossy })
    }
}

/// Cuts each line to `most` characters: the first around `found`, which starts `lead` characters
/// in. Also returns the characters dropped from the start.
fn clip_lines(lines: &str, lead: u32, found: &str, most: usize) -> (String, u32) {
    let mut lines = lines.split('\n');
    let first = lines.next().unwrap_or_default();
    let found_length = found.chars().take(most).take_while(|&c| c != '\n').count();
    let centred = (lead as usize).saturating_sub((most - found_length) / 2);
    let skipped = if centred == 0 { 0 } else { centred.min(first.chars().count().saturating_sub(most)) };
    let mut shown = clip(&first[clip(first, skipped).len()..], most).to_owned();
    lines.for_each(|line| shown.extend(["\n", clip(line, most)]));
    (shown, skipped as u32)
}
