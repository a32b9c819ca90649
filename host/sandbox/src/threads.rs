//! Where blocking work may run.

use std::cell::Cell;

thread_local! {
    static OWNS_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread does nothing but the run that it is polling, and so may block.
pub(crate) fn owns_thread() -> bool {
    OWNS_THREAD.get()
}

pub(crate) fn owning_thread<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            OWNS_THREAD.set(self.0);
        }
    }
    let _restore = Restore(OWNS_THREAD.replace(true));
    work()
}

/// Runs `work` where it cannot hold up an async runtime. None if it panicked there.
pub(crate) async fn off_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    if owns_thread() { Some(work()) } else { tokio::task::spawn_blocking(work).await.ok() }
}
