//! A guest's standard streams. Its handles outlive a run in a `repl`, so they all lead to one
//! place whose contents each run replaces.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite};
use transom_fs::{Cancel, Error};
use wasmtime_wasi::cli::{IsTerminal, StdinStream, StdoutStream};
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::{Callbacks, GuestCharge, stdin};

/// What a guest may write in one call.
const WRITE_BYTES: usize = 256 << 10;
/// More uncharged output than a guest that obeys `check-write` on both streams can have.
const UNCHECKED_BYTES: usize = 4 * WRITE_BYTES;

/// One of a guest's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

pub(super) type Sink = Box<dyn FnMut(Stream, &[u8]) -> io::Result<()> + Send>;

/// A sink that is given a copy of the output, off the guest's stack.
pub(super) struct Observer {
    sink: Arc<Mutex<Option<Sink>>>,
    callbacks: Callbacks,
}

impl Observer {
    pub(super) fn new(sink: Sink, callbacks: Callbacks) -> Self {
        Self { sink: Arc::new(Mutex::new(Some(sink))), callbacks }
    }

    /// A sink that fails cancels the run, and is not called again.
    fn pass(&self, stream: Stream, bytes: &[u8], cancel: &Cancel) {
        let (sink, bytes, cancel) = (self.sink.clone(), bytes.to_vec(), cancel.clone());
        self.callbacks.push(move || {
            let mut sink = sink.lock().unwrap_or_else(PoisonError::into_inner);
            if sink.take_if(|sink| sink(stream, &bytes).is_err()).is_some() {
                cancel.cancel();
            }
        });
    }
}

pub(super) enum Stdin {
    Bytes(Vec<u8>),
    Inherited,
}

impl Default for Stdin {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

#[derive(Default)]
pub(super) struct Streams {
    pub(super) input: Bytes,
    pub(super) inherits_stdin: bool,
    pub(super) kept: [Vec<u8>; 2],
    pub(super) room: [usize; 2],
    pub(super) is_truncated: bool,
    pub(super) sink: Option<Sink>,
    pub(super) observer: Option<Observer>,
    pub(super) cancel: Cancel,
    /// What kept output is charged to.
    pub(super) charge: Option<GuestCharge>,
    /// The part of that charge which is for output.
    pub(super) charged: usize,
    /// Why the budget had no room for more output.
    pub(super) refusal: Option<Error>,
}

impl Streams {
    /// The charge and the bytes to add to it before the guest may write again. It may lag by one
    /// write's worth, so that a run with little output never asks the budget.
    fn shortfall(&self) -> Option<(GuestCharge, usize)> {
        let kept = self.kept[0].len() + self.kept[1].len();
        let charge = self.charge.as_ref().filter(|_| kept > self.charged + WRITE_BYTES)?;
        Some((charge.clone(), kept - self.charged))
    }

    fn check_refusal(&self) -> StreamResult<()> {
        self.refusal.as_ref().map_or(Ok(()), |_| Err(StreamError::trap("there is no memory for its output")))
    }

    fn note_growth(&mut self, bytes: usize, result: Result<(), Error>) {
        match result {
            Ok(()) => self.charged += bytes,
            Err(refusal) => self.refusal = Some(refusal),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Stdio(Arc<Mutex<Streams>>);

impl Stdio {
    pub(super) fn lock(&self) -> MutexGuard<'_, Streams> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(super) struct Input(pub(super) Stdio);

#[derive(Clone)]
pub(super) struct Output(pub(super) Stdio, pub(super) Stream);

impl Input {
    /// Whether the present run reads this process's input.
    fn is_inherited(&self) -> bool {
        self.0.lock().inherits_stdin
    }
}

impl IsTerminal for Input {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

// The `async_stream`s serve only WASI 0.3, which is not linked.
impl StdinStream for Input {
    fn p2_stream(&self) -> Box<dyn InputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncRead + Send + Sync> {
        Box::new(tokio::io::empty())
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

#[async_trait::async_trait]
impl Pollable for Input {
    async fn ready(&mut self) {
        if self.is_inherited() {
            stdin::ready().await;
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {
        let shortfall = self.0.lock().shortfall();
        if let Some((charge, bytes)) = shortfall {
            let result = charge.grow(bytes).await;
            self.0.lock().note_growth(bytes, result);
        }
    }
}

impl InputStream for Input {
    fn read(&mut self, most: usize) -> StreamResult<Bytes> {
        if self.is_inherited() {
            return stdin::read(most);
        }
        let input = &mut self.0.lock().input;
        if input.is_empty() { Err(StreamError::Closed) } else { Ok(input.split_to(most.min(input.len()))) }
    }
}

impl OutputStream for Output {
    fn check_write(&mut self) -> StreamResult<usize> {
        let streams = &mut *self.0.lock();
        if let Some((charge, bytes)) = streams.shortfall() {
            let Poll::Ready(result) = charge.poll_grow(bytes) else { return Ok(0) };
            streams.note_growth(bytes, result);
        }
        streams.check_refusal().map(|()| WRITE_BYTES)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let (streams, which) = (&mut *self.0.lock(), self.1 as usize);
        // A guest that never checks before it writes cannot be made to wait.
        if let Some((charge, bytes)) = streams.shortfall().filter(|(_, bytes)| *bytes > UNCHECKED_BYTES) {
            streams.note_growth(bytes, charge.try_grow(bytes));
            streams.check_refusal()?;
        }
        let fitting = &bytes[..bytes.len().min(streams.room[which])];
        streams.room[which] -= fitting.len();
        streams.is_truncated |= fitting.len() < bytes.len();
        if let Some(observer) = streams.observer.as_ref().filter(|_| !fitting.is_empty()) {
            observer.pass(self.1, fitting, &streams.cancel);
        }
        match streams.sink.as_mut().map(|sink| sink(self.1, fitting)) {
            None => streams.kept[which].extend_from_slice(fitting),
            Some(Ok(())) if streams.is_truncated => {
                return Err(StreamError::trap("it wrote past the output limit"));
            }
            Some(Ok(())) => {}
            Some(Err(_)) => {
                streams.cancel.cancel();
                return Err(StreamError::trap("its output was closed"));
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }
}
