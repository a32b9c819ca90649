//! Wraps JavaScript in a function, which the runtime calls with a *linker*.
//!
//! A function is the one place where `await`, `return`, sloppy code and `require` can all be used. It
//! cannot hold `import` or `export`, which `modules` replaces, and its variables would be lost to a
//! repl's next script, which `variables` prevents. Both add statements to a prologue on the first
//! line. This module walks the tree once, and tells each of the two what it finds.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use super::edits::{Edited, Edits};
use super::modules::{LINKER, Links};
use super::variables::{Position, Variables};

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// Its last expression is its value. A repl's earlier scripts left the variables in `kept`.
    Script { kept: &'a [String] },
    /// The bundle in a command, which has no value and no later scripts.
    Program,
    /// A file that was imported. It cannot `await`.
    Module,
}

pub(super) fn wrap<'a>(program: &Program<'a>, role: Role<'a>) -> Edited {
    let mut walk = Walk {
        edits: Edits::new(program.source_text),
        links: Links::new(program),
        variables: match role {
            Role::Script { kept } => Some(Variables::new(kept, program.has_use_strict_directive())),
            Role::Program | Role::Module => None,
        },
        assigned: Vec::new(),
        function_depth: 0,
    };
    if let Some(hashbang) = &program.hashbang {
        walk.edits.remove(hashbang.span);
    }
    let mut value_start = final_expression(program).filter(|_| matches!(role, Role::Script { .. }));
    for statement in &program.body {
        if let Some(start) = value_start.take_if(|start| *start <= statement.span().start) {
            walk.edits.insert(start, "return ");
        }
        walk.top_level(statement);
    }
    if let Some(start) = value_start {
        walk.edits.insert(start, "return ");
    }

    let Walk { mut edits, links, variables, assigned, .. } = walk;
    let mut prefix = match role {
        // The inner function lets the module declare these names itself.
        Role::Module => {
            format!("({LINKER}, module, exports, require, __filename, __dirname) => function () {{")
        }
        Role::Script { .. } | Role::Program => format!("({LINKER}) => async function () {{"),
    };
    if program.has_use_strict_directive() {
        prefix += "'use strict';";
    }
    prefix += &match variables {
        Some(variables) => variables.prologue(&links.locals(), &assigned, &mut edits),
        None => links.locals().iter().map(|local| format!("let {local};")).collect(),
    };
    let mut edited = edits.apply(prefix + &links.prologue());
    edited.text += "\n}";
    edited
}

/// Where the last statement starts, if it is an expression that is there for its value.
fn final_expression(program: &Program) -> Option<u32> {
    let is_code = |statement: &&Statement| {
        !matches!(statement, Statement::EmptyStatement(_) | Statement::ImportDeclaration(_))
    };
    let last = match program.body.iter().rfind(is_code) {
        Some(Statement::ExpressionStatement(last)) => last,
        Some(_) => return None,
        // A lone string parses as a directive.
        None => return program.directives.last().map(|directive| directive.span.start),
    };
    let is_for_effect = match last.expression.without_parentheses() {
        Expression::AssignmentExpression(_) | Expression::UpdateExpression(_) => true,
        Expression::CallExpression(call) => {
            let callee = call.callee.span().source_text(program.source_text);
            matches!(callee, "process.stdout.write" | "process.stderr.write")
        }
        _ => false,
    };
    (!is_for_effect).then_some(last.span.start)
}

struct Walk<'a> {
    edits: Edits<'a>,
    links: Links<'a>,
    /// Only a script has them.
    variables: Option<Variables<'a>>,
    /// The target of each assignment to a plain name, whichever scope the name belongs to.
    assigned: Vec<&'a str>,
    function_depth: usize,
}

/// The names that a declaration binds.
pub(super) fn declared_names<'a>(declaration: &Declaration<'a>) -> Vec<&'a str> {
    match declaration {
        Declaration::VariableDeclaration(variables) => variable_names(variables),
        _ => declaration.id().map(|id| id.name.as_str()).into_iter().collect(),
    }
}

