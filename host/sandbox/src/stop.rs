//! Ties a future's life to a [`Cancel`], in each direction.
//!
//! Blocking work polls a `Cancel`, and async work is stopped by being dropped. A run is both, so a
//! cancel must drop its future, and dropping its future must cancel the queries that it began.

use std::pin::pin;
use std::time::{Duration, Instant};

use transom_fs::{Cancel, Error};

/// How soon work that is waiting learns of a cancel.
const CANCEL_CHECK: Duration = Duration::from_millis(10);

/// Awaits `work`, such as [`Sandbox::load`](crate::Sandbox::load), and drops it if `cancel` says to
/// stop first. It needs a tokio runtime with its timer on.
pub async fn unless_cancelled<T>(cancel: &Cancel, work: impl Future<Output = T>) -> Result<T, Error> {
    let mut work = pin!(work);
    loop {
        cancel.check()?;
        let next_check = cancel.deadline().into_iter().fold(Instant::now() + CANCEL_CHECK, Instant::min);
        if let Ok(done) = tokio::time::timeout_at(next_check.into(), &mut work).await {
            return Ok(done);
        }
    }
}

/// Throws its switch when dropped, so that dropping a future stops the work behind it.
pub(crate) struct StopOnDrop(pub(crate) Cancel);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
