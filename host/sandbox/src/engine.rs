//! The engine's configuration, and how it adapts to the limits that the process was started under.
//!
//! By default wasmtime reserves gigabytes of address space for each memory, which makes bounds
//! checks free, and a pool reserves that for every instance in advance. Under `ulimit -v` neither
//! fits, so guests get checked code and small reservations instead.

use std::io;

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use crate::limits::{CORE_INSTANCES, HOST_STACK, MEMORIES, TABLE_ELEMENTS, TABLES, WASM_STACK};

pub(crate) fn is_capped(resource: Resource) -> bool {
    getrlimit(resource).current.is_some()
}

/// What to tell the operator when the system refuses memory, if a limit on the process explains it.
pub(crate) fn memory_cap_advice() -> Option<String> {
    let caps = [(Resource::As, "address space", 'v'), (Resource::Data, "data", 'd')];
    caps.into_iter().find_map(|(resource, what, flag)| {
        let kib = getrlimit(resource).current? / 1024;
        Some(format!("this process is limited to {kib} KiB of {what}; raise `ulimit -{flag}`"))
    })
}

/// Says so if `error` is the system's refusal of memory, which is no fault of a guest's.
pub(crate) fn memory_refusal(error: &wasmtime::Error) -> Option<String> {
    let is_refusal = error.chain().any(|cause| {
        cause.downcast_ref() == Some(&Errno::NOMEM)
            || cause.downcast_ref().is_some_and(|io: &io::Error| io.kind() == io::ErrorKind::OutOfMemory)
            || cause.is::<wasmtime::OutOfMemory>()
    });
    let advice = || memory_cap_advice().map(|advice| format!(": {advice}")).unwrap_or_default();
    is_refusal.then(|| format!("the system has no memory for the guest{}", advice()))
}

/// All that bears on compiled code, so the compiler's process must use the same.
pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        // WASI has no interface for a 64-bit guest.
        .wasm_memory64(false)
        // Atomic instructions run, but on ordinary memories only: see `compile::atomics`.
        .shared_memory(false)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
        // Signal handlers survive a fork, and Mach ports do not.
        .macos_use_mach_ports(false)
        .max_wasm_stack(WASM_STACK)
        .async_stack_size(WASM_STACK + HOST_STACK)
        // An interpreter's snapshot is sparse, and must be mapped rather than copied.
        .memory_guaranteed_dense_image_size(256 << 20);
    if is_capped(Resource::As) {
        config.memory_reservation(0).memory_reservation_for_growth(64 << 20).memory_guard_size(64 << 10);
    }
    config
}

/// What each used slot of a pool keeps resident, since resetting a few dirty pages by hand is cheaper
/// than faulting them in again. An interpreter dirties far more than other guests do.
pub(crate) const GUEST_RESIDENT: usize = 128 << 10;
pub(crate) const INTERPRETER_RESIDENT: usize = 4 << 20;

/// An engine with a pool of `instances`, which starts guests several times as fast. The pool's
/// reservations count against a cap on the process, so under one there is none.
pub(crate) fn engine(instances: Option<usize>, resident: usize) -> wasmtime::Result<Engine> {
    let pooled =
        instances.filter(|_| !is_capped(Resource::As) && !is_capped(Resource::Data)).and_then(|instances| {
            let engine = Engine::new(
                config().allocation_strategy(pool(instances, resident)).async_stack_zeroing(true),
            );
            engine.inspect_err(|error| tracing::debug!("instances will not be pooled: {error:#}")).ok()
        });
    pooled.map_or_else(|| Engine::new(&config()), Ok)
}

/// Every instance can take its full share at once, so no guest can starve another of slots.
fn pool(instances: usize, resident: usize) -> PoolingAllocationConfig {
    let each = |share: usize| u32::try_from(instances.saturating_mul(share)).unwrap_or(u32::MAX);
    let has_scan = PoolingAllocationConfig::is_pagemap_scan_available();
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(each(1))
        .total_stacks(each(1))
        .total_core_instances(each(CORE_INSTANCES))
        // A heap of garbage-collected objects and exceptions takes a memory's slot too.
        .total_memories(each(MEMORIES + 1))
        .total_gc_heaps(each(1))
        .total_tables(each(TABLES))
        .max_core_instances_per_component(CORE_INSTANCES as u32)
        .max_memories_per_component(MEMORIES as u32)
        .max_memories_per_module(MEMORIES as u32)
        .max_tables_per_component(TABLES as u32)
        .max_tables_per_module(TABLES as u32)
        .table_elements(TABLE_ELEMENTS)
        .max_core_instance_size(16 << 20)
        .max_component_instance_size(32 << 20)
        .max_unused_warm_slots(8)
        .pagemap_scan(Enabled::Auto)
        .linear_memory_keep_resident(if has_scan { resident } else { 64 << 10 })
        .table_keep_resident(64 << 10)
        .async_stack_keep_resident(32 << 10);
    pool
}
