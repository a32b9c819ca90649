//! Embedders' hooks, each asked about an entry only once.
//!
//! A hook may be slow, and a host may have a thousand tenants. So a view's hook keeps its verdicts in two
//! bits for each entry of the index, found by the entry's id. Entries that the index does not hold are
//! kept by path.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::index::IdRange;
use super::tree::{EntryId, SubtreeId};
use crate::{Error, FsAccess, HookError, Kind, Verdict, hook};

/// Past this many, the verdicts that are kept by path are forgotten.
const MOST_PATHS: usize = 1 << 20;

#[derive(Default)]
struct ByPath(HashMap<Box<str>, (Kind, Verdict)>);

impl ByPath {
    fn get(&self, path: &str, kind: Kind) -> Option<Verdict> {
        self.0.get(path).filter(|(was, _)| *was == kind).map(|(_, verdict)| verdict.clone())
    }

    fn insert(&mut self, path: &str, kind: Kind, verdict: &Verdict) {
        if self.0.len() >= MOST_PATHS {
            self.0.clear();
        }
        self.0.insert(path.into(), (kind, verdict.clone()));
    }
}

/// A hook of the workspace itself. It judges entries before they have ids, so it goes by path alone.
pub(super) struct CachedHook {
    hook: Box<dyn FsAccess>,
    verdicts: Mutex<ByPath>,
}

impl CachedHook {
    pub(super) fn new(hook: Box<dyn FsAccess>) -> Self {
        Self { hook, verdicts: Mutex::default() }
    }

    pub(super) fn forget(&self) {
        *self.verdicts.lock() = ByPath::default();
    }
}

impl FsAccess for CachedHook {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        let mut verdicts = self.verdicts.lock();
        if let Some(verdict) = verdicts.get(path, kind) {
            return Ok(verdict);
        }
        self.hook.check(path, kind).inspect(|verdict| verdicts.insert(path, kind, verdict))
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        self.hook.explain(path, kind)
    }
}

/// A hook that narrows a view.
pub(super) struct ViewHook {
    pub(super) hook: Arc<dyn FsAccess>,
    pub(super) refreshes: AtomicU64,
    latest: Mutex<Option<Arc<VerdictCache>>>,
}

impl ViewHook {
    pub(super) fn new(hook: Arc<dyn FsAccess>) -> Self {
        Self { hook, refreshes: AtomicU64::new(0), latest: Mutex::default() }
    }

    /// The cache for one query, with room for `ids`. It starts empty after a refresh, and after the ids were
    /// given anew. `refreshes` counts those of this hook and of all that it narrows.
    pub(super) fn cache(&self, refreshes: u64, ids: Option<IdRange>) -> Arc<VerdictCache> {
        let mut latest = self.latest.lock();
        let numbering = ids.map(|ids| ids.numbering);
        let has_same_ids =
            |cache: &VerdictCache| numbering.zip(cache.numbering).is_none_or(|(now, then)| now == then);
        let valid = latest.as_ref().filter(|cache| cache.refreshes == refreshes && has_same_ids(cache));
        let (entries, subtrees) = ids.map_or((0, 0), |ids| (ids.entries, ids.subtrees));
        if let Some(cache) =
            valid.filter(|cache| cache.verdicts.holds(entries) && cache.below.holds(subtrees))
        {
            return cache.clone();
        }
        let cache = VerdictCache {
            hook: self.hook.clone(),
            refreshes,
            numbering,
            verdicts: BitFields::grown(valid.map(|cache| &cache.verdicts), entries),
            below: BitFields::grown(valid.map(|cache| &cache.below), subtrees),
            rest: valid.map(|cache| cache.rest.clone()).unwrap_or_default(),
        };
        latest.insert(Arc::new(cache)).clone()
    }
}

/// A field of `BITS` bits for each id. Each starts as 0, and is set at most once.
struct BitFields<const BITS: u32>(Box<[AtomicU8]>);

impl<const BITS: u32> BitFields<BITS> {
    const PER_BYTE: u32 = 8 / BITS;

    /// With some room to spare, so that a few new files do not have it copied again.
    fn grown(earlier: Option<&Self>, ids: u32) -> Self {
        let bytes = ids.div_ceil(Self::PER_BYTE) as usize;
        let known = earlier.into_iter().flat_map(|earlier| &earlier.0).map(|byte| byte.load(Relaxed));
        Self(known.chain(std::iter::repeat(0)).take(bytes + bytes / 16).map(AtomicU8::new).collect())
    }

