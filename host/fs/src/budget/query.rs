//! The memory of one query, which its threads share.
//!
//! A query allocates in many small pieces, and the budget has one lock for the whole host. So the
//! query counts its pieces in an atomic of its own, and grows its charge in large steps. The charge
//! stays at its peak until the query ends, as the allocator mostly keeps freed memory that long too.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Charge, MemoryBudget, Purpose};
use crate::{Cancel, Error};

/// A query's charge grows by multiples of this. Its first step is free, so that a small query never
/// touches the budget's lock; the bound on queries in flight bounds those.
const STEP: usize = 256 << 10;
/// If each thread kept what a query of over this fraction of the budget freed, the sum would matter.
const LARGE_FRACTION: usize = 256;

/// What one query holds of a [`MemoryBudget`]. Clones share it.
#[derive(Clone, Debug)]
pub struct QueryMemory(Arc<Counts>);

#[derive(Debug)]
struct Counts {
    budget: MemoryBudget,
    cancel: Cancel,
    used: AtomicUsize,
    granted: AtomicUsize,
    charge: Mutex<Option<Charge>>,
}

impl Drop for Counts {
    /// The charge goes after this, so the next query starts only once the memory is really free.
    fn drop(&mut self) {
        if self
            .charge
            .get_mut()
            .as_ref()
            .is_some_and(|charge| charge.bytes() > self.budget.limit() / LARGE_FRACTION)
        {
            MemoryBudget::release_freed_memory();
        }
    }
}

impl QueryMemory {
    /// Starts counting for a query that stops when `cancel` says.
    pub fn new(budget: &MemoryBudget, cancel: &Cancel) -> Self {
        let (budget, cancel) = (budget.clone(), cancel.clone());
        Self(Arc::new(Counts { budget, cancel, used: 0.into(), granted: STEP.into(), charge: None.into() }))
    }

    /// A charge of no bytes yet. Keep it beside what it counts, such as a listing or a page.
    pub fn charge(&self) -> QueryCharge {
        QueryCharge { memory: self.clone(), bytes: 0 }
    }

    #[cold]
    fn cover(&self, used: usize) -> Result<(), Error> {
        let Counts { budget, cancel, granted, charge, .. } = &*self.0;
        let mut charge = charge.lock();
        let more = used.saturating_sub(granted.load(Relaxed)).next_multiple_of(STEP);
        if more > 0 {
            charge.get_or_insert_with(|| budget.charge(Purpose::Query)).grow(more, cancel)?;
            granted.fetch_add(more, Relaxed);
        }
        Ok(())
    }
}

/// Part of a query's memory, which the query may use again once this is dropped.
#[derive(Debug)]
#[must_use]
pub struct QueryCharge {
    memory: QueryMemory,
    bytes: usize,
}

impl QueryCharge {
    /// Adds `more` bytes. It may wait for other queries, so hold no lock that they need. It fails
    /// with `limit-exceeded`, or as the query's [`Cancel`] does.
    #[inline]
    pub fn grow(&mut self, more: usize) -> Result<(), Error> {
        self.bytes += more;
        let used = self.memory.0.used.fetch_add(more, Relaxed) + more;
        if used <= self.memory.0.granted.load(Relaxed) { Ok(()) } else { self.memory.cover(used) }
    }

    /// Grows to `bytes` unless it holds that much already, which suits a buffer that is reused.
    #[inline]
    pub fn grow_to(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes { self.grow(bytes - self.bytes) } else { Ok(()) }
    }
}

impl Drop for QueryCharge {
    fn drop(&mut self) {
        self.memory.0.used.fetch_sub(self.bytes, Relaxed);
    }
}
