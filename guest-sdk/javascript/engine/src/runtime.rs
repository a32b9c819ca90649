//! The link to the runtime, which is the part of an interpreter that is written in TypeScript.
//!
//! The runtime finds the engine's functions in a global, which it deletes. It hands back its own
//! exports by calling `register`. Both it and QuickJS's one context live as long as the instance.

use std::cell::OnceCell;

use rquickjs::context::EvalOptions;
use rquickjs::function::{IntoArgs, IntoJsFunc};
use rquickjs::{CatchResultExt, Context, Ctx, Error, FromJs, Function, Object, Persistent, Result};

use crate::heap;

thread_local! {
    static CONTEXT: OnceCell<Context> = const { OnceCell::new() };
    static EXPORTS: OnceCell<Persistent<Object<'static>>> = const { OnceCell::new() };
}

/// Evaluates the runtime's `source`, once `add_functions` has filled the object that it will call.
pub(crate) fn load(context: Context, source: String, add_functions: impl Fn(&Object) -> Result<()>) {
    context.with(|ctx| {
        let loaded = Object::new(ctx.clone()).and_then(|engine| {
            add_functions(&engine)?;
            define(&engine, "register", register)?;
            ctx.globals().set("__engine", engine)?;
            ctx.eval_with_options::<(), _>(source, EvalOptions::default())
        });
        loaded.catch(&ctx).unwrap_or_else(|error| panic!("the runtime failed to load: {error}"));
        heap::prepare_for_snapshot(&ctx);
    });
    CONTEXT.with(|cell| _ = cell.set(context));
}

fn register<'js>(ctx: Ctx<'js>, exports: Object<'js>) {
    EXPORTS.with(|cell| _ = cell.set(Persistent::save(&ctx, exports)));
}

/// Adds a native function to the engine's object.
pub(crate) fn define<'js, P>(
    engine: &Object<'js>,
    name: &str,
    function: impl IntoJsFunc<'js, P> + 'js,
) -> Result<()> {
    engine.set(name, Function::new(engine.ctx().clone(), function)?.with_name(name)?)
}

/// One of the values that the runtime registered.
pub(crate) fn export<'js, T: FromJs<'js>>(ctx: &Ctx<'js>, name: &str) -> Result<T> {
    let exports = EXPORTS.with(|cell| cell.get().cloned()).expect("the runtime has registered its exports");
    exports.restore(ctx)?.get(name)
}

/// Throws the error that the runtime's function `maker` makes of `arguments`.
pub(crate) fn throw<'js>(ctx: &Ctx<'js>, maker: &str, arguments: impl IntoArgs<'js>) -> Error {
    match export(ctx, maker).and_then(|maker: Function| maker.call(arguments)) {
        Ok(error) => ctx.throw(error),
        Err(error) => error,
    }
}

/// Runs `source`, or with none the program in the snapshot, and gives its exit status.
pub(crate) fn run(source: Option<String>, arguments: Vec<String>) -> u8 {
    let context = CONTEXT.with(|cell| cell.get().cloned()).expect("this is a snapshot of a loaded runtime");
    context.with(|ctx| {
        let status = export(&ctx, "run").and_then(|run: Function| run.call((source, arguments)));
        // The runtime catches whatever a script throws, unless the script has broken the built-ins.
        status.catch(&ctx).unwrap_or_else(|error| panic!("the runtime failed: {error}"))
    })
}
