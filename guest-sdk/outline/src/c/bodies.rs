//! Empties the bodies of C's functions before the parse, since nothing in one is listed.
//!
//! Bodies are most of a file, and hold most of the macros that the grammar takes for errors. Only a body
//! that its layout proves is emptied: it opens after a `)`, closes in the first column, and all its code
//! is indented. Any other is left to the parser.

/// `source` with the same number of lines.
pub(crate) fn without_bodies(source: &str) -> String {
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    let (mut kept, mut at) = (String::new(), 0);
    while let Some(&line) = lines.get(at) {
        kept += line;
        let opens = line.trim_end() == "{" && at > 0 && lines[at - 1].trim_end().ends_with(')');
        at += 1;
        if !opens {
            continue;
        }
        let body = lines[at..].iter().take_while(|line| is_inside_a_body(line)).count();
        if lines.get(at + body).is_some_and(|line| line.trim_end() == "}")
            && is_balanced(&lines[at..at + body])
        {
            kept.extend(std::iter::repeat_n('\n', body));
            at += body;
        }
    }
    kept
}

fn is_inside_a_body(line: &str) -> bool {
    let is_label = || line.trim_end().strip_suffix(':').is_some_and(|label| !label.contains([' ', '(']));
    line.starts_with(|first: char| first.is_whitespace() || first == '#') || is_label()
}

/// Whether each `#if` among the lines ends there too, and no other does.
fn is_balanced(lines: &[&str]) -> bool {
    let mut directives =
        lines.iter().filter_map(|line| Some(line.trim_start().strip_prefix('#')?.trim_start()));
    let depth = directives.try_fold(0_u32, |depth, directive| match directive {
        _ if directive.starts_with("if") => Some(depth + 1),
        _ if directive.starts_with("endif") => depth.checked_sub(1),
        _ if directive.starts_with("el") && depth == 0 => None,
        _ => Some(depth),
    });
    depth == Some(0)
}
