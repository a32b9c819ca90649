//! Standard output for answers. It is written in large blocks, copes with a non-blocking pipe, and
//! takes a reader that has gone for a normal end.

use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;

use transom_tools::Failure;

/// Writes straight to a descriptor. The standard library's own handle looks for line ends first.
pub(crate) struct Unbuffered<F>(pub(crate) F);

impl<F: AsFd> Write for Unbuffered<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, poll};
        loop {
            match rustix::io::write(&self.0, bytes) {
                // Some parents leave their pipes non-blocking.
                Err(rustix::io::Errno::AGAIN) => _ = poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None),
                written => return Ok(written?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) type Stdout = BufWriter<Unbuffered<io::Stdout>>;

/// Runs `write` and flushes. A reader that has gone, as `head` does, is no failure.
pub(crate) fn with_stdout(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::with_capacity(64 << 10, Unbuffered(io::stdout()));
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::other(format!("input or output failed: {error}")))
        }
        _ => Ok(()),
    }
}
