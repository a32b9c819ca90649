//! ripgrep's flags that need no field of a request, since they only change or examine the pattern.

use std::convert::Infallible;

use regex_syntax::ast::{self, Ast, ClassSetItem};

/// One pattern that matches what any of `patterns` does, and whether it is still plain text.
pub(super) fn combined(mut patterns: Vec<String>, literal: bool, whole_lines: bool) -> (String, bool) {
    // A group around a pattern that does not parse could mend it, and would shift the error's position.
    let broken = patterns.iter().position(|pattern| !literal && parse(pattern).is_none());
    if let Some(only) = broken.or((patterns.len() == 1 && !whole_lines).then_some(0)) {
        return (patterns.swap_remove(only), literal);
    }
    let arm =
        |pattern: String| if literal { regex_syntax::escape(&pattern) } else { format!("(?:{pattern})") };
    let any = patterns.into_iter().map(arm).collect::<Vec<_>>().join("|");
    (if whole_lines { format!("^(?:{any})$") } else { any }, false)
}

/// Whether smart case ignores case: the pattern spells out some character, and none is a capital. So the
/// letters of `\W` and `\pL` do not count.
pub(super) fn is_lower_case(pattern: &str, literal: bool) -> bool {
    let spelled = match literal {
        true => Some(pattern.into()),
        false => parse(pattern).and_then(|tree| ast::visit(&tree, Spelled::default()).ok()),
    };
    spelled.is_some_and(|text| !text.is_empty() && !text.contains(char::is_uppercase))
}

fn parse(pattern: &str) -> Option<Ast> {
    ast::parse::Parser::new().parse(pattern).ok()
}

/// Gathers the characters that a pattern spells out.
#[derive(Default)]
struct Spelled(String);

impl ast::Visitor for Spelled {
    type Output = String;
    type Err = Infallible;

    fn finish(self) -> Result<String, Infallible> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Infallible> {
        if let Ast::Literal(literal) = tree {
            self.0.push(literal.c);
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        match item {
            ClassSetItem::Literal(literal) => self.0.push(literal.c),
            ClassSetItem::Range(range) => self.0.extend([range.start.c, range.end.c]),
            _ => {}
        }
        Ok(())
    }
}
