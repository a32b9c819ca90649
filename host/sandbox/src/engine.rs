//! The engine's configuration, and the clock that interrupts guests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::Thread;
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use crate::limits::{CORE_INSTANCES, HOST_STACK, MEMORIES, TABLE_ELEMENTS, TABLES, WASM_STACK};

fn is_capped(resource: Resource) -> bool {
    getrlimit(resource).current.is_some()
}

/// All that bears on compiled code, so the compiler's process must use the same.
pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_memory64(false)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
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
        .total_memories(each(MEMORIES))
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

const TICK: Duration = Duration::from_millis(1);
/// It ticks on for a while after the last run, so that the next seldom has to wake it.
const LINGER_TICKS: usize = 100;

/// After guests have run this long, the next idle moment gives freed memory back.
const TICKS_PER_TRIM: usize = 100;

/// glibc keeps what a burst of large requests and outputs took, in each thread's arena.
fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's signature, and the function takes any value on any thread.
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

/// Advances the engines' epochs while any guest runs, and sleeps otherwise.
pub(crate) struct Ticker {
    state: Arc<TickerState>,
    thread: Thread,
}

#[derive(Default)]
struct TickerState {
    running: AtomicUsize,
    was_used: AtomicBool,
    is_over: AtomicBool,
}

/// Keeps the [`Ticker`] going.
pub(crate) struct Ticking<'a>(&'a TickerState);

impl Ticker {
    pub(crate) fn start(engines: [Engine; 2]) -> std::io::Result<Self> {
        let state = Arc::<TickerState>::default();
        let shared = state.clone();
        let tick = move || {
            let (mut idle_ticks, mut ticks) = (LINGER_TICKS, 0);
            while !shared.is_over.load(SeqCst) {
                if shared.was_used.swap(false, SeqCst) || shared.running.load(SeqCst) > 0 {
                    idle_ticks = 0;
                }
                if idle_ticks >= LINGER_TICKS {
                    if ticks >= TICKS_PER_TRIM {
                        ticks = 0;
                        trim_heap();
                    }
                    std::thread::park();
                } else {
                    std::thread::sleep(TICK);
                    engines.iter().for_each(Engine::increment_epoch);
                    ticks += usize::from(idle_ticks == 0);
                    idle_ticks += 1;
                }
            }
        };
        let thread = std::thread::Builder::new().name("transom-epoch".into()).spawn(tick)?;
        Ok(Self { state, thread: thread.thread().clone() })
    }

    pub(crate) fn keep_going(&self) -> Ticking<'_> {
        self.state.running.fetch_add(1, SeqCst);
        self.state.was_used.store(true, SeqCst);
        self.thread.unpark();
        Ticking(&self.state)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.state.is_over.store(true, SeqCst);
        self.thread.unpark();
    }
}
