//! Turns a script or a module into a function that QuickJS can compile.
//!
//! oxc parses the text, and each pass edits it in place, so every line keeps its number and a trace
//! needs no source map. `types` makes JavaScript of TypeScript. `function` then wraps the JavaScript
//! in a function, and replaces `import` and `export` with calls of the runtime's linker.

mod edits;
mod function;
mod modules;
mod types;
mod variables;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use rquickjs::context::EvalOptions;
use rquickjs::{Ctx, Error, Function, Object, Result};

use crate::runtime::{define, throw};
use function::Role;

/// A syntax error, or syntax that cannot run here.
struct Fault {
    message: String,
    /// In bytes from the start of the source.
    offset: u32,
}

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "stripTypes", strip_types)?;
    define(engine, "wrap", wrap)?;
    define(engine, "evaluate", evaluate)
}

fn parse<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    source_type: SourceType,
) -> std::result::Result<Program<'a>, Fault> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, source, source_type).with_options(options).parse();
    let Some(error) = parsed.diagnostics.errors().next() else { return Ok(parsed.program) };
    let offset = error.labels.first().map_or(0, |label| label.offset());
    Err(Fault { message: error.message.to_string(), offset })
}

fn throw_fault(ctx: &Ctx, fault: Fault, source: &str, name: &str) -> Error {
    let before = &source[..source.floor_char_boundary(fault.offset as usize)];
    let column = before.chars().rev().take_while(|&letter| letter != '\n').count() + 1;
    throw(ctx, "syntaxError", (fault.message, name, before.matches('\n').count() + 1, column))
}

/// `name` is for errors.
fn strip_types(ctx: Ctx, source: String, name: String) -> Result<String> {
    let allocator = Allocator::new();
    let program = parse(&allocator, &source, SourceType::ts().with_module(true));
    program
        .and_then(|program| types::strip(&program))
        .map_err(|fault| throw_fault(&ctx, fault, &source, &name))
}

/// Gives the `code` of the function, and the `insertions` that moved columns.
///
/// `kept` names the variables that a repl holds from earlier scripts.
fn wrap<'js>(
    ctx: Ctx<'js>,
    source: String,
    name: String,
    role: String,
    kept: Vec<String>,
) -> Result<Object<'js>> {
    let (role, source_type) = match role.as_str() {
        "script" => (Role::Script { kept: &kept }, SourceType::mjs()),
        "program" => (Role::Program, SourceType::mjs()),
        // Old CommonJS may use `await` as a name.
        _ => (Role::Module, SourceType::unambiguous()),
    };
    let edited = {
        let allocator = Allocator::new();
        let program = parse(&allocator, &source, source_type);
        function::wrap(&program.map_err(|fault| throw_fault(&ctx, fault, &source, &name))?, role)
    };
    let wrapped = Object::new(ctx)?;
    wrapped.set("code", edited.text)?;
    wrapped.set("insertions", edited.insertions.into_iter().map(Vec::from).collect::<Vec<_>>())?;
    Ok(wrapped)
}

/// Compiles what `wrap` made. Traces will show it by `name`.
fn evaluate(ctx: Ctx, code: String, name: String) -> Result<Function> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(name));
    ctx.eval_with_options(code, options)
}
