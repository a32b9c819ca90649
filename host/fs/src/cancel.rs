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
    /// The earliest that it can pass, and the limit on this thread's processor time.
    processor_deadline: Option<(Instant, Duration)>,
}

#[derive(Debug, Default)]
struct Switch {
    thrown: AtomicBool,
    parents: [Option<Arc<Switch>>; 2],
}

impl Switch {
    fn is_thrown(&self) -> bool {
        self.thrown.load(Ordering::Relaxed) || self.parents.iter().flatten().any(|parent| parent.is_thrown())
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

    /// The same switch, for work on this thread that may take only so much of the processor.
    pub(crate) fn with_processor_time(self, most: Duration) -> Self {
        Self { processor_deadline: Some((Instant::now() + most, processor_time() + most)), ..self }
    }

    /// A switch that stops with this one, and can be thrown without stopping it.
    #[must_use]
    pub fn child(&self) -> Self {
        let switch = Switch { thrown: AtomicBool::new(false), parents: [Some(self.switch.clone()), None] };
        Self { switch: Arc::new(switch), ..*self }
    }

    /// A [child](Self::child) of both switches, with the earlier of their deadlines.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        let parents = [self, other].map(|parent| Some(parent.switch.clone()));
        let switch = Arc::new(Switch { thrown: AtomicBool::new(false), parents });
        Self { switch, deadline: self.deadline.into_iter().chain(other.deadline).min(), ..*self }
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
        let is_spent = |(earliest, most)| Instant::now() >= earliest && processor_time() >= most;
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.processor_deadline.is_some_and(is_spent)
        {
            Err(Error::TimedOut)
        } else if self.switch.is_thrown() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

fn processor_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Checks a [`Cancel`] in proportion to the work done, since reading the clock is not free.
pub(crate) struct PacedCancel {
    cancel: Cancel,
    spent: usize,
}

impl PacedCancel {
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
