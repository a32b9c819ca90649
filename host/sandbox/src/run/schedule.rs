//! Admits runs, shares the processor among them, and ends each at its deadline.
//!
//! A run's clock starts when it is asked for. It waits in a bounded queue for one of the sandbox's
//! slots, and becomes a [`Session`], which lends a store its view and streams for one call and then
//! writes the report. A guest yields at each tick. One that has proved busy must then wait for a
//! turn, of which there is one for each core, so that short runs pass long ones.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use transom_fs::{Cancel, Error, MemoryBudget, View};
use wasmtime::{Engine, Store};
use wasmtime_wasi::I32Exit;

use super::memory::Shortage;
use super::stdio::{Observer, Stdin, Streams};
use super::ticker::{Ticker, Ticking};
use super::trap::describe;
use super::{GuestCharge, Outcome, Report, Run, State};
use crate::embedder::{DroppedValue, Exchange};
use crate::stop::{StopOnDrop, unless_cancelled};
use crate::threads::owns_thread;
use crate::{Limits, SandboxError};

/// A guest that has computed this long takes turns with the others that have.
const TIME_BEFORE_TURNS: Duration = Duration::from_millis(2);
/// A turn lasts for this much computing, so that each short step between two waits does not cost one.
const TURN: Duration = Duration::from_micros(300);

pub(crate) struct Scheduler {
    pub(crate) limits: Limits,
    pub(crate) budget: MemoryBudget,
    slots: Arc<Semaphore>,
    waiting: AtomicUsize,
    /// One for each core, so that busy guests cannot fill the runtime's queue.
    turns: Semaphore,
    /// One for each core. A run that has a thread of its own holds one until it first yields, so that a
    /// burst of them cannot take the processor from the embedder's own threads.
    pub(super) starts: Semaphore,
    ticker: Ticker,
}

impl Scheduler {
    pub(crate) fn new(engines: [Engine; 2], limits: Limits, budget: MemoryBudget) -> Result<Self, Error> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            slots: Arc::new(Semaphore::new(limits.concurrency.clamp(1, Semaphore::MAX_PERMITS))),
            waiting: AtomicUsize::new(0),
            turns: Semaphore::new(cores),
            starts: Semaphore::new(cores),
            ticker: Ticker::start(engines)?,
            limits,
            budget,
        })
    }

    /// Keeps guests interruptible for as long as the result is held.
    pub(crate) fn ticking(&self) -> Ticking<'_> {
        self.ticker.keep_going()
    }

    /// Starts a run's clock, and waits for its slot.
    pub(crate) async fn admit(&self, run: Run, view: &View) -> Result<Session<'_>, SandboxError> {
        let input_bytes = run.offer.inputs.values().map(|json| json.as_str().len()).sum();
        SandboxError::check(input_bytes, self.limits.guest_size, "bytes in a run's inputs")?;
        let timeout = run.time_limit(&self.limits);
        let stop = StopOnDrop(run.cancel.and(view.cancel()).with_timeout(timeout));
        let mut session = Session {
            scheduler: self,
            run,
            timeout,
            stop,
            started: Instant::now(),
            slot: None,
            charge: None,
        };
        session.slot = self.slots.clone().try_acquire_owned().ok();
        if session.slot.is_none() {
            let waiting = Waiting::join(&self.waiting);
            if waiting.ahead >= self.limits.queue {
                return Err(SandboxError::Busy(self.limits.queue));
            }
            let slot = unless_cancelled(session.cancel(), self.slots.clone().acquire_owned()).await;
            session.slot = slot.ok().and_then(Result::ok);
        }
        Ok(session)
    }
}

struct Waiting<'a> {
    count: &'a AtomicUsize,
    ahead: usize,
}

impl<'a> Waiting<'a> {
    fn join(count: &'a AtomicUsize) -> Self {
        Self { count, ahead: count.fetch_add(1, Relaxed) }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.count.fetch_sub(1, Relaxed);
    }
}

/// A run that was admitted. Dropping it stops any query that it began.
pub(crate) struct Session<'a> {
    scheduler: &'a Scheduler,
    run: Run,
    timeout: Duration,
    stop: StopOnDrop,
    started: Instant,
    /// None if the run was stopped while it waited.
    slot: Option<OwnedSemaphorePermit>,
    /// Keeps the guest's memory counted while its store is being dropped.
    charge: Option<GuestCharge>,
}

