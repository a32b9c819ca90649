//! One limit on all of a guest's memories and tables together.
//!
//! Wasmtime asks before it grows any of them. Growth must fit the guest's own limit, and then the
//! host's budget, for which it may wait. A refusal reaches the guest as a failed allocation, and its
//! cause is remembered for the report in case the guest then fails.

use transom_fs::Error;
use wasmtime::{ResourceLimiterAsync, Result};

use super::GuestCharge;
use crate::limits::{CORE_INSTANCES, MEMORIES, TABLE_ELEMENTS, TABLES};

/// Why a memory or a table did not grow.
pub(super) enum Shortage {
    Bytes,
    /// The host's budget refused it, for this reason.
    Budget(Error),
    TableElements,
    Host,
}

type Reserve = Box<dyn FnMut(usize) -> Result<(), Error> + Send>;

pub(crate) struct MemoryLimit {
    pub(super) most: usize,
    pub(super) used: usize,
    /// Growth fails as a value, which a guest may survive. If it does not, this is why.
    pub(super) shortage: Option<Shortage>,
    /// None until the guest is first run.
    pub(super) charge: Option<GuestCharge>,
    /// A parser has this instead, which charges its query for the total that it is about to hold.
    pub(crate) reserve: Option<Reserve>,
    /// What the growth that is under way was granted.
    granted: usize,
}

impl MemoryLimit {
    pub(super) fn new(most: usize) -> Self {
        Self { most, used: 0, shortage: None, charge: None, reserve: None, granted: 0 }
    }

    /// Names the limit that was reached, if any.
    pub(crate) fn describe_shortage(&self) -> Option<String> {
        self.shortage.as_ref().map(|shortage| match shortage {
            Shortage::Budget(refusal) => with_advice(refusal.to_string()),
            Shortage::Bytes => format!("over the memory limit of {} bytes", self.most),
            Shortage::TableElements => format!("over the limit of {TABLE_ELEMENTS} elements in a table"),
            Shortage::Host => with_advice("the host has no more to give".into()),
        })
    }

    /// Whether it was the guest's own limit that was reached, and not the host's.
    pub(crate) fn is_over_own_limit(&self) -> bool {
        matches!(self.shortage, Some(Shortage::Bytes | Shortage::TableElements))
    }

    /// Whether the guest may hold `bytes` more.
    pub(crate) async fn grow(&mut self, bytes: usize) -> bool {
        if self.used.saturating_add(bytes) > self.most {
            self.shortage = Some(Shortage::Bytes);
            return false;
        }
        let charged = match (&self.charge, &mut self.reserve) {
            (Some(charge), _) => charge.grow(bytes).await,
            (None, Some(reserve)) => reserve(self.used + bytes),
            (None, None) => Ok(()),
        };
        if let Err(refusal) = charged {
            self.shortage = Some(Shortage::Budget(refusal));
            return false;
        }
        (self.used, self.granted) = (self.used + bytes, bytes);
        true
    }
}

/// A limit on the process also sets the default total, so it may be the one to raise.
fn with_advice(why: String) -> String {
    crate::engine::memory_cap_advice().into_iter().fold(why, |why, advice| format!("{why}; {advice}"))
}

#[async_trait::async_trait]
impl ResourceLimiterAsync for MemoryLimit {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        declared_most: Option<usize>,
    ) -> Result<bool> {
        self.granted = 0;
        Ok(declared_most.is_none_or(|most| desired <= most) && self.grow(desired - current).await)
    }

    /// Wasmtime also calls this, without asking first, for a size that no memory can have.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        let is_systems =
            error.chain().any(|cause| cause.is::<rustix::io::Errno>() || cause.is::<std::io::Error>());
        let unused = if is_systems { std::mem::take(&mut self.granted) } else { 0 };
        self.used -= unused;
        self.charge.iter().for_each(|charge| charge.shrink(unused));
        self.shortage = Some(if is_systems { Shortage::Host } else { Shortage::Bytes });
        Ok(())
    }

    async fn table_growing(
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
            && self.grow((desired - current) * size_of::<usize>()).await)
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
