//! Changes to a source text that keep every line's number, and most columns.
//!
//! What is removed becomes spaces, with its line ends left in. A replacement takes the place of the
//! spaces on the first of those lines, and moves the rest of that line only if it is longer.

use oxc_span::Span;

pub(super) struct Edits<'a> {
    pub(super) source: &'a str,
    edits: Vec<(Span, String)>,
}

pub(super) struct Edited {
    pub(super) text: String,
    /// Where a line grew: its number, the column in `text` and the bytes added. Both count from 1.
    pub(super) insertions: Vec<[usize; 3]>,
}

impl<'a> Edits<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { source, edits: Vec::new() }
    }

    pub(super) fn text(&self, span: Span) -> &'a str {
        span.source_text(self.source)
    }

    /// Edits must not overlap, and `text` must be one line.
    pub(super) fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.edits.push((span, text.into()));
    }

    pub(super) fn remove(&mut self, span: Span) {
        self.replace(span, "");
    }

    /// Insertions at one place come out in the order in which they were made.
    pub(super) fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.replace(Span::empty(at), text);
    }

    /// If the latest edit removed the end of `statement`, puts a `;` there, so that what is left of it
    /// cannot join the next line.
    pub(super) fn terminate(&mut self, statement: Span) {
        if let Some((removed, text)) = self.edits.last_mut()
            && removed.end == statement.end
            && text.is_empty()
        {
            text.push(';');
        }
    }

    /// The edited source, with `prefix` at the start of its first line.
    pub(super) fn apply(mut self, prefix: String) -> Edited {
        self.edits.insert(0, (Span::empty(0), prefix));
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut output = Output { text: String::with_capacity(self.source.len()), line: 1, line_start: 0 };
        let (mut insertions, mut done) = (Vec::new(), 0);
        for (span, replacement) in &self.edits {
            output.push(self.text(Span::new(done, span.start)));
            let mut widths = self.text(*span).split('\n').map(str::len);
            let room = widths.next().unwrap_or(0);
            if replacement.len() > room {
                let column = output.text.len() - output.line_start + 1;
                insertions.push([output.line, column, replacement.len() - room]);
            }
            output.push(replacement);
            output.pad(room.saturating_sub(replacement.len()));
            for width in widths {
                output.push("\n");
                output.pad(width);
            }
            done = span.end;
        }
        output.text += &self.source[done as usize..];
        Edited { text: output.text, insertions }
    }
}

/// A text that knows which line it has reached.
struct Output {
    text: String,
    line: usize,
    line_start: usize,
}

impl Output {
    fn push(&mut self, more: &str) {
        if let Some(last) = more.rfind('\n') {
            self.line += more.bytes().filter(|&byte| byte == b'\n').count();
            self.line_start = self.text.len() + last + 1;
        }
        self.text += more;
    }

    fn pad(&mut self, spaces: usize) {
        self.text.extend(std::iter::repeat_n(' ', spaces));
    }
}

/// `text` as a string literal of JavaScript, on one line.
pub(super) fn quoted(text: &str) -> String {
    // Each escape that Rust writes, `\u{…}` included, means the same in JavaScript. Only `\0` does
    // not, when a digit follows it.
    let escaped = text.split('\0').map(|part| part.escape_default().to_string());
    format!("\"{}\"", escaped.collect::<Vec<_>>().join("\\x00"))
}
