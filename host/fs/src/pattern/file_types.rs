//! ripgrep's file types, such as `rust` and `make`, matched by globset as ripgrep matches them.
//!
//! The list is the `ignore` crate's. A type is compiled when it is first asked for and then kept, because
//! globset builds a regular expression for a glob such as `*.[chH]`, which takes longer than an indexed
//! query. The globs are fixed, are ASCII and hold no `?`, so globset's matching by bytes gives what
//! characters would.

use std::sync::{LazyLock, OnceLock};

use globset::{Candidate, GlobSet};
use ignore::types::TypesBuilder;

use super::name_filter::RequiredPairs;
use super::{Expansion, Folding, Glob, NameFilter, PatternSet};
use crate::Error;

/// Every type, and last `all`, which has the globs of the others.
static TYPES: LazyLock<Vec<FileType>> = LazyLock::new(|| {
    let new = |name: &str, globs| FileType { name: name.into(), globs, compiled: OnceLock::new() };
    let definitions = TypesBuilder::new().add_defaults().definitions();
    let all = new("all", definitions.iter().flat_map(|known| known.globs()).cloned().collect());
    definitions.iter().map(|known| new(known.name(), known.globs().to_vec())).chain([all]).collect()
});

struct FileType {
    name: String,
    globs: Vec<String>,
    compiled: OnceLock<Result<Compiled, Error>>,
}

struct Compiled {
    globs: GlobSet,
    /// globset cannot say what its matches have in common, so our own parser reads the globs for this.
    required_pairs: RequiredPairs,
}

impl Compiled {
    fn new(globs: &[String]) -> Result<Self, Error> {
        let refused = |error: globset::Error| Error::Other(format!("a file type does not compile: {error}"));
        let (mut theirs, mut ours) = (GlobSet::builder(), PatternSet::new(Folding::Composed));
        for glob in globs {
            theirs.add(globset::Glob::new(glob).map_err(refused)?);
            Glob::parse(glob)?.add_to(&mut ours, "", false, &mut Expansion::default())?;
        }
        Ok(Self { globs: theirs.build().map_err(refused)?, required_pairs: ours.required_pairs().clone() })
    }
}

/// Some file types. It matches a name that is of any of them.
pub(crate) struct FileTypes(Vec<&'static Compiled>);

impl FileTypes {
    /// A name that does not [exist](Self::exists) selects nothing.
    pub(crate) fn new(names: &[String]) -> Result<Self, Error> {
        let chosen = TYPES.iter().filter(|known| names.contains(&known.name));
        let compiled =
            chosen.map(|known| known.compiled.get_or_init(|| Compiled::new(&known.globs)).as_ref());
        compiled.collect::<Result<_, _>>().map(Self).map_err(Clone::clone)
    }

    pub(crate) fn exists(name: &str) -> bool {
        TYPES.iter().any(|known| known.name == name)
    }

    /// The name of the first type that has this very glob.
    pub(crate) fn name_with_glob(glob: &str) -> Option<&'static str> {
        TYPES.iter().find(|known| known.globs.iter().any(|own| own == glob)).map(|known| &*known.name)
    }

    #[inline]
    pub(crate) fn matches(&self, name: &str) -> bool {
        Folding::Composed.with(name, |name| {
            let name = Candidate::new(name);
            self.0.iter().any(|known| known.globs.is_match_candidate(&name))
        })
    }

    /// False only if none of the names behind `filter` can match.
    #[inline]
    pub(crate) fn may_be_in(&self, filter: NameFilter) -> bool {
        self.0.iter().any(|known| known.required_pairs.may_be_in(filter))
    }

    /// The worst cost of trying one name, in the units of [`crate::cancel::PacedCancel`].
    pub(crate) fn cost(&self) -> usize {
        256 * self.0.len()
    }
}
