//! A directory's entries, kept together with the scope that judged them.
//!
//! The fields here are private, and every way of adding an entry or changing the scope judges again. So an
//! entry's verdict is always that of the directory that it is found in, and a permit cannot be made from
//! one directory's scope and another's entry.

use std::ops::Deref;

use compact_str::CompactString;

use super::{DirPermit, FilePermit, Scope};
use crate::cancel::PacedCancel;
use crate::pattern::Folding;
use crate::view::policy::IgnoreStatus;
use crate::{Error, Kind, Verdict, path};

/// A name in a directory, with the workspace's verdict on it.
#[derive(Clone, Debug)]
pub(in crate::view) struct DirEntry {
    name: CompactString,
    kind: Kind,
    has_bad_name: bool,
    ignore_status: IgnoreStatus,
    verdict: Verdict,
}

impl DirEntry {
    /// It is hidden until a [`JudgedDir`] takes it.
    pub(crate) fn unjudged(name: &[u8], kind: Kind) -> Self {
        let (name, has_bad_name) = match str::from_utf8(name) {
            Ok(name) => (name.into(), false),
            Err(_) => (String::from_utf8_lossy(name).into(), true),
        };
        Self { name, kind, has_bad_name, ignore_status: IgnoreStatus::Unlisted, verdict: Verdict::Hide }
    }

    /// The same name and kind, for another scope to judge.
    pub(crate) fn unjudged_copy(&self) -> Self {
        let (name, ignore_status) = (self.name.clone(), IgnoreStatus::Unlisted);
        Self { name, ignore_status, verdict: Verdict::Hide, ..*self }
    }

    /// With U+FFFD for bytes that are not UTF-8, so that rules still apply to such a name.
    #[inline]
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn has_bad_name(&self) -> bool {
        self.has_bad_name
    }

    pub(crate) fn is_ignored(&self) -> bool {
        self.ignore_status == IgnoreStatus::Ignored
    }

    pub(crate) fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.verdict, Verdict::Hide)
    }

    /// Whether the workspace's policy lets it be opened.
    pub(crate) fn is_allowed(&self) -> bool {
        matches!(self.verdict, Verdict::Allow) && !self.has_bad_name
    }

    /// Whether it is allowed, and not ignored either.
    pub(crate) fn is_walked(&self) -> bool {
        self.is_allowed() && !self.is_ignored()
    }

    /// Whether its name equals `name` once both are folded.
    pub(crate) fn is_named(&self, name: &str, folding: Folding) -> bool {
        !self.has_bad_name && folding.with(name, |name| folding.with(&self.name, |own| own == name))
    }
}

/// An entry together with the scope that judged it. Only this gives permits.
#[derive(Clone, Copy)]
pub(in crate::view) struct Judged<'a> {
    scope: &'a Scope,
    entry: &'a DirEntry,
}

impl Deref for Judged<'_> {
    type Target = DirEntry;

    #[inline]
    fn deref(&self) -> &DirEntry {
        self.entry
    }
}

impl<'a> Judged<'a> {
    #[inline]
    pub(crate) fn entry(self) -> &'a DirEntry {
        self.entry
    }

    pub(crate) fn scope(self) -> &'a Scope {
        self.scope
    }

    /// None unless it is an allowed directory.
    pub(crate) fn dir_permit(self) -> Option<DirPermit> {
        let is_permitted = self.is_allowed() && self.kind == Kind::Dir;
        is_permitted.then(|| self.scope.subdirectory_permit(&self.name, self.ignore_status))
    }

    /// None unless it is allowed and is not a directory.
    #[inline]
    pub(crate) fn file_permit(self) -> Option<FilePermit> {
        let is_permitted = self.is_allowed() && self.kind != Kind::Dir;
        let path = || path::join(self.scope.path(), &self.name);
        is_permitted.then(|| FilePermit { path: path(), kind: self.kind, dir: self.scope.id })
    }
}

/// Entries of one directory in byte order, hidden ones included, each with a `T` of its owner's.
#[derive(Clone)]
pub(in crate::view) struct JudgedDir<T> {
    scope: Scope,
    items: Vec<(DirEntry, T)>,
}

impl<T> JudgedDir<T> {
    pub(crate) fn empty(scope: Scope) -> Self {
        Self { scope, items: Vec::new() }
    }

    #[inline]
    pub(crate) fn scope(&self) -> &Scope {
        &self.scope
    }

