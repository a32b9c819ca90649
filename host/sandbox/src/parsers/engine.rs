//! The engine that parsers run on, and how a query's thread runs one.
//!
//! A parser is a guest with no view, which a query runs on one file. That query may itself come from
//! a guest, so a parser must wait for nothing that a guest holds. It therefore has an engine of its
//! own, with no pool, no queue and no turns. It runs on the thread that asked, and its memory is
//! charged to that query.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use transom_fs::{Cancel, Error, MemoryBudget, QueryMemory};
use wasmtime::Store;
use wasmtime::component::InstancePre;

use crate::embedded::Embedded;
use crate::loader::{Loader, Trust};
use crate::run::State;
use crate::shared::Shared;
use crate::threads::{owning_thread, panic_error, start_thread};
use crate::{Compiler, Limits, SandboxError};

/// How soon a thread that waits learns of a cancel.
const CANCEL_CHECK: Duration = Duration::from_millis(2);

/// How parsers are compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Settings {
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) compiler: Option<Compiler>,
    /// Only those on compiling and the cache differ from the defaults.
    pub(super) limits: Limits,
}

pub(super) struct Engine {
    shared: Shared,
    /// By the hash of their bytes. None stands for one that is being loaded.
    components: Mutex<HashMap<[u8; 32], Option<Loaded>>>,
    loaded: Condvar,
}

type Loaded = Result<InstancePre<State>, SandboxError>;

