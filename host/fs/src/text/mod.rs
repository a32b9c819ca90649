//! Treats files as lines of text, in the same way for `grep`, `read` and the index.
//!
//! A [`Reader`] gives raw bytes, which are UTF-8 but for any that did not decode, and which keep their own
//! line ends. Searches work on those bytes for as long as they can. The functions here find lines in them,
//! and decode only the lines that are matched or shown. A line ends in `\n` or `\r\n`.

mod binary;
mod reader;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use binary::not_text;
use encoding_rs::Encoding;
use memchr::{memchr, memchr_iter, memrchr, memrchr_iter};
pub(crate) use reader::{Buffer, ReadAt, Reader, Span, TextError, Window};

use crate::Error;

/// The encoding that a request names; None for UTF-8.
pub(crate) fn encoding(label: Option<&str>) -> Result<Option<&'static Encoding>, Error> {
    let Some(label) = label else { return Ok(None) };
    let found = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid_request(
            "encoding",
            format!("`{label:.40}` is not a WHATWG label, such as latin1, utf-16le or shift_jis"),
        )
    })?;
    Ok((found != encoding_rs::UTF_8).then_some(found))
}

/// The line that starts at `start`, with its line end.
#[inline]
pub(crate) fn line_from(raw: &[u8], start: usize) -> Range<usize> {
    start..memchr(b'\n', &raw[start..]).map_or(raw.len(), |at| start + at + 1)
}

/// The line that holds the place `at`. Some line starts at `floor`, which is no later.
#[inline]
pub(crate) fn line_around(raw: &[u8], floor: usize, at: usize) -> Range<usize> {
    memrchr(b'\n', &raw[floor..at]).map_or(floor, |end| floor + end + 1)..line_from(raw, at).end
}

/// Where the line `count` lines before the one at `start` begins, or else the first.
pub(crate) fn lines_back(raw: &[u8], start: usize, count: usize) -> usize {
    if count == 0 { start } else { memrchr_iter(b'\n', &raw[..start]).nth(count).map_or(0, |end| end + 1) }
}

/// Passes up to `count` line ends. Returns the place after the last, or else the end, and how many.
pub(crate) fn skip_lines(raw: &[u8], count: u64) -> (usize, u64) {
    if count == 0 {
        return (0, 0);
    }
    match count_line_ends(raw) {
        all if all < count => (raw.len(), all),
        _ => (memchr_iter(b'\n', raw).nth(count as usize - 1).map_or(raw.len(), |end| end + 1), count),
    }
}

#[inline]
pub(crate) fn count_line_ends(raw: &[u8]) -> u64 {
    bytecount::count(raw, b'\n') as u64
}

/// Unlike [`count_line_ends`], this counts a last line that has no line end.
pub(crate) fn count_lines(raw: &[u8]) -> u64 {
    count_line_ends(raw) + u64::from(raw.last().is_some_and(|&last| last != b'\n'))
}

/// A line's content and its line end.
#[inline]
pub(crate) fn split_line_end(line: &[u8]) -> (&[u8], &'static str) {
    match line {
        [content @ .., b'\r', b'\n'] => (content, "\r\n"),
        [content @ .., b'\n'] => (content, "\n"),
        content => (content, ""),
    }
}

/// Owned only if some bytes did not decode.
#[inline]
pub(crate) fn decode(raw: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(raw).map_or_else(|_| String::from_utf8_lossy(raw), Cow::Borrowed)
}

/// A line without its line end. Owned only if some bytes did not decode.
#[inline]
pub(crate) fn line_text(line: &[u8]) -> Cow<'_, str> {
    decode(split_line_end(line).0)
}

/// The first `most` characters.
#[inline]
pub(crate) fn clip(text: &str, most: usize) -> &str {
    if text.len() <= most {
        text
    } else {
        text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
    }
}

/// Whether `shown`, a part of `decoded`, holds a character that stands for bad bytes.
#[inline]
pub(crate) fn is_lossy(had_bad_bytes: bool, shown: &str) -> bool {
    had_bad_bytes && shown.contains(char::REPLACEMENT_CHARACTER)
}
