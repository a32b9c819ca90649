//! The clock that interrupts guests.
//!
//! Compiled code checks the engine's epoch in each loop and call. A thread advances the epoch every
//! millisecond while any guest runs, and parks when none does, so an idle host takes no processor time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::Thread;
use std::time::Duration;

use transom_fs::{Error, MemoryBudget};
use wasmtime::Engine;

use crate::threads::start_thread;

const TICK: Duration = Duration::from_millis(1);
/// It ticks on for a while after the last run, so that the next seldom has to wake it.
const LINGER_TICKS: usize = 100;

/// After guests have run this long, the next idle moment gives freed memory back.
const TICKS_PER_TRIM: usize = 100;

/// Advances the engines' epochs while any guest runs, and sleeps otherwise.
pub(super) struct Ticker {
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
    pub(super) fn start(engines: [Engine; 2]) -> Result<Self, Error> {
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
                        MemoryBudget::release_freed_memory();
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
        Ok(Self { state, thread: start_thread("transom-epoch", tick)? })
    }

    pub(super) fn keep_going(&self) -> Ticking<'_> {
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
