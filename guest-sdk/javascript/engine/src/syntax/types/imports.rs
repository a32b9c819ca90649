//! Drops the imports and exports that are only of types.
//!
//! As in TypeScript's own compiler, an import that is never used as a value is taken for a type, and
//! a module from which only types are imported is not loaded.

use std::collections::BTreeSet;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::{Stripper, is_type_statement};
use crate::syntax::function::declared_names;
use crate::syntax::modules::default_name;

/// The top-level names that exist at run time.
fn value_names<'a>(program: &Program<'a>) -> BTreeSet<&'a str> {
    let statements = program.body.iter().filter(|statement| !is_type_statement(statement));
    let names = statements.flat_map(|statement| match statement {
        Statement::ImportDeclaration(import) => import
            .specifiers
            .iter()
            .flatten()
            .filter(|it| !is_marked_type(it))
            .map(|it| it.local().name.as_str())
            .collect(),
        Statement::ExportDeclaration(export) => declared_names(&export.declaration),
        Statement::ExportDefaultDeclaration(export) => default_name(export).into_iter().collect(),
        _ => statement.as_declaration().map(declared_names).unwrap_or_default(),
    });
    names.collect()
}

/// The top-level names that are declared or imported as types. A value may have the same name.
fn type_names<'a>(program: &Program<'a>) -> BTreeSet<&'a str> {
    let names = program.body.iter().flat_map(|statement| match statement {
        Statement::ImportDeclaration(import) => {
            let types = import
                .specifiers
                .iter()
                .flatten()
                .filter(|it| import.import_kind.is_type() || is_marked_type(it));
            types.map(|it| it.local().name.as_str()).collect()
        }
        _ if !is_type_statement(statement) => Vec::new(),
        Statement::ExportDeclaration(export) => declared_names(&export.declaration),
        _ => statement.as_declaration().map(declared_names).unwrap_or_default(),
    });
    names.collect()
}

fn is_marked_type(specifier: &ImportDeclarationSpecifier) -> bool {
    matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type())
}

impl<'a> Stripper<'a> {
    /// This must come last, when it is known which names are used.
    pub(super) fn drop_type_links(&mut self, program: &Program<'a>) {
        let only_types = &type_names(program) - &value_names(program);
        for statement in program.body.iter().filter(|statement| !is_type_statement(statement)) {
            match statement {
                Statement::ImportDeclaration(import) => self.import(import),
                Statement::TSImportEqualsDeclaration(import) => self.import_equals(import, false),
                Statement::ExportDeclaration(export) => {
                    if let Declaration::TSImportEqualsDeclaration(import) = &export.declaration {
                        self.import_equals(import, true);
                    }
                }
                Statement::ExportNamedDeclaration(export) => {
                    self.export(&export.specifiers, export.span, |name| only_types.contains(name));
                }
                Statement::ExportFromDeclaration(export) => {
                    self.export(&export.specifiers, export.span, |_| false)
                }
                Statement::ExportDefaultDeclaration(export) => {
                    if let ExportDefaultDeclarationKind::Identifier(name) = &export.declaration
                        && only_types.contains(name.name.as_str())
                    {
                        self.edits.replace(export.span, ";");
                    }
                }
                _ => {}
            }
        }
    }

    fn import(&mut self, import: &ImportDeclaration<'a>) {
        let Some(specifiers) = &import.specifiers else { return };
        let is_value = |it: &&ImportDeclarationSpecifier| {
            !is_marked_type(it) && self.used.contains(it.local().name.as_str())
        };
        let from = self.edits.text(import.source.span);
        let statements = specifiers.iter().filter(is_value).map(|specifier| {
            let clause = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    format!("{{{} as {}}}", self.edits.text(it.imported.span()), it.local.name)
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(it) => it.local.name.to_string(),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(it) => format!("* as {}", it.local.name),
            };
            format!("import {clause} from {from};")
        });
        let statements = format!(";{}", statements.collect::<String>());
        self.edits.replace(import.span, statements);
    }

    /// `import a = require("a")`, or `import A = B.C`.
    fn import_equals(&mut self, import: &TSImportEqualsDeclaration<'a>, is_exported: bool) {
        if is_exported || self.used.contains(import.id.name.as_str()) {
            self.edits.replace(Span::new(import.span.start, import.id.span.start), "const ");
        } else {
            self.edits.replace(import.span, ";");
        }
    }

    fn export(
        &mut self,
        specifiers: &[ExportSpecifier<'a>],
        statement: Span,
        is_type: impl Fn(&str) -> bool,
    ) {
        let is_type = |it: &ExportSpecifier| it.export_kind.is_type() || is_type(&it.local.name());
        if specifiers.iter().all(is_type) {
            return self.edits.replace(statement, ";");
        }
        for (at, specifier) in specifiers.iter().enumerate().filter(|(_, it)| is_type(it)) {
            // Its comma goes with it.
            let end = specifiers
                .get(at + 1)
                .map_or_else(|| self.find("}", specifier.span.end), |next| next.span)
                .start;
            self.edits.remove(Span::new(specifier.span.start, end));
        }
    }
}