    fn holds(&self, ids: u32) -> bool {
        self.0.len() >= ids.div_ceil(Self::PER_BYTE) as usize
    }

    /// The id 0 has no field.
    #[inline]
    fn field(&self, id: u32) -> Option<(&AtomicU8, u32)> {
        self.0
            .get((id / Self::PER_BYTE) as usize)
            .filter(|_| id != 0)
            .map(|byte| (byte, id % Self::PER_BYTE * BITS))
    }

    #[inline]
    fn get(&self, id: u32) -> u8 {
        self.field(id).map_or(0, |(byte, shift)| (byte.load(Relaxed) >> shift) & ((1 << BITS) - 1))
    }

    fn set(&self, id: u32, value: u8) {
        self.field(id).inspect(|(byte, shift)| _ = byte.fetch_or(value << shift, Relaxed));
    }
}

/// A verdict as two bits hold it, without its reason.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CachedVerdict {
    Unknown = 0,
    Allow = 1,
    Hide = 2,
    Deny = 3,
}

/// What a view's hooks are known to do to all the entries of a subtree. Each case implies the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Below {
    Unknown = 0,
    /// They may hide some.
    NoDenials = 1,
    AllAllowed = 3,
}

/// A view's hook, with the verdicts that it has given.
pub(super) struct VerdictCache {
    hook: Arc<dyn FsAccess>,
    refreshes: u64,
    numbering: Option<u64>,
    /// By [`EntryId`].
    verdicts: BitFields<2>,
    /// By [`SubtreeId`]. Only the walk uses it.
    below: BitFields<2>,
    rest: Arc<Mutex<Rest>>,
}

/// What does not fit in two bits.
#[derive(Default)]
struct Rest {
    by_path: ByPath,
    /// Most hooks deny for one reason, so only the others are listed.
    usual_reason: Option<Arc<str>>,
    other_reasons: HashMap<EntryId, Arc<str>>,
}

impl VerdictCache {
    #[inline]
    pub(super) fn cached(&self, id: EntryId) -> CachedVerdict {
        use CachedVerdict::{Allow, Deny, Hide, Unknown};
        [Unknown, Allow, Hide, Deny][usize::from(self.verdicts.get(id))]
    }

    /// A verdict that needs no lock to recall.
    #[inline]
    pub(super) fn recall(&self, id: EntryId) -> Option<Verdict> {
        match self.cached(id) {
            CachedVerdict::Allow => Some(Verdict::Allow),
            CachedVerdict::Hide => Some(Verdict::Hide),
            CachedVerdict::Deny | CachedVerdict::Unknown => None,
        }
    }

    /// The lock is held while the hook runs, so that two threads never ask the same thing.
    pub(super) fn ask(&self, id: EntryId, path: &str, kind: Kind) -> Result<Verdict, Error> {
        let mut rest = self.rest.lock();
        let reason = rest.other_reasons.get(&id).or(rest.usual_reason.as_ref());
        let denial = reason.filter(|_| self.cached(id) == CachedVerdict::Deny).cloned().map(Verdict::Deny);
        if let Some(verdict) = denial.or_else(|| self.recall(id)) {
            return Ok(verdict);
        }
        let verdict = rest.by_path.get(path, kind).map_or_else(|| hook::ask(&*self.hook, path, kind), Ok)?;
        match &verdict {
            _ if self.verdicts.field(id).is_none() => rest.by_path.insert(path, kind, &verdict),
            Verdict::Allow => self.verdicts.set(id, CachedVerdict::Allow as u8),
            Verdict::Hide => self.verdicts.set(id, CachedVerdict::Hide as u8),
            Verdict::Deny(reason) => {
                if rest.usual_reason.get_or_insert_with(|| reason.clone()) != reason {
                    rest.other_reasons.insert(id, reason.clone());
                }
                self.verdicts.set(id, CachedVerdict::Deny as u8);
            }
        }
        Ok(verdict)
    }

    #[inline]
    pub(super) fn below(&self, subtree: SubtreeId) -> Below {
        use Below::{AllAllowed, NoDenials, Unknown};
        [Unknown, NoDenials, Unknown, AllAllowed][usize::from(self.below.get(subtree))]
    }

    pub(super) fn record_below(&self, subtree: SubtreeId, below: Below) {
        self.below.set(subtree, below as u8);
    }
}
