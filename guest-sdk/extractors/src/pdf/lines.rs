//! Joins a page's glyphs into words and lines.
//!
//! Lines come in the order in which they are drawn, which is nearly always the order of reading, columns
//! included. Glyphs that follow one another on a baseline make a line. A line may be drawn in any order, so it
//! is cut into runs wherever the drawing jumps, and those are sorted. A gap between glyphs is a space.
//!
//! Distances below are fractions of the font's size.

use std::ops::Range;

use hayro_font::kurbo::Vec2;

use super::unicode;

/// Kerning stays under this, and the narrowest space of a justified line over it.
const WORD_GAP: f64 = 0.13;
/// Letters that are spread evenly by up to this much are still one word.
const MOST_LETTER_SPACING: f64 = 0.4;
/// A wider gap parts the cells of a table, and is written as a tab.
const CELL_GAP: f64 = 1.5;
/// Superscripts and subscripts stay within this of their line.
const SAME_LINE: f64 = 0.5;
/// A glyph that starts further back than this is not just kerned.
const OVERLAP: f64 = 0.4;
/// Text that is drawn again within this, to look bold or to cast a shadow, is written once.
const SAME_PLACE: f64 = 0.1;
/// The next line of a paragraph is no further down.
const NEXT_LINE: f64 = 2.5;

/// Where a glyph lies on the page.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) origin: Vec2,
    /// The direction of writing, of length 1.
    pub(super) direction: Vec2,
    pub(super) width: f64,
    pub(super) size: f64,
}

/// A glyph, as measured along its line.
struct Glyph {
    start: f64,
    end: f64,
    size: f64,
    /// In [`Lines::characters`].
    text: Range<usize>,
}

#[derive(Default)]
pub(super) struct Lines {
    /// The page's finished lines.
    page: String,
    direction: Vec2,
    /// The baseline and size of the present line's largest glyph.
    baseline: f64,
    size: f64,
    glyphs: Vec<Glyph>,
    characters: String,
    /// The baseline and end of the last line, if it ends in a broken word.
    broken_word: Option<(f64, f64)>,
}

impl Lines {
    pub(super) fn add(&mut self, text: &str, place: Place) {
        let Place { origin, direction, width, size } = place;
        let is_on_line = direction.dot(self.direction) > 0.99
            && (self.direction.cross(origin) - self.baseline).abs() <= SAME_LINE * size.max(self.size);
        if !is_on_line || self.glyphs.is_empty() {
            self.end_line();
            (self.direction, self.size) = (direction, 0.0);
        }
        let (start, baseline) = (self.direction.dot(origin), self.direction.cross(origin));
        if size >= self.size {
            (self.baseline, self.size) = (baseline, size);
        }
        let mut glyph = Glyph { start, end: start + width, size, text: 0..0 };
        let mut composed = [0; 4];
        let mut text = text;
        if let Some(last) = self.glyphs.last()
            && last.end - start > last.width().min(width) / 2.0
            && last.start < glyph.end
        {
            let last_text = &self.characters[last.text.clone()];
            if last_text == text && (start - last.start).abs() < SAME_PLACE * size {
                return;
            }
            if let Some(letter) = unicode::with_accent(text, last_text) {
                text = letter.encode_utf8(&mut composed);
                self.glyphs.pop();
            } else if let Some(letter) = unicode::with_accent(last_text, text) {
                text = letter.encode_utf8(&mut composed);
                glyph = self.glyphs.pop().unwrap_or(glyph);
            }
        }
        glyph.text = self.characters.len()..self.characters.len() + text.len();
        self.characters.push_str(text);
        self.glyphs.push(glyph);
    }

    /// Adds text that has no place on the page.
    pub(super) fn add_lines(&mut self, text: &str) {
        self.end_paragraph();
        for line in text.split(['\r', '\n']) {
            crate::text::push_clean(&mut self.page, line);
            self.page.push('\n');
        }
    }

    /// Keeps what comes next apart from what came before.
    pub(super) fn end_paragraph(&mut self) {
        self.end_line();
        self.broken_word = None;
    }

    /// Ends the page, and gives its lines.
    pub(super) fn take(&mut self) -> String {
        self.end_paragraph();
        std::mem::take(&mut self.page)
    }

