//! The switch by which Ctrl-C or a task's cancellation stops a native call.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Stops the calls that were given it.
#[pyclass(frozen, module = "transom._native")]
pub(crate) struct Cancel {
    pub(crate) switch: transom::Cancel,
    /// When the work was asked for. The first call takes it, since only that one waited for a thread.
    asked_at: Mutex<Option<Instant>>,
}

impl Cancel {
    /// What is left of `limit` after the wait for a thread.
    pub(crate) fn time_left(&self, limit: Duration) -> Duration {
        let asked_at = self.asked_at.lock().unwrap_or_else(PoisonError::into_inner).take();
        limit.saturating_sub(asked_at.map_or(Duration::ZERO, |at| at.elapsed()))
    }

    /// The switch, with a deadline once `limit` is spent.
    pub(crate) fn within(&self, limit: Duration) -> transom::Cancel {
        self.switch.clone().with_timeout(self.time_left(limit))
    }
}

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self { switch: transom::Cancel::new(), asked_at: Mutex::new(Some(Instant::now())) }
    }

    fn cancel(&self) {
        self.switch.cancel();
    }
}
