//! Remembers outlines, so that a name which thousands of files use costs their parsing only once.
//!
//! An outline is found by a hash of its file's text. So it is never stale, and only a caller who has just read
//! that text can reach it. The hash has a secret key, so nobody can make two texts collide.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::{Definitions, OutlineError, Outliner, Source};
use crate::budget::cache::{Cache, charge};
use crate::{Charge, MemoryBudget, Purpose};

/// It holds about a million definitions.
const MOST_BYTES: usize = 128 << 20;
/// It takes at most this fraction of the memory budget.
const BUDGET_FRACTION: usize = 8;

/// A language, and the length and the hash of a text.
type Key = (&'static str, usize, u64);

pub(crate) struct CachedOutliner {
    pub(crate) outliner: Box<dyn Outliner>,
    hasher: RandomState,
    cache: Arc<Cache<Key, Outlined>>,
    budget: MemoryBudget,
}

/// What came of one text.
pub(crate) struct Outlined {
    pub(crate) result: Result<Definitions, OutlineError>,
    charge: Charge,
}

impl AsRef<Charge> for Outlined {
    fn as_ref(&self) -> &Charge {
        &self.charge
    }
}

impl CachedOutliner {
    pub(crate) fn new(outliner: Box<dyn Outliner>, budget: &MemoryBudget) -> Self {
        let cache = Cache::new(MOST_BYTES.min(budget.limit() / BUDGET_FRACTION));
        cache.give_way_in(budget);
        Self { outliner, hasher: RandomState::new(), cache, budget: budget.clone() }
    }

    pub(crate) fn outline(&self, source: &Source<'_>) -> Arc<Outlined> {
        let key = (source.language, source.text.len(), self.hasher.hash_one(source.text));
        if let Some(known) = self.cache.get(&key) {
            return known;
        }
        let result = self.outliner.outline(source);
        let is_lasting = !matches!(result, Err(OutlineError::Query(_) | OutlineError::OutOfMemory(_)));
        let bytes = result.as_ref().map_or(0, Definitions::heap_bytes);
        match charge(&self.budget, bytes).ok().filter(|_| is_lasting) {
            Some(charge) => {
                let outlined = Arc::new(Outlined { result, charge });
                self.cache.insert(key, &outlined);
                outlined
            }
            None => Arc::new(Outlined { result, charge: self.budget.charge(Purpose::Kept) }),
        }
    }
}