impl Session<'_> {
    /// Says when the run is out of time or cancelled.
    pub(crate) fn cancel(&self) -> &Cancel {
        &self.stop.0
    }

    /// Runs `call` on a store, which is given the view and the run's streams for that long. Also
    /// says whether the call returned, without which the instance cannot be called again.
    pub(crate) async fn run(
        &mut self,
        store: &mut Store<State>,
        view: &View,
        call: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<i32>,
    ) -> (Report, bool) {
        let _ticking = self.scheduler.ticking();
        let output = self.attach(store, view);
        let (scheduler, cancel) = (self.scheduler, self.cancel().clone());
        let state = store.data();
        let ended = match state.memory.used > state.memory.most {
            true => Ok(Err(wasmtime::format_err!("it starts with more memory than the limit"))),
            false => {
                unless_cancelled(&cancel, take_turns(&scheduler.turns, &cancel, call(store))).await.flatten()
            }
        };
        let has_returned = matches!(ended, Ok(Ok(_)));
        (self.report(store.data_mut(), ended, output), has_returned)
    }

    /// Returns the output limit.
    fn attach(&mut self, store: &mut Store<State>, view: &View) -> usize {
        let Scheduler { limits, budget, .. } = self.scheduler;
        let lowered = |limit: usize, asked: Option<usize>| asked.map_or(limit, |asked| asked.min(limit));
        let (memory, output) =
            (lowered(limits.memory, self.run.memory), lowered(limits.output, self.run.output));
        store.set_epoch_deadline(1);
        let state = store.data_mut();
        state.memory.most = memory;
        state.memory.shortage = (state.memory.used > memory).then_some(Shortage::Bytes);
        self.charge = Some(state.count_as_running(budget));
        // A page must fit in the guest, beside what it makes of the rows.
        let view =
            view.with_page_bytes(memory.min(budget.limit() / 2) / 4).with_memory_budget(budget.clone());
        state.access.grant(Some((view, self.cancel().clone())));
        let (input, inherits_stdin) = match std::mem::take(&mut self.run.stdin) {
            Stdin::Bytes(bytes) => (bytes.into(), false),
            Stdin::Inherited => (Default::default(), true),
        };
        let (sink, cancel) = (self.run.sink.take(), self.cancel().clone());
        let charge = self.charge.clone().filter(|_| sink.is_none());
        let (offer, callbacks) = (std::mem::take(&mut self.run.offer), self.run.callbacks.clone());
        let observer = self.run.observer.take().map(|sink| Observer::new(sink, callbacks.clone()));
        state.exchange = Exchange::new(offer, callbacks, limits, output, cancel.clone(), self.charge.clone());
        let room = [output; 2];
        *state.stdio.lock() =
            Streams { input, inherits_stdin, room, sink, observer, cancel, charge, ..Streams::default() };
        output
    }

    fn report(
        &self,
        state: &mut State,
        ended: Result<wasmtime::Result<i32>, Error>,
        output: usize,
    ) -> Report {
        state.access.grant(None);
        let Streams { kept: [stdout, stderr], is_truncated, charged, refusal, .. } =
            std::mem::take(&mut *state.stdio.lock());
        let value = std::mem::take(&mut state.exchange).into_value();
        let was_waiting = self.charge.as_ref().is_some_and(GuestCharge::is_waiting);
        if let Some(charge) = &self.charge {
            charge.shrink(charged);
            charge.hold_answer(0);
        }
        if let Some(refusal) = refusal {
            state.memory.shortage = Some(Shortage::Budget(refusal));
        }
        let ended = ended.map(|ended| ended.or_else(|error| error.downcast().map(|I32Exit(code)| code)));
        // A guest that fails once its time is up has most likely failed on a query that was stopped.
        let ended = ended.and_then(|ended| {
            if matches!(ended, Ok(0)) { Ok(ended) } else { self.cancel().check().map(|()| ended) }
        });
        let (outcome, exit_code, note) = match ended {
            Err(Error::TimedOut) => (
                Outcome::TimedOut,
                124,
                Some(format!("timed out: over the time limit of {:?}", self.timeout)),
            ),
            Err(_) => (Outcome::Cancelled, 130, Some("cancelled".into())),
            Ok(Ok(0)) => (Outcome::Exited, 0, None),
            Ok(_) if let Some(why) = state.memory.describe_shortage() => {
                (Outcome::OutOfMemory, 126, Some(format!("out of memory: {why}")))
            }
            Ok(Ok(code)) => (Outcome::Exited, code, None),
            Ok(Err(trap)) => (Outcome::Trapped, 126, Some(format!("trapped: {}", describe(&trap)))),
        };
        let truncation = is_truncated.then(|| format!("output was cut at the limit of {output} bytes"));
        let wait = was_waiting.then(|| {
            let total = self.scheduler.budget.limit();
            format!("it was waiting for memory, under the limit of {total} bytes of total memory")
        });
        let (value, dropped) = match value.filter(|_| exit_code == 0).transpose() {
            Ok(value) => (value, None),
            Err(dropped) => (None, Some(dropped)),
        };
        let value_note = dropped.as_ref().map(ToString::to_string);
        let notes = note.into_iter().chain(truncation).chain(value_note).chain(wait).collect();
        Report {
            outcome,
            exit_code,
            stdout,
            stderr,
            value,
            output_truncated: is_truncated || matches!(dropped, Some(DroppedValue::TooLarge(_))),
            notes,
            duration: self.started.elapsed(),
        }
    }
}

/// Polls a guest, which yields at each tick. Once it has proved busy it takes turns.
async fn take_turns<T>(
    turns: &Semaphore,
    cancel: &Cancel,
    guest: impl Future<Output = T>,
) -> Result<T, Error> {
    let (mut guest, mut time_left) = (pin!(guest), TIME_BEFORE_TURNS);
    let woken = Arc::new(WakeFlag::default());
    let waker = Waker::from(woken.clone());
    loop {
        // On a thread of its own, the kernel shares the processor out.
        let turn = if time_left.is_zero() && !owns_thread() { turns.acquire().await.ok() } else { None };
        time_left = if turn.is_some() { TURN } else { time_left };
        cancel.check()?;
        let polled = Instant::now();
        if let Poll::Ready(done) = guest.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Ok(done);
        }
        time_left = time_left.saturating_sub(polled.elapsed());
        // Lets the runtime serve its timers and other tasks before the next busy guest.
        tokio::task::yield_now().await;
        drop(turn);
        woken.0.notified().await;
    }
}

/// Remembers a wake, so that none is lost while the run awaits something else.
#[derive(Default)]
struct WakeFlag(Notify);

impl Wake for WakeFlag {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}
