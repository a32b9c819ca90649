//! Makes JavaScript of TypeScript, by replacing each type with spaces.
//!
//! oxc's own transformer prints a new text, which would need a source map, and takes minutes to build.
//! Little of TypeScript has any effect at run time, so removing the rest is enough. `classes` and
//! `enums` write the code that parameter properties and enums stand for, and `imports` drops what is
//! imported or exported only as a type. Decorators, and namespaces that hold code, are refused.

mod classes;
mod enums;
mod imports;

use std::collections::BTreeSet;

use oxc_allocator::ArenaVec;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use super::Fault;
use super::edits::Edits;

pub(super) fn strip(program: &Program) -> Result<String, Fault> {
    let edits = Edits::new(program.source_text);
    let mut stripper = Stripper { edits, used: BTreeSet::new(), enums: Vec::new(), fault: None };
    stripper.visit_statements(&program.body);
    stripper.drop_type_links(program);
    stripper.fault.map_or_else(|| Ok(stripper.edits.apply(String::new()).text), Err)
}

struct Stripper<'a> {
    edits: Edits<'a>,
    /// The names that are used as values, in any scope.
    used: BTreeSet<&'a str>,
    /// The enums declared so far in the present block.
    enums: Vec<&'a str>,
    fault: Option<Fault>,
}

/// Whether nothing of the declaration is left at run time.
fn is_type_declaration(declaration: &Declaration) -> bool {
    match declaration {
        _ if declaration.is_type() || declaration.declare() => true,
        Declaration::FunctionDeclaration(function) => function.body.is_none(),
        Declaration::TSImportEqualsDeclaration(import) => import.import_kind.is_type(),
        Declaration::TSNamespaceDeclaration(namespace) => holds_only_types(namespace),
        _ => false,
    }
}

fn holds_only_types(namespace: &TSNamespaceDeclaration) -> bool {
    match &namespace.body {
        TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => holds_only_types(inner),
        TSNamespaceDeclarationBody::TSModuleBlock(block) => block.body.iter().all(is_type_statement),
    }
}

fn is_type_statement(statement: &Statement) -> bool {
    match statement {
        Statement::ImportDeclaration(import) => import.import_kind.is_type(),
        Statement::ExportDeclaration(export) => is_type_declaration(&export.declaration),
        Statement::ExportNamedDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportFromDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportAllDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => true,
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.body.is_none(),
            _ => false,
        },
        Statement::TSNamespaceExportDeclaration(_) | Statement::EmptyStatement(_) => true,
        _ => statement.as_declaration().is_some_and(is_type_declaration),
    }
}

impl Stripper<'_> {
    fn refuse(&mut self, span: Span, message: &str) {
        self.fault.get_or_insert_with(|| Fault { message: message.to_owned(), offset: span.start });
    }

    /// The first `mark` at or after `from` that is not in a comment. The tree says that there is one,
    /// but not where, and only punctuation and keywords can come before it.
    fn find(&self, mark: &str, from: u32) -> Span {
        let mut rest = &self.edits.source[from as usize..];
        while !rest.starts_with(mark) && !rest.is_empty() {
            let past = |end: &str| rest[2..].split_once(end).map_or("", |(_, after)| after);
            rest = match rest.as_bytes() {
                [b'/', b'/', ..] => past("\n"),
                [b'/', b'*', ..] => past("*/"),
                _ => &rest[rest.ceil_char_boundary(1)..],
            };
        }
        Span::sized((self.edits.source.len() - rest.len()) as u32, mark.len().min(rest.len()) as u32)
    }

    fn remove_mark(&mut self, mark: &str, from: u32) {
        self.edits.remove(self.find(mark, from));
    }
}

impl<'a> Stripper<'a> {
    /// Keeps `expression`, and removes what follows it up to `end`.
    fn remove_suffix(&mut self, expression: &Expression<'a>, end: u32) {
        self.visit_expression(expression);
        self.edits.remove(Span::new(expression.span().end, end));
    }
}

