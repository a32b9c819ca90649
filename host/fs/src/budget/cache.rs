//! What is kept in memory between reads, such as git's objects and documents' text, and how that is counted.
//!
//! Each cache has its own bound. Whatever is read whole, cached or not, also holds a charge against the
//! workspace's memory budget, and the caches give way when that runs short.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::Arc;

use clru::{CLruCache, CLruCacheConfig, WeightScale};
use parking_lot::Mutex;

use crate::fault::Fault;
use crate::{Charge, Evict, MemoryBudget, Purpose};

/// About what a cache spends on each item, beside the item's own bytes.
const ITEM_OVERHEAD: usize = 200;

/// Counts `bytes` that are about to be allocated. It never waits, since its query holds memory too.
pub(crate) fn charge(budget: &MemoryBudget, bytes: usize) -> Result<Charge, Fault> {
    let mut charge = budget.charge(Purpose::Query);
    charge.try_grow(bytes + ITEM_OVERHEAD)?;
    // It may outlive the query, so no other query should wait for it.
    charge.set_purpose(Purpose::Kept);
    Ok(charge)
}

struct ByCharge;

impl<K, V: AsRef<Charge>> WeightScale<K, Arc<V>> for ByCharge {
    fn weight(&self, _: &K, value: &Arc<V>) -> usize {
        V::as_ref(value).bytes()
    }
}

/// Drops the least recently used items to stay within a number of bytes.
pub(crate) struct Cache<K, V: AsRef<Charge>>(
    Mutex<CLruCache<K, Arc<V>, foldhash::fast::RandomState, ByCharge>>,
);

impl<K: Clone + Eq + Hash + Send + 'static, V: AsRef<Charge> + Send + Sync + 'static> Cache<K, V> {
    pub(crate) fn new(most_bytes: usize) -> Arc<Self> {
        let config = CLruCacheConfig::new(NonZeroUsize::MIN.saturating_add(most_bytes));
        let items = CLruCache::with_config(config.with_hasher(Default::default()).with_scale(ByCharge));
        Arc::new(Self(Mutex::new(items)))
    }

    pub(crate) fn give_way_in(self: &Arc<Self>, budget: &MemoryBudget) {
        budget.add_evictor(Arc::<Self>::downgrade(self));
    }

    pub(crate) fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().get(key).cloned()
    }

    /// An item that is larger than the whole cache is not kept.
    pub(crate) fn insert(&self, key: K, value: &Arc<V>) {
        _ = self.0.lock().put_with_weight(key, value.clone());
    }
}

impl<K: Clone + Eq + Hash + Send, V: AsRef<Charge> + Send + Sync> Evict for Cache<K, V> {
    fn evict_one(&self) -> bool {
        self.0.lock().pop_back().is_some()
    }
}
