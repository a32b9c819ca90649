//! QuickJS's queue of promise callbacks, its limit on recursion, and the ways in which a run ends early.
//!
//! All of a script's code runs inside `run_jobs`. That is therefore the one place where the error
//! that `process.exit` throws, which no script can catch, becomes an ordinary one again.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rquickjs::{Ctx, Object, Persistent, Result, Runtime, Value, qjs};

use crate::runtime::define;

/// How much of the stack scripts may use. The rest of what `build.rs` reserves is for native
/// functions, which check no limit.
const STACK_BYTES: usize = 2 << 20;

/// The promises that were rejected with nothing to catch them.
struct Rejections {
    /// By the promise's address, since one is removed as soon as it gains a handler.
    unhandled: BTreeMap<usize, Rejection>,
    seen: u64,
}

struct Rejection {
    order: u64,
    reason: Persistent<Value<'static>>,
    /// Held so that no other promise takes its address.
    _promise: Persistent<Value<'static>>,
}

thread_local! {
    static REJECTIONS: RefCell<Rejections> = const { RefCell::new(Rejections { unhandled: BTreeMap::new(), seen: 0 }) };
}

pub(crate) fn configure(quickjs: &Runtime) {
    quickjs.set_max_stack_size(STACK_BYTES);
    quickjs.set_host_promise_rejection_tracker(Some(Box::new(track_rejection)));
}

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "runJobs", run_jobs)?;
    define(engine, "dropJobs", drop_jobs)?;
    define(engine, "throwUnhandled", throw_unhandled)?;
    define(engine, "throwUncatchable", throw_uncatchable)
}

/// This calls no JavaScript, so a rejection is recorded even when the stack is full.
fn track_rejection<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    // SAFETY: A promise is an object, so the value holds a pointer, which is never followed here.
    let address = unsafe { qjs::JS_VALUE_GET_PTR(promise.as_raw()) }.addr();
    REJECTIONS.with_borrow_mut(|Rejections { unhandled, seen }| {
        if is_handled {
            unhandled.remove(&address);
        } else {
            *seen += 1;
            let (reason, _promise) = (Persistent::save(&ctx, reason), Persistent::save(&ctx, promise));
            unhandled.insert(address, Rejection { order: *seen, reason, _promise });
        }
    });
}

fn take_unhandled() -> impl Iterator<Item = Rejection> {
    REJECTIONS.with_borrow_mut(|rejections| std::mem::take(&mut rejections.unhandled)).into_values()
}

/// Throws the reason of the first rejection that is still unhandled, if there is one.
fn throw_unhandled(ctx: Ctx) -> Result<()> {
    match take_unhandled().min_by_key(|rejection| rejection.order) {
        Some(first) => Err(ctx.throw(first.reason.restore(&ctx)?)),
        None => Ok(()),
    }
}

/// Runs jobs until none is left, or one throws.
fn run_jobs(ctx: Ctx) -> Result<()> {
    let Err(failed) = ctx.drain_jobs() else { return Ok(()) };
    let error = failed.into_value(&ctx)?;
    // SAFETY: The context and the value are alive, and the call accepts a value of any type.
    unsafe { qjs::JS_ClearUncatchableError(ctx.as_raw().as_ptr(), error.as_raw()) };
    Err(ctx.throw(error))
}

/// Empties the queue without running any of the script's code, and forgets unhandled rejections.
///
/// QuickJS cannot remove a job. But with no stack to run on, each fails before its first instruction.
fn drop_jobs(ctx: Ctx) {
    // SAFETY: The context is alive, and so is its runtime. `Runtime`'s own method would wait for the
    // lock that our caller holds.
    let limit_stack = |bytes: usize| unsafe {
        qjs::JS_SetMaxStackSize(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), bytes as _);
    };
    limit_stack(1);
    while ctx.drain_jobs().is_err() {}
    limit_stack(STACK_BYTES);
    take_unhandled().for_each(drop);
}

/// Throws `error` past every `catch` and `finally` of the script.
fn throw_uncatchable<'js>(ctx: Ctx<'js>, error: Value<'js>) -> Result<()> {
    // SAFETY: The context and the value are alive, and the call accepts a value of any type.
    unsafe { qjs::JS_SetUncatchableError(ctx.as_raw().as_ptr(), error.as_raw()) };
    Err(ctx.throw(error))
}
