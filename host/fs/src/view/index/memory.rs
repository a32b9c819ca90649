//! The bound on an index's memory, and its part in the host's budget.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::{Charge, MemoryBudget, Purpose};

/// By default an index may take one part in so many of the host's budget. It never takes over half.
const DEFAULT_SHARE: usize = 4;

pub(in crate::view) struct IndexMemory {
    budget: MemoryBudget,
    /// What the operator set.
    most: Option<usize>,
    charge: Mutex<Charge>,
    /// Set while the indexer holds more than the installed tree takes.
    is_busy: AtomicBool,
    ran_out: AtomicBool,
}

impl IndexMemory {
    pub(crate) fn new(budget: &MemoryBudget, most: Option<usize>) -> Self {
        let (charge, (is_busy, ran_out)) = (Mutex::new(budget.charge(Purpose::Kept)), Default::default());
        Self { budget: budget.clone(), most, charge, is_busy, ran_out }
    }

    /// The most that the index may take.
    pub(super) fn limit(&self) -> usize {
        let total = self.budget.limit();
        self.most.map_or(total / DEFAULT_SHARE, |most| most.min(total / 2))
    }

    /// Whether one part of the index may grow to `part` bytes of the `room` that it has, so that the index
    /// holds `total` in all. If so, the host's budget is charged.
    pub(super) fn admit(&self, part: usize, room: usize, total: usize) -> bool {
        let mut charge = self.charge.lock();
        let more = total.saturating_sub(charge.bytes());
        let fits = part <= room && (more == 0 || charge.try_grow(more).is_ok());
        self.ran_out.fetch_or(!fits, Relaxed);
        fits
    }

    /// Starts a rebuild or a fill. A rebuild finds out anew whether everything fits.
    pub(super) fn begin_work(&self, is_rebuild: bool) {
        self.is_busy.store(true, Relaxed);
        self.ran_out.fetch_and(!is_rebuild, Relaxed);
    }

    /// Gives back all but what the installed tree takes.
    pub(super) fn end_work(&self, bytes: usize) {
        self.is_busy.store(false, Relaxed);
        self.charge.lock().set(bytes);
    }

    pub(super) fn settle_unless_busy(&self, bytes: usize) {
        if !self.is_busy.load(Relaxed) {
            self.charge.lock().set(bytes);
        }
    }

    pub(super) fn ran_out(&self) -> bool {
        self.ran_out.load(Relaxed)
    }
}