impl<'a> Visit<'a> for Stripper<'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.used.insert(it.name.as_str());
    }

    fn visit_statements(&mut self, it: &ArenaVec<'a, Statement<'a>>) {
        let outer = std::mem::take(&mut self.enums);
        walk::walk_statements(self, it);
        self.enums = outer;
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        match it {
            // The `;` keeps the statements on either side apart.
            _ if is_type_statement(it) => self.edits.replace(it.span(), ";"),
            Statement::TSEnumDeclaration(declaration) => self.enumeration(declaration, it.span()),
            Statement::ExportDeclaration(export)
                if let Declaration::TSEnumDeclaration(declaration) = &export.declaration =>
            {
                self.enumeration(declaration, it.span());
            }
            _ => {
                walk::walk_statement(self, it);
                self.edits.terminate(it.span());
            }
        }
    }

    fn visit_ts_type_annotation(&mut self, it: &TSTypeAnnotation<'a>) {
        self.edits.remove(it.span);
    }

    fn visit_ts_type_parameter_declaration(&mut self, it: &TSTypeParameterDeclaration<'a>) {
        self.edits.remove(it.span);
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        self.edits.remove(it.span);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.remove_suffix(&it.expression, it.span.end);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.remove_suffix(&it.expression, it.span.end);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.remove_suffix(&it.expression, it.span.end);
    }

    /// The parentheses keep `() => <T>{}` from becoming an empty body.
    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        self.edits.replace(Span::new(it.span.start, it.expression.span().start), "(");
        self.visit_expression(&it.expression);
        self.edits.insert(it.span.end, ")");
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.definite {
            self.remove_mark("!", it.id.span().end);
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if let Some(this) = &it.this_param {
            let rest = it.params.rest.as_ref().map(|rest| rest.span);
            let next = it.params.items.first().map(|first| first.span).or(rest);
            self.edits
                .remove(Span::new(this.span.start, next.map_or(it.params.span.end - 1, |next| next.start)));
        }
        walk::walk_function(self, it, flags);
    }

    fn visit_ts_this_parameter(&mut self, _: &TSThisParameter<'a>) {}

    /// No line may end after `async` or `return`, nor before `=>`. So the parentheses move outward,
    /// past any type that spans lines.
    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        if let Some(types) = &it.type_parameters {
            self.edits.replace(Span::new(types.span.start, it.params.span.start + 1), "(");
        }
        self.visit_formal_parameters(&it.params);
        if let Some(result) = &it.return_type {
            let closing = Span::new(it.params.span.end - 1, result.span.end);
            if self.edits.text(closing).contains('\n') {
                self.edits.remove(closing);
                self.edits.insert(closing.end, ")");
            } else {
                self.edits.remove(result.span);
            }
        }
        self.visit_arrow_function_body(&it.body);
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        if it.has_modifier() {
            self.edits.remove(Span::new(it.span.start, it.pattern.span().start));
        }
        if it.optional {
            self.remove_mark("?", it.pattern.span().end);
        }
        walk::walk_formal_parameter(self, it);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.class_heading(it);
        walk::walk_class(self, it);
    }

    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}

    fn visit_class_element(&mut self, it: &ClassElement<'a>) {
        self.class_element(it);
    }

    fn visit_export_specifier(&mut self, it: &ExportSpecifier<'a>) {
        if it.export_kind.is_value() {
            walk::walk_export_specifier(self, it);
        }
    }

    fn visit_ts_export_assignment(&mut self, it: &TSExportAssignment<'a>) {
        self.edits.replace(Span::new(it.span.start, it.expression.span().start), "module.exports =");
        self.visit_expression(&it.expression);
    }

    fn visit_ts_namespace_declaration(&mut self, it: &TSNamespaceDeclaration<'a>) {
        self.refuse(
            it.span,
            "a namespace is not supported; use an object, or `declare` one that holds only types",
        );
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.refuse(it.span, "a decorator is not supported; call it as a function");
    }
}