pub(super) fn variable_names<'a>(variables: &VariableDeclaration<'a>) -> Vec<&'a str> {
    let ids = variables.declarations.iter().flat_map(|declarator| declarator.id.get_binding_identifiers());
    ids.map(|id| id.name.as_str()).collect()
}

impl<'a> Walk<'a> {
    fn top_level(&mut self, statement: &Statement<'a>) {
        self.visit_statement(statement);
        let declaration = match statement {
            Statement::ExportDeclaration(export) => Some(&export.declaration),
            _ => statement.as_declaration(),
        };
        if let (Some(variables), Some(declaration)) = (&mut self.variables, declaration) {
            variables.declare(declaration, &mut self.edits);
        }
        self.links.rewrite(statement, &mut self.edits);
        if let Some(declaration) = declaration {
            self.links.after_declaration(declaration, &mut self.edits);
        }
    }

    /// A `var` in a block or a loop is a top-level variable too, unless a function holds it.
    fn var(&mut self, declaration: &VariableDeclaration<'a>, position: Position) {
        if let Some(variables) = &mut self.variables
            && declaration.kind.is_var()
            && self.function_depth == 0
        {
            variables.declare_variables(declaration, position, &mut self.edits);
        }
    }

    fn in_function(&mut self, walk: impl FnOnce(&mut Self)) {
        self.function_depth += 1;
        walk(self);
        self.function_depth -= 1;
    }

    /// Visits an assignment's two sides, and has it tell the linker of any export that it changes.
    fn assignment(&mut self, span: Span, target: impl FnOnce(&mut Self), value: impl FnOnce(&mut Self)) {
        let earlier = self.assigned.len();
        target(self);
        let notice = self.links.change_notice(&self.assigned[earlier..]);
        if let Some((start, _)) = &notice {
            self.edits.insert(span.start, start);
        }
        value(self);
        if let Some((_, end)) = notice {
            self.edits.insert(span.end, end);
        }
    }
}

impl<'a> VisitJs<'a> for Walk<'a> {
    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.edits.replace(Span::sized(it.span.start, "import".len() as u32), format!("{LINKER}.import"));
        walk_js::walk_import_expression(self, it);
    }

    fn visit_import_meta(&mut self, it: &ImportMeta) {
        self.edits.replace(it.span, format!("{LINKER}.meta"));
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        self.assignment(
            it.span,
            |walk| walk.visit_assignment_target(&it.left),
            |walk| walk.visit_expression(&it.right),
        );
    }

    fn visit_update_expression(&mut self, it: &UpdateExpression<'a>) {
        self.assignment(it.span, |walk| walk.visit_simple_assignment_target(&it.argument), |_| {});
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(target) = it {
            self.assigned.push(target.name.as_str());
        }
        walk_js::walk_simple_assignment_target(self, it);
    }

    fn visit_assignment_target_property_identifier(&mut self, it: &AssignmentTargetPropertyIdentifier<'a>) {
        self.assigned.push(it.binding.name.as_str());
        walk_js::walk_assignment_target_property_identifier(self, it);
    }

    fn visit_declaration(&mut self, it: &Declaration<'a>) {
        walk_js::walk_declaration(self, it);
        if let Declaration::VariableDeclaration(declaration) = it {
            self.var(declaration, Position::Statement);
        }
    }

    fn visit_for_statement_init(&mut self, it: &ForStatementInit<'a>) {
        walk_js::walk_for_statement_init(self, it);
        if let ForStatementInit::VariableDeclaration(declaration) = it {
            self.var(declaration, Position::LoopStart);
        }
    }

    fn visit_for_statement_left(&mut self, it: &ForStatementLeft<'a>) {
        walk_js::walk_for_statement_left(self, it);
        if let ForStatementLeft::VariableDeclaration(declaration) = it {
            self.var(declaration, Position::LoopTarget);
        }
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.in_function(|walk| walk_js::walk_function(walk, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.in_function(|walk| walk_js::walk_arrow_function_expression(walk, it));
    }

    fn visit_static_block(&mut self, it: &StaticBlock<'a>) {
        self.in_function(|walk| walk_js::walk_static_block(walk, it));
    }
}
