//! One limit on all of a guest's memories and tables together.

use wasmtime::{ResourceLimiter, Result};

use crate::limits::{CORE_INSTANCES, MEMORIES, TABLE_ELEMENTS, TABLES};

pub(super) struct MemoryLimit {
    pub(super) most: usize,
    pub(super) used: usize,
    /// Growth fails as a value, which a guest may survive. If it does not, this is why.
    pub(super) was_reached: bool,
}

impl MemoryLimit {
    fn grow(&mut self, bytes: usize) -> bool {
        let fits = self.used.saturating_add(bytes) <= self.most;
        self.used += if fits { bytes } else { 0 };
        self.was_reached |= !fits;
        fits
    }
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        declared_most: Option<usize>,
    ) -> Result<bool> {
        Ok(declared_most.is_none_or(|most| desired <= most) && self.grow(desired - current))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        declared_most: Option<usize>,
    ) -> Result<bool> {
        self.was_reached |= desired > TABLE_ELEMENTS;
        let is_allowed = desired <= declared_most.unwrap_or(usize::MAX).min(TABLE_ELEMENTS);
        Ok(is_allowed && self.grow((desired - current) * size_of::<usize>()))
    }

    fn memories(&self) -> usize {
        MEMORIES
    }

    fn tables(&self) -> usize {
        TABLES
    }

    fn instances(&self) -> usize {
        CORE_INSTANCES
    }
}