/// Why a parser did not finish.
pub(super) enum Stop {
    /// The query was cancelled, or has timed out.
    Query(Error),
    /// It used up its own time.
    Slow,
    /// The store's `describe_shortage` says whether it was for want of memory.
    Trap(wasmtime::Error),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    /// The process's engine for `settings`, which is started on the first call and never ends. So all
    /// workspaces share what it has loaded. A forked child lacks its threads, and starts another.
    pub(super) fn get(settings: &Settings) -> Result<&'static Self, Error> {
        static ENGINES: Mutex<Vec<(u32, Settings, &Engine)>> = Mutex::new(Vec::new());
        let (mut engines, process) = (lock(&ENGINES), std::process::id());
        if let Some((.., engine)) = engines.iter().find(|(id, its, _)| *id == process && its == settings) {
            return Ok(engine);
        }
        let Settings { cache_dir, compiler, limits } = settings.clone();
        let shared = Loader::new(limits.clone(), None, cache_dir, compiler)
            .and_then(|loader| Shared::new(loader, limits, MemoryBudget::for_process()))
            .map_err(|cause| Error::Other(format!("the sandbox cannot start: {cause:#}")))?;
        let engine =
            Box::leak(Box::new(Self { shared, components: Mutex::default(), loaded: Condvar::new() }));
        engines.push((process, settings.clone(), engine));
        Ok(engine)
    }

    /// One of our own parsers, which the cargo feature `feature` builds. The first call loads it.
    pub(super) fn built_in(
        &'static self,
        embedded: Option<Embedded>,
        feature: &str,
        cancel: &Cancel,
    ) -> Result<InstancePre<State>, Error> {
        let absent = || Error::Other(format!("this build lacks the cargo feature `{feature}`"));
        let embedded = embedded.ok_or_else(absent)?;
        let load = || embedded.load(&self.shared.loader, format!("a parser for `{feature}`"));
        let loaded = self.load_once(embedded.hash, load, cancel)?;
        loaded.map_err(|cause| Error::Other(format!("the parser for `{feature}` cannot run: {cause}")))
    }

    /// Compiles untrusted bytes in a child process, unless they are cached.
    pub(super) fn untrusted(
        &'static self,
        hash: blake3::Hash,
        wasm: &Arc<[u8]>,
        cancel: &Cancel,
    ) -> Result<Loaded, Error> {
        let (loader, wasm) = (&self.shared.loader, wasm.clone());
        let load = || async move { loader.link(&loader.load(wasm.to_vec(), Trust::None).await?) };
        self.load_once(hash.into(), load, cancel)
    }

    /// The loading has a thread of its own, so that it outlasts a query that gives up waiting. A
    /// failure may be passing, so whoever is told of it clears it, and the next query tries again.
    fn load_once<F: Future<Output = Loaded> + Send + 'static>(
        &'static self,
        hash: [u8; 32],
        load: impl FnOnce() -> F,
        cancel: &Cancel,
    ) -> Result<Loaded, Error> {
        let (mut components, mut load) = (lock(&self.components), Some(load));
        let mut failure = None;
        loop {
            match components.get(&hash) {
                Some(Some(Ok(component))) => return Ok(Ok(component.clone())),
                Some(Some(Err(_))) => failure = components.remove(&hash).flatten(),
                Some(None) => {
                    cancel.check()?;
                    let woken = self.loaded.wait_timeout(components, CANCEL_CHECK);
                    components = woken.unwrap_or_else(PoisonError::into_inner).0;
                }
                None => {
                    let Some(load) = load.take().filter(|_| failure.is_none()) else {
                        let unexplained = || SandboxError::Unavailable("it could not be loaded".into());
                        return Ok(failure.unwrap_or_else(|| Err(unexplained())));
                    };
                    let load = load();
                    start_thread("transom-load", move || self.run_load(hash, load))?;
                    components.insert(hash, None);
                }
            }
        }
    }

    fn run_load(&self, hash: [u8; 32], load: impl Future<Output = Loaded>) {
        let load = std::panic::AssertUnwindSafe(|| owning_thread(|| self.shared.runtime().block_on(load)));
        let panicked = |_| Err(SandboxError::Unavailable(panic_error().to_string()));
        let loaded = std::panic::catch_unwind(load).unwrap_or_else(panicked);
        lock(&self.components).insert(hash, Some(loaded));
        self.loaded.notify_all();
    }

    /// A store with no view and no streams, whose instance may grow to `most_bytes` of the query's memory.
    pub(super) fn store(&self, memory: &QueryMemory, most_bytes: usize) -> Store<State> {
        let mut charge = memory.charge();
        self.store_charged_by(move |total| charge.grow_to(total), most_bytes)
    }

    pub(super) fn store_charged_by(
        &self,
        reserve: impl FnMut(usize) -> Result<(), Error> + Send + 'static,
        most_bytes: usize,
    ) -> Store<State> {
        let limits = Limits { memory: most_bytes, ..self.shared.scheduler.limits.clone() };
        let [engine, _] = self.shared.loader.engines();
        let mut store = State::store(&engine, &limits, &[]);
        store.data_mut().memory.reserve = Some(Box::new(reserve));
        store
    }

    /// Runs `call` to its end on this thread, for at most `time`. What counts is its processor time, so
    /// that a busy host makes no file slow, and any sleep.
    pub(super) fn finish<T>(
        &self,
        cancel: &Cancel,
        time: Duration,
        call: impl Future<Output = wasmtime::Result<T>>,
    ) -> Result<T, Stop> {
        self.finish_within(cancel, || time, call)
    }

    /// As [`Self::finish`], for a limit that grows with the work done.
    pub(super) fn finish_within<T>(
        &self,
        cancel: &Cancel,
        time: impl Fn() -> Duration,
        call: impl Future<Output = wasmtime::Result<T>>,
    ) -> Result<T, Stop> {
        // The call is async only to have a stack of its own, and to yield at each tick.
        let (_ticking, _runtime) = (self.shared.scheduler.ticking(), self.shared.runtime().enter());
        let wakes = Arc::new(Wakes::default());
        let waker = Waker::from(wakes.clone());
        let (mut call, started, mut slept) = (pin!(call), processor_time(), Duration::ZERO);
        loop {
            cancel.check().map_err(Stop::Query)?;
            match call.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => {
                    // A cancel can reach the parser as a refusal of memory.
                    let stop = |trap| cancel.check().map_or_else(Stop::Query, |()| Stop::Trap(trap));
                    return result.map_err(stop);
                }
                Poll::Pending if processor_time().saturating_sub(started) + slept > time() => {
                    return Err(Stop::Slow);
                }
                Poll::Pending => slept += wakes.wait(),
            }
        }
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// It does not park the thread, since a runtime that polls a guest further up the stack may rely on that.
#[derive(Default)]
struct Wakes {
    is_woken: Mutex<bool>,
    woken: Condvar,
}

impl Wakes {
    /// Waits a short while unless the call has been woken, and says how long that took.
    fn wait(&self) -> Duration {
        let mut is_woken = lock(&self.is_woken);
        if std::mem::take(&mut *is_woken) {
            return Duration::ZERO;
        }
        let started = Instant::now();
        drop(self.woken.wait_timeout(is_woken, CANCEL_CHECK));
        started.elapsed()
    }
}

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        *lock(&self.is_woken) = true;
        self.woken.notify_one();
    }
}
