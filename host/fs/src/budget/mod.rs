//! One bound on the memory that guests, repls, queries and the index hold together.
//!
//! A [`MemoryBudget`] only counts. Whoever is about to allocate much first grows a [`Charge`], and
//! dropping the charge gives the bytes back. When the budget is short, the request waits for other
//! work to end, or state that can be spared is [evicted](Evict), or the request is refused with
//! `limit-exceeded`. `ledger` has the rules that choose among those, `query` lets the threads of one
//! query share a charge cheaply, `cache` keeps what can be made again, and `usable` finds the default limit.

pub(crate) mod cache;
mod ledger;
mod query;
#[cfg(test)]
mod tests;
mod usable;

use std::sync::{Arc, LazyLock, Weak};
use std::task::Poll;
use std::time::Duration;

pub use ledger::Purpose;
use ledger::{Account, Decision, Ledger};
use parking_lot::{Condvar, Mutex};
pub use query::{QueryCharge, QueryMemory};

use crate::{Cancel, Error};

/// How soon a thread that waits for memory learns that it was cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(5);

/// The memory that a host's guests, repls, queries and indexes may hold together. Clones share it.
#[derive(Clone)]
pub struct MemoryBudget(Arc<Shared>);

struct Shared {
    limit: usize,
    ledger: Mutex<Ledger>,
    released: Condvar,
    evictors: Mutex<Vec<Weak<dyn Evict>>>,
}

/// The owner of state that may be dropped to make room, such as idle interpreters.
pub trait Evict: Send + Sync {
    /// Drops the item that is easiest to spare, and with it its [`Charge`]. False if there is none.
    fn evict_one(&self) -> bool;
}

impl MemoryBudget {
    /// A budget of `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let ledger = Mutex::new(Ledger::new(limit));
        Self(Arc::new(Shared { limit, ledger, released: Condvar::new(), evictors: Mutex::default() }))
    }

    /// The budget that everything in this process shares unless it is given another.
    pub fn for_process() -> Self {
        static BUDGET: LazyLock<MemoryBudget> =
            LazyLock::new(|| MemoryBudget::new(MemoryBudget::default_limit()));
        BUDGET.clone()
    }

    /// Half of what this process may use, by the machine, its control groups and its own limits.
    pub fn default_limit() -> usize {
        static LIMIT: LazyLock<usize> = LazyLock::new(|| usable::usable_memory() / 2);
        *LIMIT
    }

    /// Asks the allocator to give the system what the process has freed. glibc otherwise keeps it in
    /// the arena of each thread that used it. It takes a millisecond or more.
    pub fn release_freed_memory() {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            // SAFETY: this is glibc's signature, and the function takes any value on any thread.
            unsafe extern "C" {
                safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
            }
            malloc_trim(0);
        }
    }

    /// The most bytes that may be charged.
    pub fn limit(&self) -> usize {
        self.0.limit
    }

    /// The bytes that are charged now.
    pub fn used(&self) -> usize {
        self.0.ledger.lock().used()
    }

    /// A charge of no bytes yet.
    pub fn charge(&self, purpose: Purpose) -> Charge {
        Charge { budget: self.clone(), account: Account::new(purpose) }
    }

    /// Asks `evictor` to make room whenever the budget is short, for as long as it lives.
    pub fn add_evictor(&self, evictor: Weak<dyn Evict>) {
        let mut evictors = self.0.evictors.lock();
        evictors.retain(|evictor| evictor.strong_count() > 0);
        evictors.push(evictor);
    }

    /// No lock is held while an evictor runs, since it drops charges.
    fn evict_one(&self) -> bool {
        let evictors = self.0.evictors.lock().clone();
        evictors.iter().filter_map(Weak::upgrade).any(|evictor| evictor.evict_one())
    }

    fn exceeded(&self) -> Error {
        Error::LimitExceeded { limit: "bytes of total memory", value: self.limit() as u64 }
    }
}

impl std::fmt::Debug for MemoryBudget {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("MemoryBudget").field("limit", &self.limit()).field("used", &self.used()).finish()
    }
}

/// Bytes that count against a [`MemoryBudget`] until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Charge {
    budget: MemoryBudget,
    account: Account,
}

impl Charge {
    /// The bytes that it holds.
    pub fn bytes(&self) -> usize {
        self.account.bytes
    }

    /// Adds `more` bytes, and blocks until they are free or `cancel` says to stop. A charge for
    /// [`Purpose::Kept`] never blocks.
    pub fn grow(&mut self, more: usize, cancel: &Cancel) -> Result<(), Error> {
        loop {
            if let Poll::Ready(result) = self.poll_grow(more) {
                return result;
            }
            let mut ledger = self.budget.0.ledger.lock();
            cancel.check().inspect_err(|_| ledger.set_waiting(&mut self.account, false))?;
            self.budget.0.released.wait_for(&mut ledger, CANCEL_CHECK);
        }
    }

    /// Adds `more` bytes if they are free now.
    pub fn try_grow(&mut self, more: usize) -> Result<(), Error> {
        let Poll::Ready(result) = self.poll_grow(more) else {
            self.budget.0.ledger.lock().set_waiting(&mut self.account, false);
            return Err(self.budget.exceeded());
        };
        result
    }

    /// One step of [`Self::grow`], for a caller that must not block. After `Pending`, nothing wakes
    /// the caller: it should ask again in a few milliseconds.
    pub fn poll_grow(&mut self, more: usize) -> Poll<Result<(), Error>> {
        // After a vain try at evicting it asks once more, since another thread may have just evicted.
        let mut may_evict = true;
        loop {
            let decision = self.budget.0.ledger.lock().request(&mut self.account, more);
            // Other queries end soon, so a query waits for them. Other guests may not, so a guest evicts.
            match (decision, self.account.purpose) {
                (Decision::Granted, _) => return Poll::Ready(Ok(())),
                (Decision::Full, Purpose::Query) | (Decision::Full | Decision::Wait, Purpose::Run { .. })
                    if may_evict =>
                {
                    may_evict = self.budget.evict_one()
                }
                (Decision::Wait, _) => return Poll::Pending,
                (Decision::Full | Decision::TooLarge, _) => return Poll::Ready(Err(self.budget.exceeded())),
            }
        }
    }

    /// Makes it hold exactly `bytes`, even past the limit. That suits giving memory back, and
    /// counting memory that is already allocated, which then holds back other work.
    pub fn set(&mut self, bytes: usize) {
        self.budget.0.ledger.lock().set_bytes(&mut self.account, bytes);
        self.budget.0.released.notify_all();
    }

    /// Holds the same bytes for another purpose, as when an interpreter falls idle.
    pub fn set_purpose(&mut self, purpose: Purpose) {
        let (mut ledger, bytes) = (self.budget.0.ledger.lock(), self.account.bytes);
        ledger.close(&mut self.account);
        self.account.purpose = purpose;
        ledger.set_bytes(&mut self.account, bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.0.ledger.lock().close(&mut self.account);
        self.budget.0.released.notify_all();
    }
}
