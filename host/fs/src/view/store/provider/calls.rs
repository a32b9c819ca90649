//! Calls to a provider: each made once for all who wait, and never waited for past a deadline.
//!
//! A call is *registered* under its path while it runs, and whoever needs the same answer joins it. Only a
//! call that is still registered when it ends has its answer cached. A change to the path takes the
//! registration away, since the answer may be from before the change. So does a query that gives up, since
//! the call may never end and the next query must be able to try again.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::cache::{Cache, Content, Version, remove_tree};
use super::listing::Listing;
use super::{Provider, pool};
use crate::fault::Fault;
use crate::limits::PROVIDER_BYTES;
use crate::view::store::subscribers::Subscribers;
use crate::{Cancel, Error, Evict, MemoryBudget, Purpose, path};

const MOST_CONCURRENCY: usize = 256;
/// No call starts while so many that were given up on still run, which bounds the threads that hang.
const MOST_ABANDONED: usize = 256;
/// How soon a query that waits learns that it should stop.
const CANCEL_CHECK: Duration = Duration::from_millis(5);
/// For this long after a call, a query is taken to be about to need more.
const BUSY_TIME: Duration = Duration::from_millis(50);
const FAILED: &str = "its provider failed; the operator's log has the cause";

pub(super) struct Shared {
    provider: Box<dyn Provider>,
    concurrency: usize,
    budget: MemoryBudget,
    /// The key of the digests is random, so a file cannot be made to collide.
    digests: RandomState,
    pub(super) state: Mutex<State>,
    call_ended: Condvar,
    pub(super) subscribers: Subscribers,
}

pub(super) struct State {
    pub(super) cache: Cache,
    lists: Calls<Listing>,
    reads: Calls<Content>,
    running: usize,
    abandoned: usize,
    last_call_end: Option<Instant>,
}

/// The registered calls of one kind, by path.
type Calls<T> = BTreeMap<String, Arc<Call<T>>>;

pub(super) struct Call<T> {
    /// Both are set under the store's lock.
    answer: OnceLock<Result<Arc<T>, Fault>>,
    is_abandoned: AtomicBool,
    answered: Condvar,
}

/// What one of a provider's two methods gives.
pub(super) trait Answer: Sized + Send + Sync + 'static {
    fn ask(store: &Shared, path: &str) -> Result<Self, Fault>;
    fn calls(state: &mut State) -> &mut Calls<Self>;
    fn cached(cache: &mut Cache, path: &str) -> Option<Arc<Self>>;
    /// Gives the path that the index can now learn more of, if any.
    fn keep<'a>(cache: &mut Cache, path: &'a str, answer: &Arc<Self>) -> Result<Option<&'a str>, Error>;
}

impl Answer for Listing {
    fn ask(store: &Shared, path: &str) -> Result<Self, Fault> {
        let listing = Self::check(path, guarded("list", path, || store.provider.list(path))?);
        if listing.bytes() > PROVIDER_BYTES.value {
            Err(Fault::TooLarge(PROVIDER_BYTES))
        } else {
            Ok(listing)
        }
    }

    fn calls(state: &mut State) -> &mut Calls<Self> {
        &mut state.lists
    }

    fn cached(cache: &mut Cache, path: &str) -> Option<Arc<Self>> {
        cache.dir(path).filter(|dir| !dir.is_outdated).map(|dir| dir.listing.clone())
    }

    fn keep<'a>(cache: &mut Cache, path: &'a str, answer: &Arc<Self>) -> Result<Option<&'a str>, Error> {
        cache.insert_dir(path, answer).map(|()| Some(path))
    }
}

impl Answer for Content {
    fn ask(store: &Shared, path: &str) -> Result<Self, Fault> {
        let mut bytes = guarded("read", path, || store.provider.read(path))?;
        if bytes.len() > PROVIDER_BYTES.value {
            return Err(Fault::TooLarge(PROVIDER_BYTES));
        }
        bytes.shrink_to_fit();
        // The provider has allocated it already, so it can only be counted.
        let mut charge = store.budget.charge(Purpose::Kept);
        charge.set(bytes.len());
        let version = Version { size: bytes.len() as u64, digest: store.digests.hash_one(&bytes) };
        Ok(Self { bytes, version, _charge: charge })
    }

    fn calls(state: &mut State) -> &mut Calls<Self> {
        &mut state.reads
    }

    fn cached(cache: &mut Cache, path: &str) -> Option<Arc<Self>> {
        cache.file(path)?.content.clone()
    }

    fn keep<'a>(cache: &mut Cache, path: &'a str, answer: &Arc<Self>) -> Result<Option<&'a str>, Error> {
        cache.insert_file(path, answer)
    }
}

/// Makes one call. Its error may hold anything, such as a connection string, so only the log gets it.
fn guarded<T>(
    method: &str,
    path: &str,
    call: impl FnOnce() -> Result<T, super::ProviderError>,
) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err("it panicked".into())).map_err(|cause| {
        tracing::error!("a provider failed to {method} {path:?}: {cause}");
        Fault::Unreadable(FAILED.into())
    })
}

