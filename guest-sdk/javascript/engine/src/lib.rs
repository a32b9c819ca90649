//! The engine of transom's JavaScript and TypeScript interpreters: QuickJS, and the native functions
//! that scripts need of it.
//!
//! The engine knows nothing of Node. That part, the *runtime*, is written in TypeScript, in `../src`.
//! At build time `initialize` evaluates the runtime, and a snapshot of the memory becomes the component.
//! So a run starts with everything loaded, and `evaluate` only has to call the runtime's `run`.
//!
//! Each module here adds its functions to one object, which the runtime's `engine.ts` declares.

mod bytes;
mod embedder;
mod files;
mod heap;
mod jobs;
mod json;
mod runtime;
mod search;
mod syntax;
mod system;
mod url;

use std::io;

use rquickjs::{Context, Object, Runtime};

#[allow(clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "embedded-interpreter" });

    use super::Engine;
    export!(Engine);
}

/// Evaluates the runtime, which it reads from standard input. Wizer calls this before its snapshot.
#[unsafe(export_name = "wizer.initialize")]
extern "C" fn initialize() {
    let source = io::read_to_string(io::stdin()).expect("the runtime's source is on standard input");
    let quickjs = Runtime::new().expect("there is memory for QuickJS");
    let context = Context::full(&quickjs).expect("there is memory for a context");
    jobs::configure(&quickjs);
    runtime::load(context, source, |engine: &Object| {
        let modules = [
            bytes::add,
            embedder::add,
            files::add,
            jobs::add,
            search::add,
            syntax::add,
            system::add,
            url::add,
        ];
        modules.iter().try_for_each(|add| add(engine))
    });
}

/// One engine has both exports. An interpreter is given its script, and a command's is in the snapshot.
struct Engine;

impl bindings::Guest for Engine {
    fn evaluate(source: String, arguments: Vec<String>) -> u8 {
        runtime::run(Some(source), arguments)
    }
}

impl wasip2::exports::cli::run::Guest for Engine {
    fn run() -> Result<(), ()> {
        match runtime::run(None, wasip2::cli::environment::get_arguments()) {
            0 => {}
            status => wasip2::cli::exit::exit_with_code(status),
        }
        Ok(())
    }
}

wasip2::cli::command::export!(Engine);
