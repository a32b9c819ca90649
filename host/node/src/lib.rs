//! The native half of the npm package `transom`.
//!
//! It is a thin binding over `transom-tools`, and uses the command's crate only to ship the command.
//! No call blocks JavaScript's thread: each gives a promise (`promise`), and its work is done on
//! another thread, which reaches the embedder's hooks and functions through a `bridge`. Options arrive
//! as JSON, and have already been checked by the TypeScript in `js`, where `native.ts` declares all
//! that is exported here.

#![allow(unreachable_pub, missing_docs, reason = "napi exports public items, and no crate links to this one")]
#![cfg_attr(test, allow(dead_code, reason = "in a test build, napi registers none of the exports"))]

mod answer;
mod bridge;
mod camel_case;
mod options;
mod promise;
mod provider;
mod run;
mod tenant;

use std::ffi::OsString;

use napi::Either;
use napi_derive::napi;
use serde_json::json;
use transom::Compiler;
use transom_tools::tools::Tools;

use crate::promise::Failed;

/// The compiler is Node itself, started on one of the package's files.
fn compiler(command_line: Vec<String>) -> Compiler {
    let mut words = command_line.into_iter().map(OsString::from);
    Compiler::new(words.next().unwrap_or_default(), words)
        // The embedder's options may preload code that prints, or open a debugger's port.
        .env("NODE_OPTIONS", "")
        // Under Electron, the executable would otherwise start the application again.
        .env("ELECTRON_RUN_AS_NODE", "1")
}

/// Runs the `transom` command, and gives its exit status.
#[napi]
pub fn command(args: Vec<String>, compiler_command: Vec<String>) -> u8 {
    transom_cli::main(args.into_iter().map(OsString::from), Some(compiler(compiler_command)))
}

/// In a compiler's process, does the work and exits.
#[napi]
pub fn serve_as_compiler() {
    transom::serve_as_compiler();
}

#[napi]
pub fn tool_schemas(names: Option<Vec<String>>, is_strict: bool, has_repl: bool) -> Either<String, Failed> {
    let all = Tools::default().with_repl_if(has_repl).strict(is_strict);
    match names.iter().try_fold(all, |tools, names| tools.only(names)) {
        Ok(tools) => Either::A(json!(tools.definitions()).to_string()),
        Err(error) => Either::B(Failed::of(&error.into())),
    }
}

#[napi]
pub fn stubs(language: String) -> Option<&'static str> {
    transom_tools::stubs(language.parse().ok()?)
}