    fn end_line(&mut self) {
        let line = self.joined_runs();
        let line = line.trim();
        if !line.is_empty() {
            let start = self.glyphs.iter().map(|glyph| glyph.start).fold(f64::INFINITY, f64::min);
            let end = self.glyphs.iter().map(|glyph| glyph.end).fold(f64::NEG_INFINITY, f64::max);
            match unicode::reading_order(line) {
                Some(reordered) => self.push_line(&reordered, start..end),
                None => self.push_line(line, start..end),
            }
        }
        self.glyphs.clear();
        self.characters.clear();
    }

    /// The rest of a word that a hyphen broke moves up to join its start.
    fn push_line(&mut self, mut line: &str, extent: Range<f64>) {
        let continues = self.broken_word.take().is_some_and(|(baseline, end)| {
            (baseline - self.baseline).abs() < NEXT_LINE * self.size && extent.start < end
        });
        if continues && line.starts_with(char::is_lowercase) {
            let (rest_of_word, rest_of_line) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            self.page.pop();
            self.page.pop();
            self.page.extend([rest_of_word, "\n"]);
            line = rest_of_line;
        }
        if !line.is_empty() {
            self.page.extend([line, "\n"]);
        }
        let before_hyphen = self.page.trim_end_matches('\n').strip_suffix(['-', '\u{2010}']);
        if before_hyphen.is_some_and(|before| before.ends_with(char::is_alphabetic)) {
            self.broken_word = Some((self.baseline, extent.end));
        }
    }

    fn text(&self, glyph: &Glyph) -> &str {
        &self.characters[glyph.text.clone()]
    }

    fn joined_runs(&self) -> String {
        let follows =
            |a: &Glyph, b: &Glyph| (-OVERLAP * a.size..CELL_GAP * a.size).contains(&(b.start - a.end));
        let mut runs: Vec<&[Glyph]> =
            self.glyphs.chunk_by(|a, b| follows(a, b) || b.width() == 0.0).collect();
        runs.sort_by(|a, b| a[0].start.total_cmp(&b[0].start));
        runs.dedup_by(|a, b| {
            (a[0].start - b[0].start).abs() < SAME_PLACE * a[0].size
                && a.iter().map(|glyph| self.text(glyph)).eq(b.iter().map(|glyph| self.text(glyph)))
        });
        let (mut line, mut last) = (String::with_capacity(self.characters.len() * 2), None::<&Glyph>);
        for run in runs {
            let word_gap = WORD_GAP + self.letter_spacing(run);
            for glyph in run {
                // A mark that combines has no width, and may be drawn anywhere near its letter.
                if glyph.width() == 0.0 && !self.text(glyph).starts_with(|c: char| c.is_ascii()) {
                    line.push_str(self.text(glyph));
                    continue;
                }
                match last.replace(glyph).and_then(|last| separator(last, glyph, word_gap)) {
                    Some('\t') => {
                        line.truncate(line.trim_end().len());
                        line.push('\t');
                    }
                    Some(_) if !line.ends_with([' ', '\t']) => line.push(' '),
                    _ => {}
                }
                if self.text(glyph) != " " || !line.ends_with([' ', '\t']) {
                    line.push_str(self.text(glyph));
                }
            }
        }
        line
    }

    /// The gap that all the letters of a run have between them, as in a spaced heading.
    fn letter_spacing(&self, run: &[Glyph]) -> f64 {
        let mut least = f64::INFINITY;
        for pair in run.windows(2) {
            least = least.min((pair[1].start - pair[0].end) / pair[0].size);
            if least <= 0.0 {
                return 0.0;
            }
        }
        let letters = run.iter().filter(|glyph| self.text(glyph).starts_with(char::is_alphabetic)).count();
        if letters > 3 && least < MOST_LETTER_SPACING { least } else { 0.0 }
    }
}

impl Glyph {
    fn width(&self) -> f64 {
        self.end - self.start
    }
}

fn separator(last: &Glyph, next: &Glyph, word_gap: f64) -> Option<char> {
    let gap = (next.start - last.end) / last.size.max(next.size);
    (!(-OVERLAP..word_gap).contains(&gap)).then_some(if gap >= CELL_GAP { '\t' } else { ' ' })
}
