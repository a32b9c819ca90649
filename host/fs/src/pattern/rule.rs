//! Patterns that stand one to a line.

/// One line of a list of patterns.
#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) text: Box<str>,
    pub(crate) negated: bool,
}

impl Rule {
    pub(crate) fn split_negation(line: &str) -> (bool, &str) {
        line.strip_prefix('!').map_or((false, line), |body| (true, body))
    }
}

/// Whether a line is neither empty nor a comment.
pub(crate) fn is_pattern(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('#')
}

/// The line without the blanks at its end, but for one that a backslash escapes.
pub(crate) fn trim_end(line: &str, is_blank: impl Fn(char) -> bool) -> &str {
    let trimmed = line.trim_end_matches(is_blank);
    let is_escaped = trimmed.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let kept = line[trimmed.len()..].chars().next().filter(|_| is_escaped);
    &line[..trimmed.len() + kept.map_or(0, char::len_utf8)]
}
