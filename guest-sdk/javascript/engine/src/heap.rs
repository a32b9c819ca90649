//! Tunes QuickJS's heap, for a quick start and for large answers. Nothing here changes a result.

use std::cell::Cell;

use rquickjs::{Ctx, qjs};

/// QuickJS keeps a pool for each size of block up to this one, in steps of eight bytes.
const LARGEST_POOLED: usize = 512;
/// The heap's size, snapshot included, at which cycles are first looked for.
const FIRST_COLLECTION: usize = 6 << 20;
const WASM_PAGE: usize = 64 << 10;

thread_local! {
    /// The threshold that the collector last chose, and the one that `make_room` put in its place.
    static THRESHOLDS: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Uses up the small gaps that loading the runtime has left all over the heap.
///
/// A run must copy each page of the snapshot that it writes to. With the gaps gone, what it allocates
/// lies together on a few new pages. The cycle collector writes to every object, so a short run has none.
pub(crate) fn prepare_for_snapshot(ctx: &Ctx) {
    ctx.run_gc();
    let end = std::arch::wasm32::memory_size::<0>() * WASM_PAGE;
    for size in (8..=LARGEST_POOLED).rev().step_by(8) {
        // SAFETY: The context is alive. The blocks are never used or freed.
        while unsafe { qjs::js_malloc(ctx.as_raw().as_ptr(), size as _) }.addr() < end {}
    }
    // SAFETY: The context is alive, and so is its runtime.
    unsafe { qjs::JS_SetGCThreshold(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), FIRST_COLLECTION as _) };
}

/// Puts off the cycle collector by `bytes`, which are about to be taken by values that hold no cycle.
/// It would otherwise walk a growing answer several times, and find nothing.
///
/// The allowances of several answers do not add up, so garbage cannot pile up behind them.
pub(crate) fn make_room(ctx: &Ctx, bytes: usize) {
    // SAFETY: The context is alive, and so is its runtime.
    let (runtime, present) = unsafe {
        let runtime = qjs::JS_GetRuntime(ctx.as_raw().as_ptr());
        (runtime, qjs::JS_GetGCThreshold(runtime) as usize)
    };
    let (chosen, raised) = THRESHOLDS.get();
    let chosen = if present == raised { chosen } else { present };
    let raised = present.max(chosen.saturating_add(bytes));
    THRESHOLDS.set((chosen, raised));
    // SAFETY: The runtime is still alive.
    unsafe { qjs::JS_SetGCThreshold(runtime, raised as _) };
}
