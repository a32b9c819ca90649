//! Calls from any thread to the embedder's JavaScript.
//!
//! Each of Node's threads has one [`Bridge`]. A call is posted to it with a ticket, and JavaScript
//! replies to that ticket at once or when a promise settles. The TypeScript sees to it that every
//! ticket has a reply in time. When its thread ends, all that still wait are failed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use napi::bindgen_prelude::{Buffer, FnArgs, Uint8ArraySlice, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Either, Status};
use napi_derive::napi;
use serde::Deserialize;
use tokio::sync::oneshot;

/// A ticket, a callback's two numbers, and the JSON and bytes for it.
type Message = FnArgs<(i64, i64, u32, String, Option<Buffer>)>;
/// It is weak, so that it does not keep the event loop alive.
type Listener = ThreadsafeFunction<Message, Unknown<'static>, Message, Status, false, true>;
type Reply = Result<Vec<u8>, Thrown>;

/// An exception of the embedder's.
#[derive(Debug)]
pub(crate) struct Thrown {
    /// Its class, and then those that it extends.
    pub(crate) classes: Vec<String>,
    pub(crate) message: String,
}

impl Thrown {
    fn thread_ended() -> Self {
        Self { classes: vec!["Error".into()], message: "JavaScript's thread has ended".into() }
    }
}

impl std::fmt::Display for Thrown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.classes.first().map_or("Error", String::as_str), self.message)
    }
}

impl std::error::Error for Thrown {}

#[derive(Default)]
struct Tickets {
    last: i64,
    waiting: HashMap<i64, Box<dyn FnOnce(Reply) + Send>>,
    has_ended: bool,
}

struct Shared {
    listener: Listener,
    tickets: Mutex<Tickets>,
}

impl Shared {
    fn tickets(&self) -> MutexGuard<'_, Tickets> {
        self.tickets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn settle(&self, ticket: i64, reply: Reply) {
        let waiter = self.tickets().waiting.remove(&ticket);
        if let Some(waiter) = waiter {
            waiter(reply);
        }
    }
}

#[napi]
pub struct Bridge(Arc<Shared>);

#[napi]
impl Bridge {
    #[napi(constructor)]
    pub fn new(listener: Listener) -> Self {
        Self(Arc::new(Shared { listener, tickets: Mutex::default() }))
    }

    #[napi]
    pub fn reply(&self, ticket: i64, answer: Either<String, Uint8ArraySlice<'_>>) {
        let bytes = match answer {
            Either::A(text) => text.into_bytes(),
            Either::B(bytes) => bytes.to_vec(),
        };
        self.0.settle(ticket, Ok(bytes));
    }

    #[napi]
    pub fn fail(&self, ticket: i64, classes: Vec<String>, message: String) {
        self.0.settle(ticket, Err(Thrown { classes, message }));
    }

    pub(crate) fn callbacks(&self) -> Callbacks {
        Callbacks(self.0.clone())
    }
}

/// The package holds its bridge for good, so this happens only when the thread ends.
impl Drop for Bridge {
    fn drop(&mut self) {
        *self.0.tickets() = Tickets { has_ended: true, ..Tickets::default() };
    }
}

/// How the TypeScript names one callback.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct CallbackId(i64, u32);

/// All the callbacks of one thread.
#[derive(Clone)]
pub(crate) struct Callbacks(Arc<Shared>);

impl Callbacks {
    pub(crate) fn get(&self, id: CallbackId) -> Callback {
        Callback { shared: self.0.clone(), id }
    }
}

#[derive(Clone)]
pub(crate) struct Callback {
    shared: Arc<Shared>,
    id: CallbackId,
}

impl Callback {
    /// `waiter` is dropped uncalled if the thread has ended.
    fn post(&self, json: String, bytes: Option<&[u8]>, waiter: impl FnOnce(Reply) + Send + 'static) {
        let mut tickets = self.shared.tickets();
        if tickets.has_ended {
            return;
        }
        tickets.last += 1;
        let (ticket, CallbackId(owner, index)) = (tickets.last, self.id);
        tickets.waiting.insert(ticket, Box::new(waiter));
        drop(tickets);
        let message = (ticket, owner, index, json, bytes.map(Buffer::from)).into();
        if self.shared.listener.call(message, ThreadsafeFunctionCallMode::NonBlocking) != Status::Ok {
            self.shared.settle(ticket, Err(Thrown::thread_ended()));
        }
    }

    /// Blocks until JavaScript replies, so it must never be called on JavaScript's thread.
    pub(crate) fn call(&self, json: String, bytes: Option<&[u8]>) -> Reply {
        let (sender, reply) = mpsc::sync_channel(1);
        self.post(json, bytes, move |reply| _ = sender.send(reply));
        crate::promise::blocking(|| reply.recv()).unwrap_or_else(|_| Err(Thrown::thread_ended()))
    }

    pub(crate) async fn call_async(self, json: String) -> Reply {
        let (sender, reply) = oneshot::channel();
        self.post(json, None, move |reply| _ = sender.send(reply));
        reply.await.unwrap_or_else(|_| Err(Thrown::thread_ended()))
    }
}
