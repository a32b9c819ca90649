//! Stopping work from outside.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::Error;

/// Stops work on request or at a deadline. Clones share one switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    switch: Arc<Switch>,
    deadline: Option<Instant>,
}

#[derive(Debug, Default)]
struct Switch {
    thrown: AtomicBool,
    parent: Option<Arc<Switch>>,
}

impl Switch {
    fn is_thrown(&self) -> bool {
        self.thrown.load(Ordering::Relaxed) || self.parent.as_deref().is_some_and(Self::is_thrown)
    }
}

impl Cancel {
    /// A switch that is not thrown, with no deadline.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same switch, with a deadline at most `timeout` from now.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.deadline = self.deadline.into_iter().chain(Instant::now().checked_add(timeout)).min();
        self
    }

    /// A switch that stops with this one, and can be thrown without stopping it.
    #[must_use]
    pub fn child(&self) -> Self {
        let switch = Switch { thrown: AtomicBool::new(false), parent: Some(self.switch.clone()) };
        Self { switch: Arc::new(switch), deadline: self.deadline }
    }

    /// Stops the work.
    pub fn cancel(&self) {
        self.switch.thrown.store(true, Ordering::Relaxed);
    }

    /// When the work times out, if ever.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Fails with [`Error::TimedOut`] or [`Error::Cancelled`] once the work should stop.
    pub fn check(&self) -> Result<(), Error> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::TimedOut)
        } else if self.switch.is_thrown() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

/// Checks a [`Cancel`] in proportion to the work done, since reading the clock is not free.
pub(crate) struct Pace {
    cancel: Cancel,
    spent: usize,
}

impl Pace {
    /// A unit is a few nanoseconds of work at worst.
    const UNITS_PER_CHECK: usize = 1 << 17;

    pub(crate) fn new(cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), spent: 0 }
    }

    #[inline]
    pub(crate) fn spend(&mut self, units: usize) -> Result<(), Error> {
        self.spent += units;
        if self.spent < Self::UNITS_PER_CHECK {
            return Ok(());
        }
        self.spent = 0;
        self.cancel.check()
    }
}
