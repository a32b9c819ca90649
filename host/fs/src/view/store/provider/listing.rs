//! A directory as a provider listed it, with the names that cannot be used set aside.

use super::ProviderEntry;
use crate::Kind;
use crate::view::store::embedded::nanos_since_1970;

const NAME_BYTES: usize = 1024;
/// Roughly what an entry takes besides its name.
const ENTRY_BYTES: usize = 96;

pub(super) struct Listed {
    pub(super) name: Box<str>,
    pub(super) kind: Kind,
    /// Nanoseconds since 1970.
    pub(super) modified: i128,
}

pub(super) struct Listing {
    /// In byte order, with no name twice.
    pub(super) entries: Vec<Listed>,
    /// Only their number is kept. A name such as `hidden/x` would show what no rule was asked about.
    pub(super) bad_names: usize,
}

fn is_usable(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0']) && name.len() <= NAME_BYTES
}

impl Listing {
    /// A name that is listed twice counts once. A bucket can have a file and a directory of one name, and
    /// then the file's is a bad name.
    pub(super) fn check(dir: &str, mut given: Vec<ProviderEntry>) -> Self {
        given.sort_by(|a, b| a.name.cmp(&b.name).then((a.kind != Kind::Dir).cmp(&(b.kind != Kind::Dir))));
        given.dedup_by(|a, b| a.name == b.name && a.kind == b.kind);
        let mut listing = Self { entries: Vec::with_capacity(given.len()), bad_names: 0 };
        for ProviderEntry { name, kind, modified } in given {
            if is_usable(&name) && listing.entries.last().is_none_or(|last| *last.name != name) {
                listing.entries.push(Listed {
                    name: name.into(),
                    kind,
                    modified: nanos_since_1970(modified),
                });
                continue;
            }
            if listing.bad_names == 0 {
                let start: String = name.chars().take(200).collect();
                tracing::warn!("a provider listed {start:?} in {dir:?}, which cannot be a name there");
            }
            listing.bad_names += 1;
        }
        listing
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Listed> {
        self.position(name).map(|at| &self.entries[at])
    }

    pub(super) fn bytes(&self) -> usize {
        let names: usize = self.entries.iter().map(|entry| entry.name.len()).sum();
        names + (self.entries.len() + self.bad_names) * ENTRY_BYTES
    }
}
