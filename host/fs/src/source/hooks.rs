//! Embedders' hooks, and the memory that asks each about an entry only once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::index::Snapshot;
use crate::tree::Id;
use crate::{Error, FsAccess, HookError, Kind, Verdict, policy};

/// Past this many, the verdicts that are kept by path are forgotten.
const MOST_PATHS: usize = 1 << 20;

/// Verdicts on entries that have no [`Id`], because the index does not keep them.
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

/// A hook of the workspace itself, which the door asks.
pub(crate) struct Remembered {
    hook: Box<dyn FsAccess>,
    verdicts: Mutex<ByPath>,
}

impl Remembered {
    pub(crate) fn new(hook: Box<dyn FsAccess>) -> Self {
        Self { hook, verdicts: Mutex::default() }
    }

    pub(crate) fn forget(&self) {
        *self.verdicts.lock() = ByPath::default();
    }
}

impl FsAccess for Remembered {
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

/// One narrowing of a view.
pub(crate) struct Layer {
    pub(crate) hook: Arc<dyn FsAccess>,
    pub(crate) refreshes: AtomicU64,
    memory: Mutex<Option<Arc<Memory>>>,
}

impl Layer {
    pub(crate) fn new(hook: Arc<dyn FsAccess>) -> Self {
        Self { hook, refreshes: AtomicU64::new(0), memory: Mutex::default() }
    }

    /// The memory for one query. `era` counts the refreshes of this layer and all that it narrows.
    pub(crate) fn memory(&self, era: u64, snapshot: Option<&Snapshot>) -> Arc<Memory> {
        let mut latest = self.memory.lock();
        let same_era = latest.as_ref().filter(|memory| memory.era == era);
        let (numbering, bytes) =
            snapshot.map(|snapshot| (snapshot.numbering, snapshot.ids as usize / 4 + 1)).unzip();
        let same_ids = same_era.filter(|memory| {
            numbering.is_none() || memory.numbering.is_none() || memory.numbering == numbering
        });
        let bytes = bytes.unwrap_or(0);
        if let Some(memory) = same_ids.filter(|memory| memory.cells.len() >= bytes) {
            return memory.clone();
        }
        let known = same_ids.into_iter().flat_map(|memory| &memory.cells).map(|cell| cell.load(Relaxed));
        let memory = Memory {
            hook: self.hook.clone(),
            era,
            numbering,
            cells: known.chain(std::iter::repeat(0)).take(bytes + bytes / 16).map(AtomicU8::new).collect(),
            rest: same_ids.map(|memory| memory.rest.clone()).unwrap_or_default(),
        };
        latest.insert(Arc::new(memory)).clone()
    }
}

const ALLOW: u8 = 1;
const HIDE: u8 = 2;
const DENY: u8 = 3;

/// A hook with its verdicts: two bits for each entry of the warm tree.
pub(crate) struct Memory {
    hook: Arc<dyn FsAccess>,
    era: u64,
    numbering: Option<u64>,
    cells: Box<[AtomicU8]>,
    rest: Arc<Mutex<Rest>>,
}

#[derive(Default)]
struct Rest {
    by_path: ByPath,
    /// Most hooks deny for one reason, so only the others are listed.
    usual_reason: Option<Arc<str>>,
    other_reasons: HashMap<Id, Arc<str>>,
}

impl Rest {
    fn denial(&self, id: Id) -> Option<Verdict> {
        self.other_reasons.get(&id).or(self.usual_reason.as_ref()).cloned().map(Verdict::Deny)
    }
}

impl Memory {
    #[inline]
    fn cell(&self, id: Id) -> Option<(&AtomicU8, u32)> {
        self.cells.get(id as usize / 4).filter(|_| id != 0).map(|cell| (cell, id % 4 * 2))
    }

    #[inline]
    fn get(&self, id: Id) -> u8 {
        self.cell(id).map_or(0, |(cell, shift)| (cell.load(Relaxed) >> shift) & 3)
    }

    fn set(&self, id: Id, value: u8) {
        if let Some((cell, shift)) = self.cell(id) {
            cell.fetch_or(value << shift, Relaxed);
        }
    }

    /// A verdict that needs no lock to recall.
    #[inline]
    pub(super) fn recall(&self, id: Id) -> Option<Verdict> {
        match self.get(id) {
            ALLOW => Some(Verdict::Allow),
            HIDE => Some(Verdict::Hide),
            _ => None,
        }
    }

    /// The lock is held while the hook runs, so that two threads never ask the same thing.
    pub(super) fn ask(&self, id: Id, path: &str, kind: Kind) -> Result<Verdict, Error> {
        let mut rest = self.rest.lock();
        if let Some(verdict) = if self.get(id) == DENY { rest.denial(id) } else { self.recall(id) } {
            return Ok(verdict);
        }
        let verdict =
            rest.by_path.get(path, kind).map_or_else(|| policy::ask(&*self.hook, path, kind), Ok)?;
        match &verdict {
            _ if self.cell(id).is_none() => rest.by_path.insert(path, kind, &verdict),
            Verdict::Allow => self.set(id, ALLOW),
            Verdict::Hide => self.set(id, HIDE),
            Verdict::Deny(reason) => {
                if rest.usual_reason.get_or_insert_with(|| reason.clone()) != reason {
                    rest.other_reasons.insert(id, reason.clone());
                }
                self.set(id, DENY);
            }
        }
        Ok(verdict)
    }

    pub(super) fn is_quiet(&self, directory: Id) -> bool {
        self.get(directory) == ALLOW
    }

    pub(super) fn mark_quiet(&self, directory: Id) {
        self.set(directory, ALLOW);
    }
}
