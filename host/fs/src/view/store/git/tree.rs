//! A tree object, checked and sorted for lookup by name.
//!
//! A tree is refused whole if one name in it could not be a file's, or stands twice. Which of two entries is
//! meant is a guess, and either may be a policy file.

use std::ops::Range;

use gix_hash::ObjectId;
use gix_object::{TreeRefIter, tree};

use super::objects::{Objects, Type};
use super::{corrupt, unreadable};
use crate::fault::Fault;
use crate::{Cancel, Charge, Kind};

/// Longer than any file system allows.
const NAME_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Symlink,
    Dir,
    Submodule,
}

impl From<EntryKind> for Kind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::File => Self::File,
            EntryKind::Symlink => Self::Symlink,
            EntryKind::Dir | EntryKind::Submodule => Self::Dir,
        }
    }
}

impl From<tree::EntryMode> for EntryKind {
    fn from(mode: tree::EntryMode) -> Self {
        match mode.kind() {
            tree::EntryKind::Blob | tree::EntryKind::BlobExecutable => Self::File,
            tree::EntryKind::Link => Self::Symlink,
            tree::EntryKind::Tree => Self::Dir,
            tree::EntryKind::Commit => Self::Submodule,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) kind: EntryKind,
    pub(super) id: ObjectId,
}

pub(super) struct Tree {
    names: Vec<u8>,
    /// In byte order, each with the place of its name in `names`.
    entries: Vec<(Range<u32>, Entry)>,
    charge: Charge,
}

impl AsRef<Charge> for Tree {
    fn as_ref(&self) -> &Charge {
        &self.charge
    }
}

impl Tree {
    pub(super) fn read(objects: &Objects, id: ObjectId, cancel: &Cancel) -> Result<Self, Fault> {
        // Git knows the empty tree without storing it.
        if id.is_empty_tree() {
            return Self::parse(objects, &[], id.kind());
        }
        Self::parse(
            objects,
            &objects.read(&objects.find(id, cancel)?.of_type(Type::Tree)?, cancel)?.bytes,
            id.kind(),
        )
    }

    fn parse(objects: &Objects, bytes: &[u8], hash: gix_hash::Kind) -> Result<Self, Fault> {
        let parsed = || TreeRefIter::from_bytes(bytes, hash);
        let (mut count, mut name_bytes) = (0, 0);
        for entry in parsed() {
            let name: &[u8] = entry.map_err(|_| corrupt("tree"))?.filename;
            if matches!(name, b"" | b"." | b"..") || name.contains(&b'/') || name.len() > NAME_BYTES {
                return Err(corrupt("tree, with a name that no file can have"));
            }
            (count, name_bytes) = (count + 1, name_bytes + name.len());
        }
        let charge = objects.charge(name_bytes + count * size_of::<(Range<u32>, Entry)>())?;
        let (mut names, mut entries) = (Vec::with_capacity(name_bytes), Vec::with_capacity(count));
        for entry in parsed().flatten() {
            let start = names.len() as u32;
            names.extend_from_slice(entry.filename);
            entries
                .push((start..names.len() as u32, Entry { kind: entry.mode.into(), id: entry.oid.into() }));
        }
        // Git sorts a directory as if its name ended in a slash.
        entries.sort_by(|(a, _), (b, _)| name_in(&names, a).cmp(name_in(&names, b)));
        if entries.windows(2).any(|pair| name_in(&names, &pair[0].0) == name_in(&names, &pair[1].0)) {
            return Err(corrupt("tree, in which a name stands twice"));
        }
        Ok(Self { names, entries, charge })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&[u8], EntryKind)> {
        self.entries.iter().map(|(name, entry)| (name_in(&self.names, name), entry.kind))
    }

    pub(super) fn find(&self, name: &str) -> Option<Entry> {
        let at = self.entries.binary_search_by(|(other, _)| name_in(&self.names, other).cmp(name.as_bytes()));
        at.ok().map(|at| self.entries[at].1)
    }

    pub(super) fn holds_in_any_case(&self, name: &str) -> bool {
        self.entries().any(|(other, _)| other.eq_ignore_ascii_case(name.as_bytes()))
    }

    pub(super) fn subtree(&self, name: &str) -> Result<ObjectId, Fault> {
        match self.find(name) {
            Some(Entry { kind: EntryKind::Dir, id }) => Ok(id),
            Some(Entry { kind: EntryKind::Submodule, .. }) => {
                Err(unreadable("it is a git submodule, whose files are in another repository"))
            }
            _ => Err(Fault::Gone),
        }
    }
}

fn name_in<'a>(names: &'a [u8], place: &Range<u32>) -> &'a [u8] {
    &names[place.start as usize..place.end as usize]
}
