//! The `embedder` import, for the runtime. JSON is written here, and parsed there.

use rquickjs::{Ctx, Object, Result, Value};

use crate::bindings::transom::fs::embedder::{self, CallError, RunValue};
use crate::json::{self, Failure};
use crate::runtime::{define, throw};

/// The host ends a run that passes it much more in one call.
const CALL_BYTES: usize = 15 << 20;

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "runContext", run_context)?;
    define(engine, "callFunction", call_function)?;
    define(engine, "setValue", set_value)
}

fn run_context(ctx: Ctx) -> Result<Object> {
    let (context, object) = (embedder::context(), Object::new(ctx)?);
    let inputs: Vec<_> = context.inputs.into_iter().map(|(name, json)| vec![name, json]).collect();
    object.set("inputs", inputs)?;
    object.set("functions", context.functions)?;
    object.set("valueLimit", context.value_limit)?;
    Ok(object)
}

/// `arguments` is an array, and the result is JSON.
fn call_function<'js>(ctx: Ctx<'js>, name: String, arguments: Value<'js>) -> Result<String> {
    let over_limit = |message| throw(&ctx, "failure", ("limit-exceeded", message));
    let raise = |class: &str, message| throw(&ctx, "raised", (vec![class], message));
    let arguments = json::write(arguments, CALL_BYTES).map_err(|failure| match failure {
        Failure::Formless(what) => {
            raise("TypeError", format!("{name}() takes only JSON values: {what} has no JSON form"))
        }
        Failure::TooLarge => over_limit(format!("the arguments of {name}() are over {CALL_BYTES} bytes")),
        Failure::Thrown(error) => error,
    })?;
    embedder::call(&name, &arguments, "").map_err(|error| match error {
        CallError::Raised(raised) => throw(&ctx, "raised", (raised.classes, raised.message)),
        CallError::NotFound(message) => raise("ReferenceError", message),
        CallError::InvalidArguments(message) => raise("TypeError", message),
        CallError::LimitExceeded(message) => over_limit(message),
    })
}

/// A value with no JSON form is left out. What its getters throw is passed on.
fn set_value(value: Value, limit: u32) -> Result<()> {
    match json::write(value, limit as usize) {
        Ok(json) => embedder::set_value(&RunValue::Json(json)),
        Err(Failure::TooLarge) => embedder::set_value(&RunValue::TooLarge),
        Err(Failure::Formless(_)) => {}
        Err(Failure::Thrown(error)) => return Err(error),
    }
    Ok(())
}
