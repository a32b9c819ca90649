//! The signals that ask a process to stop. A server drains its requests when one comes, and an
//! audited run is cancelled so that it is still logged.

use std::io;

use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

/// A runtime of one thread, and a future for it that ends at SIGTERM or SIGINT.
pub(crate) fn listen() -> io::Result<(Runtime, impl Future<Output = ()>)> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let (mut terminate, mut interrupt) = {
        let _inside = runtime.enter();
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    let stop = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    Ok((runtime, stop))
}
