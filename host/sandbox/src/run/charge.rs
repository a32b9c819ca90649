//! A guest's share of the host's [`MemoryBudget`].
//!
//! Its memories, its tables, its last answer, and the output and value that are kept for its report all
//! grow one charge. The budget lets only one run grow when memory is short, so separate charges could block
//! each other.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Duration;

use transom_fs::{Charge, Error, MemoryBudget, Purpose};

/// How often a guest that waits for memory asks again.
const RETRY: Duration = Duration::from_millis(2);
const SMALL_ANSWER: usize = 256 << 10;

/// Clones share the charge, which is given back when the last is dropped.
#[derive(Clone)]
pub(crate) struct GuestCharge(Arc<Mutex<Holding>>);

struct Holding {
    charge: Charge,
    /// The part of the charge that is for the last query's answer.
    answer_bytes: usize,
    is_running: bool,
    is_waiting: bool,
}

impl GuestCharge {
    /// A charge of no bytes, for an instance that is not running.
    pub(super) fn new(budget: &MemoryBudget) -> Self {
        let charge = budget.charge(Purpose::Kept);
        Self(Arc::new(Mutex::new(Holding { charge, answer_bytes: 0, is_running: false, is_waiting: false })))
    }

    fn lock(&self) -> MutexGuard<'_, Holding> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on others may wait for this memory, since it will be given back or kept soon.
    pub(super) fn set_running(&self, most: usize) {
        let mut holding = self.lock();
        (holding.is_running, holding.is_waiting) = (true, false);
        holding.charge.set_purpose(Purpose::Run { most });
    }

    /// From now on the instance stays until it is evicted.
    pub(crate) fn set_kept(&self) {
        let mut holding = self.lock();
        holding.is_running = false;
        holding.charge.set_purpose(Purpose::Kept);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.lock().charge.bytes()
    }

    /// Whether the last request for more is still unanswered.
    pub(super) fn is_waiting(&self) -> bool {
        self.lock().is_waiting
    }

    /// Only a run waits or is refused. A policy component is just counted: a query is waiting for
    /// its verdict, and a refusal would fail every query of its view.
    pub(super) fn poll_grow(&self, more: usize) -> Poll<Result<(), Error>> {
        let holding = &mut *self.lock();
        if !holding.is_running {
            holding.charge.set(holding.charge.bytes() + more);
            return Poll::Ready(Ok(()));
        }
        let answer = holding.charge.poll_grow(more);
        holding.is_waiting = answer.is_pending();
        answer
    }

    /// Waits for `more` bytes. The run's deadline ends the wait by dropping the future.
    pub(crate) async fn grow(&self, more: usize) -> Result<(), Error> {
        loop {
            if let Poll::Ready(result) = self.poll_grow(more) {
                return result;
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    pub(super) fn try_grow(&self, more: usize) -> Result<(), Error> {
        self.lock().charge.try_grow(more)
    }

    /// Counts an answer that exists already, in place of the last. A small one is not worth the
    /// budget's lock.
    pub(crate) fn hold_answer(&self, bytes: usize) {
        let (holding, bytes) = (&mut *self.lock(), if bytes < SMALL_ANSWER { 0 } else { bytes });
        let last = std::mem::replace(&mut holding.answer_bytes, bytes);
        if last != bytes {
            holding.charge.set(holding.charge.bytes() - last + bytes);
        }
    }

    pub(crate) fn shrink(&self, less: usize) {
        let charge = &mut self.lock().charge;
        charge.set(charge.bytes() - less);
    }
}
