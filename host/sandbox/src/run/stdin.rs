//! This process's standard input, for a guest that inherits it.
//!
//! A read blocks and cannot be cancelled, so it happens on a worker thread, and only when a guest
//! has asked. What it brings is kept for the process, so that none is lost if that guest has gone.
//! wasmtime-wasi has the same, but panics if it cannot start its thread.

use std::io::{self, Read};

use bytes::Bytes;
use tokio::sync::watch;
use wasmtime_wasi::p2::{StreamError, StreamResult};

use crate::threads::start_on_worker_thread;

const READ_BYTES: usize = 64 << 10;

enum State {
    /// What has been read and not yet taken, which may be nothing.
    Buffered(Bytes),
    Reading,
    Failed(String),
    Ended,
}

static STATE: std::sync::LazyLock<watch::Sender<State>> =
    std::sync::LazyLock::new(|| watch::Sender::new(State::Buffered(Bytes::new())));

/// Starts a read, unless there is something to give or one is under way.
fn read_ahead() {
    STATE.send_if_modified(|state| {
        if matches!(state, State::Buffered(bytes) if bytes.is_empty()) {
            let started = start_on_worker_thread(|| drop(STATE.send_replace(read_blocking())));
            *state = started.map_or_else(|error| State::Failed(error.to_string()), |()| State::Reading);
        }
        // Nobody waits while the state is `Buffered`.
        false
    });
}

fn read_blocking() -> State {
    let mut buffer = vec![0; READ_BYTES];
    loop {
        return match io::stdin().read(&mut buffer) {
            Ok(0) => State::Ended,
            Ok(length) => State::Buffered(Bytes::copy_from_slice(&buffer[..length])),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => State::Failed(error.to_string()),
        };
    }
}

/// Waits until [`read`] has bytes, an error or the end to give.
pub(super) async fn ready() {
    read_ahead();
    _ = STATE.subscribe().wait_for(|state| !matches!(state, State::Reading)).await;
}

/// Up to `most` bytes, or none if none have arrived yet.
pub(super) fn read(most: usize) -> StreamResult<Bytes> {
    read_ahead();
    let mut result = Ok(Bytes::new());
    STATE.send_if_modified(|state| {
        match state {
            State::Buffered(bytes) => result = Ok(bytes.split_to(most.min(bytes.len()))),
            State::Reading => {}
            State::Failed(why) => {
                tracing::error!("standard input cannot be read: {why}");
                result = Err(StreamError::LastOperationFailed(wasmtime::format_err!("{why}")));
                *state = State::Ended;
            }
            State::Ended => result = Err(StreamError::Closed),
        }
        false
    });
    result
}
