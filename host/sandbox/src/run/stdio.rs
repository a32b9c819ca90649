//! A guest's standard streams. Its handles outlive a run in a `repl`, so they all lead to one
//! place whose contents each run replaces.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite};
use transom_fs::Cancel;
use wasmtime_wasi::cli::{IsTerminal, StdinStream, StdoutStream};
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

/// What a guest may write in one call.
const WRITE_BYTES: usize = 256 << 10;

/// One of a guest's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

pub(super) type Sink = Box<dyn FnMut(Stream, &[u8]) -> io::Result<()> + Send>;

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
    pub(super) cancel: Cancel,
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
    /// This process's input, while a run that was given it lasts.
    fn inherited(&self) -> Option<Box<dyn InputStream>> {
        self.0.lock().inherits_stdin.then(|| io::stdin().p2_stream())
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
        if let Some(mut inherited) = self.inherited() {
            inherited.ready().await;
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl InputStream for Input {
    fn read(&mut self, most: usize) -> StreamResult<Bytes> {
        if let Some(mut inherited) = self.inherited() {
            return inherited.read(most);
        }
        let input = &mut self.0.lock().input;
        if input.is_empty() { Err(StreamError::Closed) } else { Ok(input.split_to(most.min(input.len()))) }
    }
}

impl OutputStream for Output {
    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let (streams, which) = (&mut *self.0.lock(), self.1 as usize);
        let fitting = &bytes[..bytes.len().min(streams.room[which])];
        streams.room[which] -= fitting.len();
        streams.is_truncated |= fitting.len() < bytes.len();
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
