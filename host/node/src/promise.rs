//! Work as a promise.
//!
//! A promise keeps the event loop alive until it is settled, and nothing else here does. It is always
//! resolved: a failure is a [`Failed`], of which the TypeScript makes an error with its caller's stack.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Context, Wake};

use napi::bindgen_prelude::{Object, ToNapiValue};
use napi::{Either, Env, JsDeferred};
use napi_derive::napi;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;
use transom::{Cancel, Error, on_worker_thread};
use transom_tools::{Failure, Tenant};

use crate::camel_case;

pub(crate) type Promise<'env> = napi::Result<Object<'env>>;

#[napi(object)]
pub struct Failed {
    /// The JSON of its `kind`, `message` and `facts`.
    pub failure: String,
}

impl Failed {
    pub(crate) fn of(failure: &Failure) -> Self {
        // The message and the fact both name an option, which the caller wrote in camel case.
        if let Failure::Query(Error::InvalidRequest { field, reason }) = failure
            && field.trim_matches('_').contains('_')
        {
            return Self::of(&Error::invalid_request(camel_case::name(field), reason).into());
        }
        let fields =
            json!({ "kind": failure.kind(), "message": failure.message(), "facts": failure.facts() });
        Self { failure: camel_case::to_json(&fields) }
    }
}

thread_local! {
    static IS_RUNTIME_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Guests run on it, for all of Node's threads. It has one thread for each core, so that however many
/// runs there are, JavaScript's thread competes with few others.
pub(crate) fn runtime() -> napi::Result<&'static Runtime> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let build = || {
        let mut builder = Builder::new_multi_thread();
        builder
            .thread_name("transom-node")
            .on_thread_start(|| IS_RUNTIME_THREAD.set(true))
            .enable_time()
            .build()
    };
    RUNTIME.get_or_init(build).as_ref().map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Waits without holding up other runs. A run's own audit line is passed on from the runtime.
pub(crate) fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    if IS_RUNTIME_THREAD.get() { tokio::task::block_in_place(wait) } else { wait() }
}

/// The promise of what `work` gives.
pub(crate) fn spawn<T: ToNapiValue + Send + 'static>(
    env: &Env,
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Promise<'_> {
    let runtime = runtime()?;
    let (deferred, promise) = env.create_deferred()?;
    runtime.spawn(async move { settle(deferred, work.await) });
    Ok(promise)
}

type Outcome<T> = Either<T, Failed>;
type Deferred<T> = JsDeferred<Outcome<T>, Box<dyn FnOnce(Env) -> napi::Result<Outcome<T>> + Send>>;

fn settle<T: ToNapiValue + Send + 'static>(deferred: Deferred<T>, result: Result<T, Failure>) {
    let outcome = result.map_or_else(|failure| Either::B(Failed::of(&failure)), Either::A);
    deferred.resolve(Box::new(move |_| Ok(outcome)));
}

/// The promise of blocking `work`, done on a thread of those for the query `op`.
///
/// Waking a thread takes about as long as a small query does. So the work is handed over from this
/// thread, and its own thread settles the promise, with no turn on the runtime before or after.
pub(crate) fn of_query<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    (tenant, op, cancel): (Tenant, String, Cancel),
    work: impl FnOnce(&Tenant, &Cancel) -> Result<T, Failure> + Send + 'static,
) -> Promise<'env> {
    let runtime = runtime()?;
    let (deferred, promise) = env.create_deferred()?;
    let deferred = Arc::new(Mutex::new(Some(deferred)));
    let settle_once = move |result| {
        if let Some(deferred) = deferred.lock().unwrap_or_else(PoisonError::into_inner).take() {
            settle(deferred, result);
        }
    };
    start_here(runtime, async move {
        let settle_there = settle_once.clone();
        let queued = tenant.in_queue(&op, &cancel, move |tenant, cancel| settle_there(work(tenant, cancel)));
        queued.await.unwrap_or_else(|failure| settle_once(Err(failure)));
    });
    Ok(promise)
}

/// Polls `task` once on this thread. It moves to the runtime only when it is woken.
fn start_here(runtime: &'static Runtime, task: impl Future<Output = ()> + Send + 'static) {
    let (mut task, _inside) = (Box::pin(task), runtime.enter());
    let sleeper = Arc::new(Sleeper { runtime, state: Mutex::default() });
    if task.as_mut().poll(&mut Context::from_waker(&sleeper.clone().into())).is_pending() {
        sleeper.update(|state| state.task = Some(task));
    }
}

struct Sleeper {
    runtime: &'static Runtime,
    state: Mutex<SleeperState>,
}

/// The wake may come before the first poll has ended.
#[derive(Default)]
struct SleeperState {
    task: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    is_woken: bool,
}

impl Sleeper {
    fn update(&self, change: impl FnOnce(&mut SleeperState)) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state);
        if state.is_woken
            && let Some(task) = state.task.take()
        {
            self.runtime.spawn(task);
        }
    }
}

impl Wake for Sleeper {
    fn wake(self: Arc<Self>) {
        self.update(|state| state.is_woken = true);
    }
}

/// Threads for opening and narrowing, which may wait for a hook or a compiler.
pub(crate) static OPENING: Semaphore = Semaphore::const_new(32);
/// Threads for brief work. They are apart, since a hook that holds up an opening may be waiting for this.
pub(crate) static BRIEF: Semaphore = Semaphore::const_new(4);

/// Does blocking work on one of `threads`.
pub(crate) async fn on_thread<T: Send + 'static>(
    threads: &Semaphore,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let _thread = threads.acquire().await;
    on_worker_thread(work).await?
}
