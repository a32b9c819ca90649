//! A workspace's extractors: which files are theirs, and what is remembered of those files.
//!
//! A *document* is a file whose path matches some extractor's glob. `document` reads one, and is the only user of
//! the cache here.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::store::Stamp;
use crate::budget::cache::{Cache, charge};
use crate::extractor::Ending;
use crate::pattern::{Expansion, Folding, Glob, NameFilter, PatternSet};
use crate::{Charge, Error, Extractor, MemoryBudget, OpenError, compressed};

/// The cache of text takes at most this, and at most one part in so many of the host's budget.
const CACHED_TEXT: usize = 64 << 20;
const BUDGET_SHARE: usize = 16;
/// Room for about 10,000 failures.
const CACHED_FAILURES: usize = 4 << 20;
/// Enough for `a.pdf.gz.xz`.
const MOST_IN_TURN: usize = 3;

/// An extractor and its globs, as the builder was given them.
pub(super) type Registration = (Vec<String>, Arc<dyn Extractor>);

pub(super) struct Extractors {
    globs: PatternSet,
    /// One for each glob.
    extractors: Vec<Arc<dyn Extractor>>,
    budget: MemoryBudget,
    texts: Arc<Cache<String, Remembered>>,
    /// Those with no text. They are kept apart, since they are small and may have been slow to find.
    failures: Arc<Cache<String, Remembered>>,
}

/// How a document's text starts and, if that is all of it, how it ends.
pub(super) struct Remembered {
    stamp: Stamp,
    pub(super) text: Box<[u8]>,
    pub(super) ending: Option<Ending>,
    charge: Charge,
}

impl AsRef<Charge> for Remembered {
    fn as_ref(&self) -> &Charge {
        &self.charge
    }
}

impl Extractors {
    pub(super) fn new(registered: &[Registration], budget: &MemoryBudget) -> Result<Self, OpenError> {
        let (mut globs, mut extractors) = (PatternSet::new(Folding::Caseless), Vec::new());
        for (patterns, extractor) in registered {
            for pattern in patterns {
                add_glob(&mut globs, pattern).map_err(|why| {
                    OpenError::Policy(format!("the extractor's glob `{pattern}` is refused: {why}"))
                })?;
                extractors.push(extractor.clone());
            }
        }
        let share = budget.limit() / BUDGET_SHARE;
        let [texts, failures] = [CACHED_TEXT, CACHED_FAILURES].map(|most| Cache::new(most.min(share)));
        if !extractors.is_empty() {
            texts.give_way_in(budget);
            failures.give_way_in(budget);
        }
        Ok(Self { globs, extractors, budget: budget.clone(), texts, failures })
    }

    /// Stands for the globs and their extractors, in every process of one build. It is 0 if there are none.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (glob, extractor) in self.globs.rules().iter().zip(&self.extractors) {
            (&glob.text, extractor.identity()).hash(&mut hasher);
        }
        if self.extractors.is_empty() { 0 } else { hasher.finish() }
    }

    /// The budget that the cache is charged to.
    pub(super) fn budget(&self) -> &MemoryBudget {
        &self.budget
    }

    #[inline]
    pub(super) fn is_document(&self, path: &str) -> bool {
        // A search asks this of every file, and the ending alone rules out most.
        self.globs.required_pairs().may_be_in(NameFilter::of_ending(path))
            && self.globs.last_position_at(path, false).is_some()
    }

    /// The extractors that a file goes through in turn, as `a.pdf.gz` does through two. Empty for a plain file.
    pub(super) fn in_turn_for(&self, path: &str) -> Vec<Arc<dyn Extractor>> {
        let glob_of = |path| self.globs.last_position_at(path, false);
        // A PDF's extractor would find a PDF inside a tar, so `a.pdf.tgz` goes no further than its decompressor.
        let names =
            std::iter::successors(Some(path), |name| compressed::single_original(name)).take(MOST_IN_TURN);
        let mut globs: Vec<_> = names.map_while(|name| Some((glob_of(name)?, name))).collect();
        // A glob such as `logs/*` matches both names of `a.gz`, and its extractor gives the text at once.
        globs.dedup_by(|(inner, name), (outer, _)| inner == outer && compressed::original(name).is_none());
        globs.into_iter().map(|(at, _)| self.extractors[at].clone()).collect()
    }

    pub(super) fn recall(&self, path: &String, stamp: &Stamp) -> Option<Arc<Remembered>> {
        [&self.failures, &self.texts]
            .into_iter()
            .find_map(|cache| cache.get(path).filter(|remembered| remembered.stamp == *stamp))
    }

    /// `stamp` must have been settled before the file was read.
    pub(super) fn remember(&self, path: String, stamp: Stamp, text: Vec<u8>, ending: Option<Ending>) {
        let Ok(charge) = charge(&self.budget, text.len() + 2 * path.len() + size_of::<Remembered>()) else {
            return;
        };
        let cache = if text.is_empty() { &self.failures } else { &self.texts };
        cache.insert(path, &Arc::new(Remembered { stamp, text: text.into(), ending, charge }));
    }
}

impl Default for Extractors {
    fn default() -> Self {
        Self::new(&[], &MemoryBudget::for_process()).expect("there is no glob to refuse")
    }
}

fn add_glob(globs: &mut PatternSet, pattern: &str) -> Result<(), Error> {
    if pattern.starts_with('!') {
        return Err(Error::invalid_pattern(pattern, Some(0), "nothing is negated here"));
    }
    let glob = Glob::parse(pattern)?;
    glob.add_to(globs, &glob.leading_from("")?, false, &mut Expansion::default())
}
