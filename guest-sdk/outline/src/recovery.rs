//! Gets back the definitions that a syntax error has swallowed.
//!
//! After a bracket that is never closed, tree-sitter may take the rest of a class or a file for one broken
//! node. But people line their definitions up. So such a node is cut at the lines that start in the first
//! column, and each piece is parsed by itself. A piece that is still broken is cut again at its members, each
//! of which is parsed under the piece's own first lines. Pieces do not overlap, so the time stays linear.

use std::collections::BTreeMap;
use std::ops::Range;

use ast_grep_language::SupportLang;

use crate::bindings::Definition;
use crate::rules::{Rules, Tree};
use crate::walk::{Found, walk};

/// Words that may start a line, and go on with what came before.
const CONTINUATIONS: [&str; 7] = ["else", "elif", "except", "finally", "catch", "where", "case"];
/// The first lines of a piece are parsed again with each member, so they must be short.
const MAX_HEADER_BYTES: usize = 1024;

/// `source` is what is parsed, and `written` the same before any of it was blanked.
pub(crate) fn definitions(rules: &Rules, source: &str, written: &str) -> Vec<Definition> {
    let tree = rules.parse(source);
    let walked = walk(rules, &tree, written);
    let by_name = walked.found.into_iter().map(|one| (one.name_byte, one)).collect();
    let mut recovery = Recovery { rules, tree: &tree, written, by_name };
    if !walked.damage.is_empty() {
        let whole = Line { byte: 0, number: 0 };
        let (starts, mut done) = (piece_starts(written, whole, written.len(), ""), 0);
        for damage in &walked.damage {
            let first = (starts.partition_point(|start| start.byte <= damage.bytes.start) - 1).max(done);
            done = starts.partition_point(|start| start.byte < damage.bytes.end).max(first);
            recovery.top_level(&starts[first..=done], damage.namespace.as_deref());
        }
    }
    let mut found: Vec<_> = recovery.by_name.into_values().collect();
    found.sort_by_key(|one| one.start_byte);
    found.into_iter().map(|one| one.definition).collect()
}

/// The start of a line.
#[derive(Clone, Copy)]
struct Line {
    byte: usize,
    /// From 0.
    number: u32,
}

struct Recovery<'a> {
    rules: &'a Rules,
    tree: &'a Tree,
    written: &'a str,
    /// All that has been found, by where its name is written.
    by_name: BTreeMap<usize, Found>,
}