    #[inline]
    pub(crate) fn items(&self) -> &[(DirEntry, T)] {
        &self.items
    }

    #[inline]
    pub(crate) fn at(&self, at: usize) -> (Judged<'_>, &T) {
        let (entry, data) = &self.items[at];
        (Judged { scope: &self.scope, entry }, data)
    }

    pub(crate) fn at_mut(&mut self, at: usize) -> (Judged<'_>, &mut T) {
        let (entry, data) = &mut self.items[at];
        (Judged { scope: &self.scope, entry }, data)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Judged<'_>, &T)> {
        self.items.iter().map(|(entry, data)| (Judged { scope: &self.scope, entry }, data))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (Judged<'_>, &mut T)> {
        self.items.iter_mut().map(|(entry, data)| (Judged { scope: &self.scope, entry }, data))
    }

    /// Where the first name from `name` on stands.
    pub(crate) fn first_from(&self, name: &str) -> usize {
        self.items.partition_point(|(entry, _)| entry.name() < name)
    }

    /// Where the entry that is stored as `name` stands.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let start = self.first_from(name);
        let mut same = self.items[start..].iter().take_while(|(entry, _)| entry.name() == name);
        same.position(|(entry, _)| !entry.has_bad_name).map(|at| start + at)
    }

    /// Judges entries and adds them. Each takes the place of any that has its name.
    pub(crate) fn insert(
        &mut self,
        entries: Vec<DirEntry>,
        cancel: &mut PacedCancel,
        mut data: impl FnMut(&DirEntry) -> T,
    ) -> Result<(), Error> {
        let (mut added, mut buffer, cost) =
            (Vec::with_capacity(entries.len()), String::new(), self.scope.cost());
        for mut entry in entries {
            cancel.spend(cost)?;
            judge(&self.scope, &mut entry, &mut buffer)?;
            let data = data(&entry);
            match self.position(&entry.name).filter(|_| !entry.has_bad_name) {
                Some(at) => self.items[at] = (entry, data),
                None => added.push((entry, data)),
            }
        }
        if self.items.is_empty() {
            self.items = added;
        } else if added.is_empty() {
            return Ok(());
        } else {
            self.items.append(&mut added);
        }
        if !self.items.is_sorted_by(|(a, _), (b, _)| a.name <= b.name) {
            self.items.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        }
        Ok(())
    }

    /// Drops the entries of these names, which are in byte order.
    pub(crate) fn remove(&mut self, names: &[&str]) {
        if !names.is_empty() {
            self.items.retain(|(entry, _)| entry.has_bad_name || names.binary_search(&entry.name()).is_err());
        }
    }

    /// Takes a scope that the same directory now has, and judges every entry again unless it says the same.
    /// `inherits_the_same` is for a scope whose permit holds what the old one's did.
    pub(crate) fn set_scope(
        &mut self,
        scope: Scope,
        inherits_the_same: bool,
        cancel: &mut PacedCancel,
    ) -> Result<bool, Error> {
        let digests = |scope: &Scope| (scope.id.policy_digest, scope.config.ignore_digest);
        let says_the_same = inherits_the_same && digests(&scope) == digests(&self.scope);
        self.scope = scope;
        if says_the_same {
            return Ok(false);
        }
        // No entry keeps its old verdict, even if a hook fails on the way.
        self.items.iter_mut().for_each(|(entry, _)| entry.verdict = Verdict::Hide);
        let (mut buffer, cost) = (String::new(), self.scope.cost());
        for (entry, _) in &mut self.items {
            cancel.spend(cost)?;
            judge(&self.scope, entry, &mut buffer)?;
        }
        Ok(true)
    }
}

fn judge(scope: &Scope, entry: &mut DirEntry, buffer: &mut String) -> Result<(), Error> {
    path::set_joined(buffer, scope.path(), &entry.name);
    entry.verdict = scope.verdict(&entry.name, buffer, entry.kind)?;
    entry.ignore_status = scope.ignore_status(&entry.name, entry.kind);
    Ok(())
}

impl Scope {
    /// The permit for a subdirectory that is taken to exist, if the policy would allow it.
    pub(in crate::view) fn permit_for_name(&self, name: &str) -> Result<Option<DirPermit>, Error> {
        let mut entry = DirEntry::unjudged(name.as_bytes(), Kind::Dir);
        judge(self, &mut entry, &mut String::new())?;
        Ok(Judged { scope: self, entry: &entry }.dir_permit())
    }
}
