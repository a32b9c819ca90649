//! Removes what TypeScript adds to a class, and assigns its parameter properties.

use oxc_ast::ast::*;
use oxc_ast_visit::walk;
use oxc_span::{GetSpan, Span};

use super::Stripper;

const MODIFIERS: [&str; 5] = ["public", "protected", "private", "readonly", "override"];

impl<'a> Stripper<'a> {
    pub(super) fn class_heading(&mut self, class: &Class<'a>) {
        if class.r#abstract {
            self.remove_mark("abstract", class.span.start);
        }
        if !class.implements.is_empty() {
            let heritage = class.heritage.as_ref().map(GetSpan::span);
            let types = class.type_parameters.as_ref().map(|types| types.span);
            let before = heritage.or(types).or(class.id.as_ref().map(|id| id.span));
            let keyword = self.find("implements", before.map_or(class.span.start, |before| before.end));
            self.edits.remove(Span::new(keyword.start, class.body.span.start));
        }
    }

    pub(super) fn class_element(&mut self, element: &ClassElement<'a>) {
        let is_declared = matches!(element, ClassElement::PropertyDefinition(property) if property.declare);
        if is_declared || element.is_typescript_syntax() {
            return self.edits.replace(element.span(), ";");
        }
        if let Some(key) = element.property_key() {
            self.remove_modifiers(Span::new(element.span().start, key.span().start));
        }
        match element {
            ClassElement::MethodDefinition(method) => {
                if method.optional {
                    self.remove_mark("?", method.key.span().end);
                }
                if method.kind.is_constructor() {
                    self.assign_parameter_properties(&method.value);
                }
            }
            ClassElement::PropertyDefinition(property) if property.optional || property.definite => {
                self.remove_mark(if property.optional { "?" } else { "!" }, property.key.span().end);
            }
            _ => {}
        }
        walk::walk_class_element(self, element);
        self.edits.terminate(element.span());
    }

    fn remove_modifiers(&mut self, before_key: Span) {
        let text = self.edits.text(before_key);
        for modifier in MODIFIERS {
            for (at, _) in text.match_indices(modifier) {
                // Without the `;`, a `[key]` or `*key` that is left would join the field before it.
                let word = Span::sized(before_key.start + at as u32, modifier.len() as u32);
                self.edits.replace(word, if at == 0 { ";" } else { "" });
            }
        }
    }

    fn assign_parameter_properties(&mut self, constructor: &Function<'a>) {
        let properties = constructor.params.items.iter().filter(|parameter| parameter.has_modifier());
        let names = properties.filter_map(|parameter| parameter.pattern.get_identifier_name());
        let assignments: String = names.map(|name| format!(";this.{name} = {name};")).collect();
        let Some(body) = constructor.body.as_ref().filter(|_| !assignments.is_empty()) else { return };
        let calls_super = |statement: &&Statement| matches!(statement, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        let super_call = body.statements.iter().find(calls_super);
        self.edits.insert(super_call.map_or(body.span.start + 1, |call| call.span().end), assignments);
    }
}
