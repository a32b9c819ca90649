//! Lets a repl's later scripts use, assign and declare again the top-level variables of this one.
//!
//! A script cannot know that it is in a repl, so each gives the linker a reader and a writer for each
//! of its variables. If another script follows, the runtime makes globals of them. When that script
//! declares one of those *kept* names, the declaration becomes an assignment to the global. Functions
//! of earlier scripts therefore see the new value.
//!
//! A writer cannot assign to a `const`, so that becomes a `let`. The script could tell only by
//! assigning to it, so one whose name is assigned anywhere in the script stays as it is.

use std::collections::BTreeSet;

use oxc_ast::ast::*;
use oxc_span::Span;

use super::edits::{Edits, quoted};
use super::function::{declared_names, variable_names};
use super::modules::LINKER;

/// Where a declaration of variables stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Statement,
    /// As in `for (var i = 0; ; )`.
    LoopStart,
    /// As in `for (var item of items)`.
    LoopTarget,
}

#[derive(Default)]
pub(super) struct Variables<'a> {
    kept: BTreeSet<&'a str>,
    /// This script's own variables.
    own: BTreeSet<&'a str>,
    /// The keyword of each `const`, and the names that it declares.
    constants: Vec<(Span, Vec<&'a str>)>,
    is_strict: bool,
    prologue: String,
}

impl<'a> Variables<'a> {
    pub(super) fn new(kept: &'a [String], is_strict: bool) -> Self {
        Self { kept: kept.iter().map(String::as_str).collect(), is_strict, ..Self::default() }
    }

    /// Takes in a top-level declaration, other than a `var`.
    pub(super) fn declare(&mut self, declaration: &Declaration<'a>, edits: &mut Edits) {
        match declaration {
            Declaration::VariableDeclaration(it) if it.kind.is_var() => {}
            Declaration::VariableDeclaration(it) => self.declare_variables(it, Position::Statement, edits),
            Declaration::ClassDeclaration(class)
                if class.name().is_some_and(|name| self.kept.contains(name.as_str())) =>
            {
                edits.insert(class.span.start, format!("{} = ", declared_names(declaration)[0]));
                edits.insert(class.span.end, ";");
            }
            _ => declared_names(declaration)
                .into_iter()
                .for_each(|name| self.declare_hoisted(name, declaration)),
        }
    }

    /// A function must be hoisted, so it stays a declaration, and its value is copied to a kept name.
    fn declare_hoisted(&mut self, name: &'a str, declaration: &Declaration) {
        self.own.insert(name);
        if self.kept.contains(name) && matches!(declaration, Declaration::FunctionDeclaration(_)) {
            self.prologue += &format!("{LINKER}.assign({}, {name});", quoted(name));
        }
    }

    pub(super) fn declare_variables(
        &mut self,
        it: &VariableDeclaration<'a>,
        position: Position,
        edits: &mut Edits,
    ) {
        let names = variable_names(it);
        let keyword = Span::sized(it.span.start, it.kind.as_str().len() as u32);
        if it.kind.is_using() || !names.iter().any(|name| self.kept.contains(name)) {
            self.own.extend(&names);
            if it.kind == VariableDeclarationKind::Const {
                self.constants.push((keyword, names));
            }
            return;
        }
        for name in names.into_iter().filter(|name| !self.kept.contains(name)) {
            self.own.insert(name);
            self.prologue += &format!("var {name};");
        }
        // After `0,` a pattern in braces is not taken for a block.
        edits.replace(keyword, if position == Position::LoopTarget { "" } else { "0," });
        for declarator in it.declarations.iter().filter(|it| it.init.is_none()) {
            if it.kind == VariableDeclarationKind::Let {
                edits.insert(declarator.span.end, " = void 0");
            }
        }
        if position == Position::Statement && !edits.text(it.span).ends_with(';') {
            edits.insert(it.span.end, ";");
        }
    }

    /// The statements that declare the `imported` names, and give the linker every variable.
    pub(super) fn prologue(
        mut self,
        imported: &[&'a str],
        assigned: &[&'a str],
        edits: &mut Edits,
    ) -> String {
        let assigned: BTreeSet<_> = assigned.iter().collect();
        for (keyword, names) in self.constants {
            if !names.iter().any(|name| assigned.contains(name)) {
                edits.replace(keyword, "let");
            }
        }
        for name in imported.iter().filter(|name| !self.kept.contains(*name)) {
            self.own.insert(name);
            self.prologue += &format!("let {name};");
        }
        if self.own.is_empty() {
            return self.prologue;
        }
        // Inside `with`, QuickJS lets a writer set a variable whose declaration failed. So a function can
        // use it once a later script has declared it again.
        let scope = if self.is_strict { "" } else { "with ({ __proto__: null })" };
        let access = |name: &&str| {
            format!("[{}, () => {name}, (__value) => {{ {scope} {name} = __value }}],", quoted(name))
        };
        format!(
            "{}{LINKER}.keep(() => [{}]);",
            self.prologue,
            self.own.iter().map(access).collect::<String>()
        )
    }
}
