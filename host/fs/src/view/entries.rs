//! Directories and entries in the form in which they leave the view.
//!
//! Their fields are private to the view. Whoever holds one of these holds something that every policy has
//! already judged, and can ask it only for what that verdict permits. Paths start at the view's own root.

use std::ops::Range;
use std::sync::Arc;

use super::policy::is_version_control;
use super::scope::{DirEntry, FilePermit, Judged};
use super::session::{RootOffset, Session};
use super::tree::{FileState, Kept, Node};
use crate::{Kind, SkipReason, path};

/// A directory that was entered.
#[derive(Clone)]
pub(crate) struct Dir {
    pub(super) node: Arc<Node>,
    pub(super) offset: RootOffset,
}

impl Dir {
    pub(crate) fn path(&self) -> &str {
        self.offset.strip(self.node.scope().path())
    }

    /// Whether reading under it calls an embedder's provider.
    pub(crate) fn may_block(&self, session: &Session) -> bool {
        session.0.config.mounts[self.node.scope().id().mount].store.may_block()
    }
}

/// A directory's entries, or a run of them, for [`ViewReader::next_child`](super::ViewReader::next_child)
/// to go through in byte order.
#[derive(Clone)]
pub(crate) struct Children<'a> {
    pub(super) node: &'a Node,
    pub(super) range: Range<usize>,
    /// Whether directories, and whether other entries, are wanted.
    kinds: (bool, bool),
    dotfiles: bool,
}

impl<'a> Children<'a> {
    /// `dir` must have been [listed](super::ViewReader::listed).
    pub(crate) fn of(dir: &'a Dir) -> Self {
        Self { node: &dir.node, range: 0..dir.node.len(), kinds: (true, true), dotfiles: true }
    }

    /// Only directories, or only the rest.
    pub(crate) fn of_kind(self, dirs: bool) -> Self {
        Self { kinds: (dirs, !dirs), ..self }
    }

    pub(crate) fn with_dotfiles(self, dotfiles: bool) -> Self {
        Self { dotfiles, ..self }
    }

    /// Only those from `name` on.
    pub(crate) fn starting_at(self, name: &str) -> Self {
        Self { range: self.node.entries.first_from(name).max(self.range.start)..self.range.end, ..self }
    }

    /// The same entries in short runs, for several threads to take.
    pub(crate) fn runs(self, length: usize) -> impl Iterator<Item = Self> {
        let run = move |start: usize| Self { range: start..self.range.end.min(start + length), ..self };
        (self.range.start..self.range.end).step_by(length).map(run)
    }

    /// An entry that is not wanted is passed over without a hook being asked about it.
    pub(super) fn wants(&self, entry: &DirEntry) -> bool {
        (if entry.kind() == Kind::Dir { self.kinds.0 } else { self.kinds.1 })
            && (self.dotfiles || !entry.name().starts_with('.'))
    }
}

/// An entry that the view shows. It may be denied.
#[derive(Clone)]
pub(crate) struct Child<'a> {
    pub(super) parent: &'a Node,
    pub(super) entry: Judged<'a>,
    pub(super) kept: &'a Kept,
    pub(super) denial: Option<Arc<str>>,
    pub(super) offset: RootOffset,
}

/// Why a visible entry is in no walk or listing.
#[derive(Clone, Copy)]
pub(crate) enum Omission {
    Ignored,
    /// It is ignored too, but nobody needs to be told that `.git` was.
    VersionControl,
    BadName,
}

impl Omission {
    pub(crate) fn skip_reason(self) -> Option<SkipReason> {
        match self {
            Self::Ignored => Some(SkipReason::Ignored),
            Self::VersionControl => None,
            Self::BadName => Some(SkipReason::BadName),
        }
    }
}

impl<'a> Child<'a> {
    pub(crate) fn name(&self) -> &'a str {
        self.entry.entry().name()
    }

    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        self.entry.kind()
    }

    #[inline]
    pub(crate) fn path(&self) -> String {
        path::join(self.offset.strip(self.entry.scope().path()), self.name())
    }

    /// The policy's reason, if it denies the entry by its path. A file may yet be denied for its content.
    pub(crate) fn denial(&self) -> Option<&Arc<str>> {
        self.denial.as_ref()
    }

    #[inline]
    pub(crate) fn omission(&self, ignore_rules: bool) -> Option<Omission> {
        if ignore_rules && self.entry.is_ignored() {
            Some(if is_version_control(self.name()) { Omission::VersionControl } else { Omission::Ignored })
        } else {
            self.entry.has_bad_name().then_some(Omission::BadName)
        }
    }

    /// None for a directory, a denied entry and a bad name.
    #[inline]
    pub(crate) fn file(&self) -> Option<File> {
        let permit = self.entry.file_permit().filter(|_| self.denial.is_none())?;
        let known = self.kept.file().cloned();
        let is_current =
            self.parent.indexed().is_some() && known.as_ref().is_some_and(|known| !known.can_change_unseen());
        Some(File { permit, known, is_current, offset: self.offset })
    }
}

/// An allowed entry that is not a directory. Nothing but this gives an entry's content, size or time.
#[derive(Clone)]
pub(crate) struct File {
    pub(super) permit: FilePermit,
    /// What the index knew of it when the query began.
    pub(super) known: Option<Arc<FileState>>,
    /// Whether any change since then would have been reported.
    pub(super) is_current: bool,
    offset: RootOffset,
}

impl File {
    #[inline]
    pub(crate) fn path(&self) -> &str {
        self.offset.strip(self.permit.path())
    }

    pub(crate) fn into_path(self) -> String {
        self.offset.strip_owned(self.permit.into_path())
    }

    pub(crate) fn kind(&self) -> Kind {
        self.permit.kind()
    }
}
