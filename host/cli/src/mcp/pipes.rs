//! Standard input and output as pipes that the runtime can poll.
//!
//! On Linux, a stream that is a pipe already is opened again through `/proc`, so that making it
//! non-blocking does not affect the other processes that share it. Any other stream is copied to or
//! from a new pipe by a thread of its own. tokio's own handles would use its blocking pool, which
//! panics if the system refuses it a thread.

use std::io::{self, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use tokio::net::unix::pipe::{OpenOptions, Receiver, Sender};

use crate::stdout::Unbuffered;

const BUFFER_BYTES: usize = 64 << 10;

/// The threads that copy the standard streams, if any are needed.
#[derive(Default)]
pub(super) struct Copiers {
    /// Disconnects once all the output has been copied.
    output_done: Option<mpsc::Receiver<()>>,
}

impl Copiers {
    /// Standard input and output. It must be called inside the runtime that will poll them.
    pub(super) fn standard_streams(&mut self) -> io::Result<(Receiver, Sender)> {
        let input = OpenOptions::new().open_receiver("/proc/self/fd/0").or_else(|_| {
            let (reader, writer) = io::pipe()?;
            start_copying(io::stdin(), writer)?;
            Receiver::from_owned_fd(reader.into())
        })?;
        let output = OpenOptions::new().open_sender("/proc/self/fd/1").or_else(|_| {
            let (reader, writer) = io::pipe()?;
            self.output_done = Some(start_copying(reader, Unbuffered(io::stdout()))?);
            Sender::from_owned_fd(writer.into())
        })?;
        Ok((input, output))
    }

    /// Waits up to `patience` for the last of the output, once its [`Sender`] has been dropped.
    pub(super) fn finish(self, patience: Duration) {
        self.output_done.inspect(|done| _ = done.recv_timeout(patience));
    }
}

/// Copies until either end closes, and then closes the other. The result disconnects then.
fn start_copying(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
) -> io::Result<mpsc::Receiver<()>> {
    let (alive, done) = mpsc::channel();
    // `io::copy` would splice, which holds the pipe's lock while it waits for a socket.
    let copy = move || {
        let (_alive, mut buffer) = (alive, vec![0; BUFFER_BYTES]);
        loop {
            match from.read(&mut buffer) {
                Ok(length @ 1..) if to.write_all(&buffer[..length]).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    };
    std::thread::Builder::new().name("transom-stdio".into()).spawn(copy).map_err(|cause| {
        io::Error::other(format!("a thread cannot be started: {cause}; raise the limit on processes"))
    })?;
    Ok(done)
}
