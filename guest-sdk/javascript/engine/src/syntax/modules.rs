//! Replaces `import` and `export` with calls of the runtime's linker.
//!
//! An import becomes a variable, with a function that sets it. An export becomes a function that reads
//! it. The module tells the linker whenever an exported variable gets a value, and the linker passes
//! that on. So imports stay live and modules may import each other, with no use of a name rewritten.
//!
//! ```js
//! import { a } from "./a.js";    // let a; __linker.link("./a.js", "a", (__value) => a = __value);
//! export let n = a;              // __linker.export("n", () => n); let n = a; __linker.changed(0, "n");
//! export const next = () => n++; // … () => __linker.changed(n++, "n");
//! ```

use std::collections::BTreeMap;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::edits::{Edits, quoted};
use super::function::declared_names;

/// The parameter by which wrapped code reaches the linker.
pub(super) const LINKER: &str = "__linker";
/// Holds a default export that has no name of its own.
const DEFAULT: &str = "__default";

#[derive(Default)]
pub(super) struct Links<'a> {
    /// The names under which each variable is exported.
    exports: BTreeMap<&'a str, Vec<&'a str>>,
    /// The variables that imports declare.
    locals: Vec<&'a str>,
    /// The calls that load other modules, in the order of the source.
    loads: String,
    has_export: bool,
}

impl<'a> Links<'a> {
    /// Finds the exports first, since an assignment to one may come before its `export`.
    pub(super) fn new(program: &Program<'a>) -> Self {
        let is_export = |it: &Statement| it.as_module_declaration().is_some_and(|it| !it.is_import());
        let mut links = Self { has_export: program.body.iter().any(is_export), ..Self::default() };
        let mut export = |local, name| links.exports.entry(local).or_default().push(name);
        for statement in &program.body {
            match statement {
                Statement::ExportDeclaration(it) => {
                    declared_names(&it.declaration).into_iter().for_each(|name| export(name, name));
                }
                Statement::ExportNamedDeclaration(it) => {
                    for specifier in &it.specifiers {
                        export(specifier.local.name().as_str(), specifier.exported.name().as_str());
                    }
                }
                Statement::ExportDefaultDeclaration(it) => {
                    export(default_name(it).unwrap_or(DEFAULT), "default")
                }
                _ => {}
            }
        }
        links
    }

    pub(super) fn locals(&self) -> Vec<&'a str> {
        self.locals.clone()
    }

    /// Exports come first, so that a module that imports this one in turn finds them.
    pub(super) fn prologue(&self) -> String {
        let exports = self.exports.iter().flat_map(|(local, names)| {
            names.iter().map(move |name| format!("{LINKER}.export({}, () => {local});", quoted(name)))
        });
        let start = if self.has_export { format!("{LINKER}.start();") } else { String::new() };
        start + &exports.collect::<String>() + &self.loads
    }

    /// What to put before and after an expression that assigns to `locals`, if any is exported. A name
    /// that an inner scope has declared again causes a needless notice, which does no harm.
    pub(super) fn change_notice(&self, locals: &[&str]) -> Option<(String, String)> {
        let names = locals.iter().filter_map(|local| self.exports.get(local)).flatten();
        let names: String = names.map(|name| format!(", {}", quoted(name))).collect();
        (!names.is_empty()).then(|| (format!("{LINKER}.changed("), format!("{names})")))
    }

    pub(super) fn after_declaration(&self, declaration: &Declaration<'a>, edits: &mut Edits) {
        // A function has its value from the start.
        if !matches!(declaration, Declaration::FunctionDeclaration(_)) {
            self.after_initializing(&declared_names(declaration), declaration.span().end, edits);
        }
    }

    fn after_initializing(&self, locals: &[&str], at: u32, edits: &mut Edits) {
        if let Some((start, end)) = self.change_notice(locals) {
            edits.insert(at, format!(";{start}0{end};"));
        }
    }

    /// Takes the module syntax out of a top-level statement.
    pub(super) fn rewrite(&mut self, statement: &Statement<'a>, edits: &mut Edits) {
        let Some(declaration) = statement.as_module_declaration() else { return };
        // The `;` keeps the statements on either side apart.
        let mut removed = declaration.span();
        match declaration {
            ModuleDeclaration::ImportDeclaration(it) => self.import(it),
            ModuleDeclaration::ExportDeclaration(it) => removed.end = it.declaration.span().start,
            ModuleDeclaration::ExportDefaultDeclaration(it) => return self.export_default(it, edits),
            ModuleDeclaration::ExportFromDeclaration(it) => {
                let from = self.load(&it.source);
                for specifier in &it.specifiers {
                    let (name, theirs) =
                        (quoted(&specifier.exported.name()), quoted(&specifier.local.name()));
                    self.loads += &format!("{LINKER}.exportFrom({from}, {theirs}, {name});");
                }
            }
            ModuleDeclaration::ExportAllDeclaration(it) => {
                let from = quoted(&it.source.value);
                self.loads += &match &it.exported {
                    Some(name) => format!("{LINKER}.exportFrom({from}, null, {});", quoted(&name.name())),
                    None => format!("{LINKER}.exportAll({from});"),
                };
            }
            _ => {}
        }
        edits.replace(removed, ";");
    }

    /// Has the module loaded even if nothing is taken from it, and gives its specifier as a literal.
    fn load(&mut self, source: &StringLiteral) -> String {
        let from = quoted(&source.value);
        self.loads += &format!("{LINKER}.load({from});");
        from
    }

    fn import(&mut self, import: &ImportDeclaration<'a>) {
        let from = self.load(&import.source);
        for specifier in import.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => quoted(&it.imported.name()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => quoted("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => "null".to_owned(),
            };
            let local = specifier.local().name.as_str();
            let (start, end) = self.change_notice(&[local]).unwrap_or_default();
            self.loads +=
                &format!("{LINKER}.link({from}, {name}, (__value) => {start}{local} = __value{end});");
            self.locals.push(local);
        }
    }

    fn export_default(&self, export: &ExportDefaultDeclaration<'a>, edits: &mut Edits) {
        let keywords = Span::new(export.span.start, export.declaration.span().start);
        let name = default_name(export);
        if let ExportDefaultDeclarationKind::FunctionDeclaration(function) = &export.declaration {
            // It stays a declaration, so that it is hoisted.
            edits.replace(keywords, ";");
            if name.is_none() {
                edits.insert(function.params.span.start, format!(" {DEFAULT}"));
            }
            return;
        }
        edits.replace(keywords, if name.is_some() { ";".to_owned() } else { format!(";let {DEFAULT} =") });
        self.after_initializing(&[name.unwrap_or(DEFAULT)], export.span.end, edits);
    }
}

/// The name of a function or class that is declared as the default export.
pub(super) fn default_name<'a>(export: &ExportDefaultDeclaration<'a>) -> Option<&'a str> {
    let id = match &export.declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
        ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
        _ => None,
    };
    id.map(|id| id.name.as_str())
}
