//! Markdown's headings. Each spans its section, and its parent is the nearest heading of a higher level.
//!
//! No rule could say that, since the grammar makes no section of a heading that is underlined.

use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_language::SupportLang;
use tree_sitter::Node;

use crate::bindings::Definition;
use crate::extent::one_line;

pub(crate) fn headings(source: &str) -> Vec<Definition> {
    let tree = SupportLang::Markdown.ast_grep(source);
    let lines: Vec<&str> = source.lines().collect();
    let last_line_before = |row: usize| {
        lines[..row].iter().rposition(|line| !line.trim().is_empty()).map_or(1, |last| last as u32 + 1)
    };
    let last_line = last_line_before(lines.len());
    let mut found: Vec<Definition> = Vec::new();
    // The levels and places of the headings whose sections have not ended.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for node in tree.root().dfs().map(|node| node.get_inner_node()) {
        let Some((level, name)) = heading(node, source) else { continue };
        let row = node.start_position().row;
        while let Some((_, place)) = open.pop_if(|(above, _)| *above >= level) {
            found[place].end_line = last_line_before(row);
        }
        let parent = open.last().map(|&(_, place)| found[place].name.clone());
        open.push((level, found.len()));
        let signature = one_line(&format!("{} {name}", "#".repeat(level)));
        let line = row as u32 + 1;
        found.push(Definition { name, kind: "heading".into(), parent, line, end_line: last_line, signature });
    }
    found
}

/// The level and the text of `node`, if it is a heading that has text.
fn heading(node: Node, source: &str) -> Option<(usize, String)> {
    let text = |node: Node| source[node.byte_range()].trim();
    let content = || node.child_by_field_name("heading_content").map(text);
    let (level, title) = match node.kind() {
        "atx_heading" => {
            // Marks at the end close the heading, unless they are part of a word such as `C#`.
            let unclosed = content()?.trim_end_matches('#');
            (text(node.child(0)?).len(), if unclosed.ends_with([' ', '\t']) { unclosed } else { content()? })
        }
        "setext_heading" => {
            let is_first_level =
                node.children(&mut node.walk()).any(|part| part.kind() == "setext_h1_underline");
            (if is_first_level { 1 } else { 2 }, content()?)
        }
        _ => return None,
    };
    Some((level, one_line(title))).filter(|(_, title)| !title.is_empty())
}
