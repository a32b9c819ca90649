//! Keeps a file's name or content from forging a row or driving a terminal.
//!
//! Text from a workspace is untrusted, and is printed among our own lines. So its line breaks and
//! other control characters are escaped, and a path that could be misread is printed as a JSON string.

use std::borrow::Cow;
use std::fmt::Write;

/// Controls other than tab, and the two separators that some readers take for a line end.
fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}')
}

fn push_escape(out: &mut String, c: char) {
    match c {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        _ => _ = write!(out, "\\u{:04x}", c as u32),
    }
}

/// Untrusted text as one line that is safe to print: control characters other than tab are escaped.
pub fn escaped(line: &str) -> Cow<'_, str> {
    // No early exit, so that the common case vectorises.
    let plain = line.bytes().fold(true, |all, b| all & (matches!(b, b' '..=b'~') | (b == b'\t')));
    if plain || !line.chars().any(is_unsafe) {
        return line.into();
    }
    let mut out = String::with_capacity(line.len() + 8);
    for c in line.chars() {
        if is_unsafe(c) { push_escape(&mut out, c) } else { out.push(c) }
    }
    out.into()
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            _ if c == '\t' || is_unsafe(c) => push_escape(&mut out, c),
            _ => out.push(c),
        }
    }
    out + "\""
}

/// Whether a path could be misread in a row unless it is quoted.
pub(crate) fn needs_quotes(path: &str) -> bool {
    let special = |b: u8| (b < b' ') | (b == b':') | (b == b'"') | (b == b'\\');
    path.bytes().fold(false, |any, b| any | special(b)) || matches!(escaped(path), Cow::Owned(_))
}
