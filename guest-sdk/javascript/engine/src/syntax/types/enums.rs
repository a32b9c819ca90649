//! Turns an enum into an object, with each member left on its own line.
//!
//! ```ts
//! enum E {       // const E = {}; { const __member = …(E); {
//!   A,           //   const A = __member("A");
//!   B = A + 2,   //   __member("B", A + 2);
//! }              // }}
//! ```

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::Stripper;
use crate::syntax::edits::quoted;

/// Given the object, this makes a function that adds a member, and maps a number back to its name.
const MEMBER_ADDER: &str = "((object, last = -1) => (name, value = last + 1) => { object[name] = value; \
                            if (typeof value !== 'string') object[value] = name; return last = value; })";

impl<'a> Stripper<'a> {
    /// `statement` also covers an `export` before the enum.
    pub(super) fn enumeration(&mut self, it: &TSEnumDeclaration<'a>, statement: Span) {
        let (name, members) = (it.id.name.as_str(), &it.body.members);
        members.iter().flat_map(|member| &member.initializer).for_each(|value| self.visit_expression(value));

        // A second enum of the same name adds to the first.
        let (mut from, mut text) = if self.enums.contains(&name) {
            (statement.start, ";".to_owned())
        } else {
            self.enums.push(name);
            (it.span.start, format!("const {name} = {{}};"))
        };
        text += &format!(" {{ const __member = {MEMBER_ADDER}({name}); {{");
        for member in members {
            self.edits.replace(Span::new(from, member.span.start), text);
            let key = member.id.static_name();
            // A member needs a variable only if a later one may use it.
            let variable =
                if self.used.contains(key.as_str()) { format!("const {key} = ") } else { String::new() };
            let value = member.initializer.as_ref().map_or(Span::empty(member.span.end), GetSpan::span);
            let call = format!("{variable}__member({},", quoted(&key));
            self.edits.replace(Span::new(member.span.start, value.start), call);
            (from, text) = (value.end, ");".to_owned());
        }
        self.edits.replace(Span::new(from, it.span.end), text + "}}");
    }
}
