//! The words and marks of C, without its comments and the preprocessor's lines.

use std::ops::Range;

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| is_word_character(first) && !first.is_numeric())
}

/// Each word, number, quoted text and other character.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = source[at..].trim_start();
            let (start, first) = (source.len() - rest.len(), rest.chars().next()?);
            let (length, is_token) = match first {
                '/' if rest.starts_with("/*") => {
                    (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false)
                }
                '/' if rest.starts_with("//") => (length_through(rest, b'\n'), false),
                '#' => (directive_length(rest), false),
                '"' | '\'' => (length_through(rest, first as u8), true),
                _ if is_word_character(first) => {
                    (rest.find(|next| !is_word_character(next)).unwrap_or(rest.len()), true)
                }
                _ => (first.len_utf8(), true),
            };
            at = start + length;
            if is_token {
                return Some(start..at);
            }
        }
    })
}

/// The length of `text` through the next `end` or line end that no backslash escapes.
fn length_through(text: &str, end: u8) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            _ if byte == end || byte == b'\n' => return at + 1,
            _ => {}
        }
    }
    text.len()
}

/// A comment that starts on a directive's line may go on after it.
fn directive_length(text: &str) -> usize {
    let line = &text[..length_through(text, b'\n')];
    let open = line.rfind("/*").filter(|&start| !line[start..].contains("*/") && !line.contains('"'));
    open.unwrap_or(line.len())
}