impl Shared {
    pub(super) fn new(provider: Box<dyn Provider>, budget: &MemoryBudget) -> Arc<Self> {
        let (lists, reads) = Default::default();
        let state =
            State { cache: Cache::new(budget), lists, reads, running: 0, abandoned: 0, last_call_end: None };
        let store = Arc::new(Self {
            concurrency: provider.concurrency().clamp(1, MOST_CONCURRENCY),
            provider,
            budget: budget.clone(),
            digests: RandomState::new(),
            state: Mutex::new(state),
            call_ended: Condvar::new(),
            subscribers: Subscribers::default(),
        });
        budget.add_evictor(Arc::downgrade(&store) as _);
        store
    }

    /// How many calls it would take at once. It is 0 while queries find all that they need in the cache.
    pub(super) fn wanted_concurrency(&self) -> usize {
        let state = self.state.lock();
        let is_busy = state.running > 0 || state.last_call_end.is_some_and(|end| end.elapsed() < BUSY_TIME);
        if is_busy { self.concurrency } else { 0 }
    }

    pub(super) fn changed(&self, paths: &[String]) {
        let mut state = self.state.lock();
        let mut touched = Vec::new();
        for path in paths {
            remove_tree(&mut state.reads, path);
            remove_tree(&mut state.lists, path);
            path::ancestry(path).chain([""]).for_each(|dir| _ = state.lists.remove(dir));
            touched.extend([path, state.cache.forget(path)]);
        }
        self.subscribers.report(&touched);
    }

    /// The answer from the cache, or else from the provider.
    pub(super) fn fetch<T: Answer>(self: &Arc<Self>, path: &str, cancel: &Cancel) -> Result<Arc<T>, Fault> {
        let mut state = self.state.lock();
        let call = loop {
            if let Some(answer) = T::cached(&mut state.cache, path) {
                return Ok(answer);
            }
            cancel.check()?;
            if let Some(call) = T::calls(&mut state).get(path) {
                break call.clone();
            }
            if state.running < self.concurrency && state.abandoned < MOST_ABANDONED {
                break self.start(&mut state, path);
            }
            self.call_ended.wait_for(&mut state, CANCEL_CHECK);
        };
        loop {
            if let Some(answer) = call.answer.get() {
                return answer.clone();
            }
            cancel.check().inspect_err(|_| state.abandon(path, &call))?;
            call.answered.wait_for(&mut state, CANCEL_CHECK);
        }
    }

    fn start<T: Answer>(self: &Arc<Self>, state: &mut MutexGuard<'_, State>, path: &str) -> Arc<Call<T>> {
        let call =
            Arc::new(Call { answer: OnceLock::new(), is_abandoned: false.into(), answered: Condvar::new() });
        T::calls(state).insert(path.into(), call.clone());
        state.running += 1;
        let task = {
            let (store, path, call) = (self.clone(), path.to_owned(), call.clone());
            move || store.end(&path, &call, T::ask(&store, &path))
        };
        MutexGuard::unlocked(state, || {
            if let Err(cause) = pool::spawn(Box::new(task)) {
                tracing::error!("no thread could be started to ask a provider about {path:?}: {cause}");
                self.end(path, &call, Err(Fault::Unreadable(FAILED.into())));
            }
        });
        call
    }

    fn end<T: Answer>(&self, path: &str, call: &Arc<Call<T>>, answer: Result<T, Fault>) {
        let mut state = self.state.lock();
        *if call.is_abandoned.load(Relaxed) { &mut state.abandoned } else { &mut state.running } -= 1;
        state.last_call_end = Some(Instant::now());
        let mut answer = answer.map(Arc::new);
        if state.unregister(path, call) {
            answer =
                answer.and_then(|answer| Ok(self.keep(&mut state.cache, path, &answer).map(|()| answer)?));
        }
        call.answer.get_or_init(|| answer);
        drop(state);
        call.answered.notify_all();
        self.call_ended.notify_one();
    }

    /// An answer that cannot be kept even in an empty cache is an error, or each use would be a call.
    fn keep<T: Answer>(&self, cache: &mut Cache, path: &str, answer: &Arc<T>) -> Result<(), Error> {
        let news = T::keep(cache, path, answer).or_else(|_| {
            self.subscribers.report(&[cache.forget("")]);
            T::keep(cache, path, answer)
        })?;
        self.subscribers.report(news.as_slice());
        Ok(())
    }
}

impl State {
    /// False if the call was no longer registered.
    fn unregister<T: Answer>(&mut self, path: &str, call: &Arc<Call<T>>) -> bool {
        let calls = T::calls(self);
        calls.get(path).is_some_and(|registered| Arc::ptr_eq(registered, call))
            && calls.remove(path).is_some()
    }

    fn abandon<T: Answer>(&mut self, path: &str, call: &Arc<Call<T>>) {
        self.unregister(path, call);
        if !call.is_abandoned.swap(true, Relaxed) {
            (self.running, self.abandoned) = (self.running - 1, self.abandoned + 1);
        }
    }
}

impl Evict for Shared {
    fn evict_one(&self) -> bool {
        self.state.lock().cache.evict_one()
    }
}
