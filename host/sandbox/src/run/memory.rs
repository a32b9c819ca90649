//! One limit on all of a guest's memories and tables together.

use wasmtime::{ResourceLimiter, Result};

use crate::limits::{CORE_INSTANCES, MEMORIES, TABLE_ELEMENTS, TABLES};

/// Why a memory or a table did not grow.
#[derive(Clone, Copy)]
pub(super) enum Shortage {
    Bytes,
    TableElements,
    Host,
}

pub(super) struct MemoryLimit {
    pub(super) most: usize,
    pub(super) used: usize,
    /// Growth fails as a value, which a guest may survive. If it does not, this is why.
    pub(super) shortage: Option<Shortage>,
    /// What the growth that is under way was granted.
    granted: usize,
}

impl MemoryLimit {
    pub(super) fn new(most: usize) -> Self {
        Self { most, used: 0, shortage: None, granted: 0 }
    }

    /// Names the limit that was reached, if any.
    pub(super) fn complaint(&self) -> Option<String> {
        self.shortage.map(|shortage| match shortage {
            Shortage::Bytes => format!("over the memory limit of {} bytes", self.most),
            Shortage::TableElements => format!("over the limit of {TABLE_ELEMENTS} elements in a table"),
            Shortage::Host => "the host has no more to give".into(),
        })
    }

    fn grow(&mut self, bytes: usize) -> bool {
        let fits = self.used.saturating_add(bytes) <= self.most;
        match fits {
            true => (self.used, self.granted) = (self.used + bytes, bytes),
            false => self.shortage = Some(Shortage::Bytes),
        }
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
        self.granted = 0;
        Ok(declared_most.is_none_or(|most| desired <= most) && self.grow(desired - current))
    }

    /// Wasmtime also calls this, without asking first, for a size that no memory can have.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        let is_systems =
            error.chain().any(|cause| cause.is::<rustix::io::Errno>() || cause.is::<std::io::Error>());
        self.used -= if is_systems { std::mem::take(&mut self.granted) } else { 0 };
        self.shortage = Some(if is_systems { Shortage::Host } else { Shortage::Bytes });
        Ok(())
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        declared_most: Option<usize>,
    ) -> Result<bool> {
        if desired > TABLE_ELEMENTS {
            self.shortage = Some(Shortage::TableElements);
            return Ok(false);
        }
        Ok(declared_most.is_none_or(|most| desired <= most)
            && self.grow((desired - current) * size_of::<usize>()))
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
