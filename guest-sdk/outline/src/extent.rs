//! Where a definition ends, and its signature.

use tree_sitter::Node;

use crate::kinds::{Kind, Matched};
use crate::names::Name;

/// The most characters in a name or a signature.
const MAX_CHARS: usize = 200;
/// How much of a definition's start is looked at for its signature, so that a long one costs no more.
const MAX_HEADER_BYTES: usize = 4096;

/// The last line of `node`, from 1. Python's grammar counts the comments after a block as part of it.
pub(crate) fn end_line(mut node: Node, is_python: bool) -> u32 {
    let mut cursor = node.walk();
    while is_python && cursor.goto_last_child() {
        while cursor.node().is_extra() && cursor.goto_previous_sibling() {}
        node = cursor.node();
    }
    let (start, end) = (node.start_position(), node.end_position());
    // A preprocessor's line includes its line end.
    let ends_with_line_end = end.column == 0 && end.row > start.row;
    end.row as u32 + u32::from(!ends_with_line_end)
}

/// The function that a variable or a property of JavaScript is given.
pub(crate) fn function_value(node: Node) -> Option<Node> {
    value(node).filter(|value| matches!(value.kind(), "arrow_function" | "function_expression"))
}

fn value(node: Node) -> Option<Node> {
    node.child_by_field_name("value").or_else(|| node.child_by_field_name("right"))
}

fn body(node: Node) -> Option<Node> {
    let own = |node| Node::child_by_field_name(&node, "body");
    own(node).or_else(|| own(value(node)?))
}

/// Where `node` starts in its line, with any macros before it that are blank in the `parsed` text.
fn start_with_macros(node: Node, parsed: &str) -> usize {
    let before = parsed[..node.start_byte()].trim_end_matches(' ');
    if before.is_empty() || before.ends_with(['\n', '\t']) { before.len() } else { node.start_byte() }
}

/// Whether `node` starts in the first column of the text as it was `written`.
pub(crate) fn is_at_margin(node: Node, parsed: &str, written: &str) -> bool {
    let start = start_with_macros(node, parsed);
    start == node.start_byte() - node.start_position().column && !written[start..].starts_with(' ')
}

/// The definition's text from after its decorators up to its body, without comments.
pub(crate) fn signature(matched: &Matched, source: &str, name: &Name, kind: Kind) -> String {
    let Matched { node, outer, .. } = *matched;
    let outer = if matched.is_first() { outer } else { node };
    let limit = |from: usize| source.floor_char_boundary(from + MAX_HEADER_BYTES).min(node.end_byte());
    let line_end =
        |from: usize| from + source[from..limit(from).max(from)].split('\n').next().map_or(0, str::len);
    let mut end = match body(node).filter(|body| body.kind() != "ordered_field_declaration_list") {
        Some(body) => body.start_byte(),
        None if kind.is_callable() || kind == Kind::Declaration => node.end_byte(),
        None => line_end(name.start_byte),
    };
    let (mut text, mut at) = (String::new(), start_with_macros(outer, matched.source));
    let mut cursor = outer.walk();
    // This visits the nodes before `end` in order, and copies the text between those that are left out.
    'header: while cursor.node().start_byte() < end.min(at + MAX_HEADER_BYTES) {
        let part = cursor.node();
        if part.is_error() && part.start_byte() > name.start_byte {
            // The lines after an error may be those of the next definition.
            end = end.min(line_end(part.start_byte()));
            break;
        } else if is_left_out(part, name) {
            text += &source[at..part.start_byte()];
            text.push(' ');
            at = part.end_byte().min(end);
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'header;
            }
        }
    }
    text += &source[at..end.min(limit(at)).max(at)];
    let text = one_line(&text).replace("( ", "(").replace(", )", ")").replace(" )", ")");
    text.trim_end_matches([' ', '{', '[', '(', '=', ';', ':', ',', '\\']).to_owned()
}

fn is_left_out(part: Node, name: &Name) -> bool {
    match part.kind() {
        "comment" | "line_comment" | "block_comment" | "field_initializer_list" => true,
        "decorator" | "annotation" | "marker_annotation" => part.end_byte() <= name.start_byte,
        // The body in `typedef struct { ... } name`.
        "field_declaration_list" | "enumerator_list" => part.end_byte() <= name.start_byte,
        _ => false,
    }
}

/// `text` with one space for each run of white space, cut to [`MAX_CHARS`].
pub(crate) fn one_line(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(MAX_HEADER_BYTES)];
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut places = line.char_indices().skip(MAX_CHARS - 1);
    if let (Some((last, _)), Some(_)) = (places.next(), places.next()) {
        line.replace_range(last.., "…");
    }
    line
}