impl Recovery<'_> {
    fn top_level(&mut self, starts: &[Line], namespace: Option<&str>) {
        let pieces = self.pieces(starts);
        for piece in &pieces {
            // If the damage lies within one piece, the first parse was that piece's own.
            let is_whole = pieces.len() > 1 && self.parse_again(piece.start..piece.start, piece, namespace);
            // Errors in C are mostly macros, which cost its short members nothing.
            if !is_whole && self.rules.language.grammar != SupportLang::C {
                self.members(piece, namespace);
            }
        }
        self.close(&pieces);
    }

    fn members(&mut self, piece: &Range<Line>, namespace: Option<&str>) {
        let text = &self.written[piece.start.byte..piece.end.byte];
        let is_header = |line: &&str| !line.starts_with([' ', '\t']) || line.trim().is_empty();
        let header: Vec<_> = text.split_inclusive('\n').take_while(is_header).collect();
        let header_bytes = header.iter().map(|line| line.len()).sum();
        if !(1..=MAX_HEADER_BYTES).contains(&header_bytes) {
            return;
        }
        let body =
            Line { byte: piece.start.byte + header_bytes, number: piece.start.number + header.len() as u32 };
        let rest = &text[header_bytes..];
        let indent = &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()];
        let members = self.pieces(&piece_starts(self.written, body, piece.end.byte, indent));
        for member in &members {
            self.parse_again(piece.start..body, member, namespace);
        }
        self.close(&members);
        // What the first lines define holds all the members.
        let end_line = last_line_before(piece.end, self.written);
        for (_, owner) in self.by_name.range_mut(piece.start.byte..body.byte) {
            if owner.definition.end_line > body.number && !owner.is_whole {
                owner.definition.end_line = end_line;
            }
        }
    }

    /// The text between each two of `starts`, but for those that lie in a comment or a string.
    fn pieces(&self, starts: &[Line]) -> Vec<Range<Line>> {
        let is_end = |at: usize| at == 0 || at + 1 == starts.len();
        let cuts =
            starts.iter().enumerate().filter(|(at, start)| is_end(*at) || !is_in_text(self.tree, start.byte));
        let cuts: Vec<_> = cuts.map(|(_, start)| *start).collect();
        cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Parses `piece` after `header`, and says whether that gave no error. What has no error of its own
    /// replaces what was known of its name.
    fn parse_again(&mut self, header: Range<Line>, piece: &Range<Line>, namespace: Option<&str>) -> bool {
        let (header_bytes, header_lines) =
            (header.end.byte - header.start.byte, header.end.number - header.start.number);
        let is_closed =
            self.written[piece.start.byte..piece.end.byte].lines().any(|line| line.starts_with('}'));
        let needs_brace =
            header_bytes > 0 && !is_closed && self.rules.language.grammar != SupportLang::Python;
        let join = |text: &str| {
            let closing = if needs_brace { "}\n" } else { "" };
            [&text[header.start.byte..header.end.byte], &text[piece.start.byte..piece.end.byte], closing]
                .concat()
        };
        let tree = self.rules.parse(&join(self.tree.source()));
        for mut one in
            walk(self.rules, &tree, &join(self.written)).found.into_iter().filter(|one| one.is_at_margin)
        {
            let is_owner = one.name_byte < header_bytes;
            let byte = |at: usize| {
                if is_owner {
                    header.start.byte + at
                } else {
                    piece.start.byte + at.saturating_sub(header_bytes)
                }
            };
            let line = |number: u32| match number.checked_sub(header_lines + 1) {
                Some(below) => (piece.start.number + below + 1).min(piece.end.number),
                None => header.start.number + number,
            };
            (one.start_byte, one.name_byte) = (byte(one.start_byte), byte(one.name_byte));
            (one.definition.line, one.definition.end_line) =
                (line(one.definition.line), line(one.definition.end_line));
            one.definition.parent = one.definition.parent.or_else(|| namespace.map(String::from));
            one.is_whole &= !is_owner;
            one.is_recovered = true;
            if one.is_whole || !self.by_name.contains_key(&one.name_byte) {
                self.by_name.insert(one.name_byte, one);
            }
        }
        !tree.root().get_inner_node().has_error()
    }

    /// Ends each broken definition before the next piece that holds a recovered one.
    fn close(&mut self, pieces: &[Range<Line>]) {
        let mut end_line = u32::MAX;
        for piece in pieces.iter().rev() {
            let mut has_recovered = false;
            for (_, one) in self.by_name.range_mut(piece.start.byte..piece.end.byte) {
                if !one.is_whole && !one.kind.is_namespace() {
                    one.definition.end_line = one.definition.end_line.min(end_line).max(one.definition.line);
                }
                has_recovered |= one.is_recovered && one.is_whole;
            }
            if has_recovered {
                end_line = last_line_before(piece.start, self.written);
            }
        }
    }
}

/// The last line before `start` that is not blank, from 1.
fn last_line_before(start: Line, source: &str) -> u32 {
    let blank = source[..start.byte].lines().rev().take_while(|line| line.trim().is_empty()).count();
    start.number - blank as u32
}

/// `first`, the lines after it at which a definition may start with `indent`, and the byte `end`.
fn piece_starts(source: &str, first: Line, end: usize, indent: &str) -> Vec<Line> {
    let (mut starts, mut at, mut previous) = (Vec::new(), first, "");
    for line in source[first.byte..end].split_inclusive('\n') {
        let text = line.trim_end().strip_prefix(indent).unwrap_or_default();
        if starts.is_empty() || (may_start(text) && !goes_on(previous)) {
            starts.push(at);
        }
        at = Line { byte: at.byte + line.len(), number: at.number + 1 };
        previous = text;
    }
    starts.push(at);
    starts
}

fn may_start(line: &str) -> bool {
    let rest = line.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let word = &line[..line.len() - rest.len()];
    let is_label = rest == ":";
    line.starts_with('@') || !(word.is_empty() || is_label || CONTINUATIONS.contains(&word))
}

/// Whether a line is the first part of what the next line has, as a decorator or a return type is.
fn goes_on(line: &str) -> bool {
    let is_return_type = line.starts_with(char::is_alphabetic)
        && line.ends_with(|last: char| last.is_alphanumeric() || "_*&>".contains(last))
        && !line.contains(['=', '(', ';']);
    is_return_type || line.starts_with('@') || line.ends_with('\\')
}

/// Whether `byte` is inside a comment or a string, where what looks like a definition is none.
fn is_in_text(tree: &Tree, byte: usize) -> bool {
    let node = tree.root().get_inner_node().descendant_for_byte_range(byte, byte + 1);
    node.is_some_and(|node| {
        node.start_byte() < byte && ["comment", "string"].iter().any(|word| node.kind().contains(word))
    })
}
