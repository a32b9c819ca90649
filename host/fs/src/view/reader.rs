//! One thread's access to a view: its entries, and the way into its directories.
//!
//! Two decisions are made here and nowhere else. [`ViewReader::child`] adds the view's own hooks to the
//! workspace's verdict, and is what drops a hidden entry. [`ViewReader::enter`] says whether a directory is
//! entered, ignored or closed. A directory comes from the index where that is current, and from its store
//! otherwise, and callers cannot tell which.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::checked_store::{CheckedStore, Listing};
use super::config::digest;
use super::entries::{Child, Children, Dir};
use super::index::EarlierDir;
use super::root_config::root_error;
use super::scope::{DirEntry, DirPermit, JudgedDir, Scope, WalkObstacle};
use super::session::{RootOffset, Session};
use super::tree::{FileState, Kept, Node, Origin};
use crate::cancel::PacedCancel;
use crate::fault::Fault;
use crate::pattern::Folding;
use crate::{Cancel, Error, QueryCharge, Verdict, limits, path};

/// What a listed entry takes of a query's memory, with the room that growing and sorting need.
const LISTED_ENTRY_BYTES: usize = size_of::<(DirEntry, Kept)>() + 2 * size_of::<DirEntry>();

/// In the units of [`PacedCancel`]. A network's `stat` can be slow.
const STAT_COST: usize = 1 << 13;

pub(crate) struct ViewReader {
    pub(super) session: Session,
    pub(super) store: CheckedStore,
    pub(super) offset: RootOffset,
    /// Stops its extractions.
    pub(super) stop: Cancel,
    paced: PacedCancel,
    buffer: String,
    /// The way down to the view's root, and whether it has ignore rules. A batch of paths reads it once.
    last_root: Option<(bool, Vec<Arc<Node>>)>,
}

/// How to enter a directory.
#[derive(Clone, Copy)]
pub(crate) struct Enter {
    /// Whether its entries are wanted at once.
    pub(crate) list: bool,
    /// Whether to stay out of it if the ignore rules say so.
    pub(crate) ignore_rules: bool,
}

/// Whether a walk needs to see a file that the index knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Always,
    IfChanged,
    Never,
}

/// Lets a directory be entered without the files that a walk would only skip, which spares judging them.
pub(super) struct Shortcut<'a> {
    pub(super) need: &'a dyn Fn(&DirEntry, &FileState) -> Need,
    /// A directory with more entries keeps them all.
    pub(super) most_entries: usize,
    pub(super) was_taken: bool,
}

/// What came of entering a directory.
pub(crate) enum Entered {
    Open(Dir),
    Ignored,
    Closed(Fault),
}

/// Where an allowed directory will be read from.
pub(super) enum DirSource {
    Index(Arc<Node>),
    /// With the index's earlier copy, if it has one.
    Store(DirPermit, Option<Arc<Node>>),
}

impl DirSource {
    fn choose(
        kept: Option<&Arc<Node>>,
        parent_is_current: bool,
        permit: impl FnOnce() -> Option<DirPermit>,
    ) -> Option<Self> {
        Some(match kept.filter(|node| parent_is_current && node.is_watched()) {
            Some(node) => Self::Index(node.clone()),
            None => Self::Store(permit()?, kept.cloned()),
        })
    }

    /// Fails unless the entry is a directory that every policy allows.
    #[inline(always)]
    pub(super) fn of(child: &Child<'_>) -> Result<Self, Fault> {
        match &child.denial {
            Some(reason) => Err(Fault::Denied(reason.clone())),
            None => {
                Self::choose(child.kept.dir(), child.parent.indexed().is_some(), || child.entry.dir_permit())
                    .ok_or(Fault::Gone)
            }
        }
    }
}

impl Session {
    pub(crate) fn reader(&self) -> ViewReader {
        ViewReader {
            session: self.clone(),
            store: CheckedStore::new(&self.0.config, self.cancel()),
            offset: self.offset(),
            stop: self.cancel().clone(),
            paced: PacedCancel::new(self.cancel()),
            buffer: String::new(),
            last_root: None,
        }
    }
}

impl ViewReader {
    /// The same reader, whose extractions stop when `stop` says, as they should once a page is full.
    pub(crate) fn stopping_with(self, stop: &Cancel) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// The entry at a position of `node`, unless some policy hides it.
    #[inline(always)]
    pub(super) fn child<'a>(&mut self, node: &'a Node, at: usize) -> Result<Option<Child<'a>>, Error> {
        let (entry, kept) = node.entries.at(at);
        let mut verdict = entry.verdict().clone();
        for hook in &self.session.0.hooks {
            if verdict == Verdict::Hide {
                break;
            }
            verdict.tighten(match hook.recall(kept.id) {
                Some(cached) => cached,
                None => {
                    self.session.cancel().check()?;
                    path::set_joined(&mut self.buffer, node.scope().path(), entry.name());
                    hook.ask(kept.id, &self.buffer, entry.kind())?
                }
            });
        }
        let denial = match verdict {
            Verdict::Allow => None,
            Verdict::Deny(reason) => Some(reason),
            Verdict::Hide => return Ok(None),
        };
        Ok(Some(Child { parent: node, entry, kept, denial, offset: self.offset }))
    }

    /// The next visible entry among `children`.
    pub(crate) fn next_child<'a>(&mut self, children: &mut Children<'a>) -> Result<Option<Child<'a>>, Error> {
        while let Some(at) = children.range.next() {
            if children.wants(&children.node.entries.at(at).0)
                && let Some(child) = self.child(children.node, at)?
            {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// The visible names in a directory that equal `name` once both are folded.
    pub(crate) fn spellings(&mut self, dir: Dir, name: &str, folding: Folding) -> Result<Vec<String>, Error> {
        let (dir, mut names) = (self.listed(dir)?, Vec::new());
        for at in (0..dir.node.len()).filter(|&at| dir.node.entries.at(at).0.is_named(name, folding)) {
            names.extend(self.child(&dir.node, at)?.map(|child| child.name().into()));
        }
        Ok(names)
    }

    #[inline(always)]
    pub(crate) fn enter(&mut self, child: &Child<'_>, how: Enter) -> Result<Entered, Error> {
        match DirSource::of(child) {
            Ok(source) => self.enter_from(source, how),
            Err(fault) => Ok(Entered::Closed(fault)),
        }
    }

    #[inline(always)]
    pub(super) fn enter_from(&mut self, source: DirSource, how: Enter) -> Result<Entered, Error> {
        let node = self.read_dir(source, how.list);
        self.entered(node, how)
    }

    /// As [`Self::enter_from`], for a directory in a store.
    pub(super) fn enter_by(
        &mut self,
        (permit, earlier): (DirPermit, Option<Arc<Node>>),
        how: Enter,
        shortcut: &mut Shortcut<'_>,
    ) -> Result<Entered, Error> {
        // A view's hook may deny a file that the workspace allows, and then it must be reported.
        let shortcut = self.session.0.hooks.is_empty().then_some(shortcut);
        let node = self.read_from_store(permit, earlier, how.list, shortcut);
        self.entered(node, how)
    }

    #[inline(always)]
    fn entered(&self, node: Result<Arc<Node>, Fault>, how: Enter) -> Result<Entered, Error> {
        let node = match node {
            Ok(node) => node,
            Err(Fault::Fatal(error)) => return Err(*error),
            Err(fault) => return Ok(Entered::Closed(fault)),
        };
        Ok(match node.scope().obstacle_to_walks().filter(|_| how.ignore_rules) {
            None => Entered::Open(Dir { node, offset: self.offset }),
            Some(WalkObstacle::Ignored) => Entered::Ignored,
            Some(WalkObstacle::UnknownIgnoreRules) => Entered::Closed(Fault::TooLarge(limits::CONFIG_BYTES)),
        })
    }

    #[inline(always)]
    fn read_dir(&mut self, source: DirSource, list: bool) -> Result<Arc<Node>, Fault> {
        match source {
            DirSource::Index(node) => {
                self.session.0.tracker.as_ref().inspect(|tracker| tracker.record_scope(node.scope()));
                Ok(node)
            }
            DirSource::Store(permit, earlier) => self.read_from_store(permit, earlier, list, None),
        }
    }

    fn read_from_store(
        &mut self,
        permit: DirPermit,
        earlier: Option<Arc<Node>>,
        list: bool,
        shortcut: Option<&mut Shortcut<'_>>,
    ) -> Result<Arc<Node>, Fault> {
        let state = self.session.0.clone();
        let tracker = state.tracker.clone();
        self.session.cancel().check()?;
        let (mut charge, tracked) = (self.session.charge(), tracker.map(|tracker| (tracker, permit.clone())));
        let mut recorded = state.earlier_dir(earlier.as_deref(), permit.mount());
        let opened = {
            let (make_room, recall) =
                (&mut charging(&mut charge), &mut |version: &_| recorded.listing(version));
            self.store.enter(permit, list.then_some(Listing { make_room, recall }), None)
        };
        if let Some((tracker, permit)) = tracked {
            tracker.record(permit, opened.as_ref().map(|opened| &opened.scope));
        }
        let mut opened = opened?;
        if let Some((shortcut, listed)) = shortcut.zip(opened.entries.as_mut()) {
            self.take_shortcut(shortcut, &opened.scope, listed, &mut recorded)?;
        }
        Ok(Arc::new(match opened.entries {
            Some(entries) => self.judge(opened.scope, entries, recorded, charge)?,
            None => Node { entries: JudgedDir::empty(opened.scope), origin: Origin::Unlisted(earlier) },
        }))
    }

    fn take_shortcut(
        &mut self,
        shortcut: &mut Shortcut<'_>,
        scope: &Scope,
        listed: &mut Vec<DirEntry>,
        recorded: &mut EarlierDir<'_>,
    ) -> Result<(), Error> {
        let (all, mut outcome) = (listed.len(), Ok(()));
        let is_needless = |entry: &DirEntry, known: &FileState| match (shortcut.need)(entry, known) {
            Need::IfChanged if outcome.is_ok() => {
                self.is_unchanged(scope, entry, known).map_err(|error| outcome = Err(error)) == Ok(true)
            }
            need => need == Need::Never,
        };
        shortcut.was_taken = all <= shortcut.most_entries && recorded.drop_files(scope, listed, is_needless);
        self.session.0.listed.fetch_add(all - listed.len(), Ordering::Relaxed);
        outcome
    }

    /// Whether what the index knows of a file still holds.
    #[inline]
    pub(super) fn is_unchanged(
        &mut self,
        scope: &Scope,
        entry: &DirEntry,
        known: &FileState,
    ) -> Result<bool, Error> {
        self.paced.spend(STAT_COST)?;
        Ok(known.is_settled && self.store.has_stamp(scope, entry.name(), &known.stamp)?)
    }

    /// The same directory, with its entries.
    pub(crate) fn listed(&mut self, dir: Dir) -> Result<Dir, Error> {
        let Origin::Unlisted(earlier) = &dir.node.origin else { return Ok(dir) };
        let (scope, mut charge) = (dir.node.scope(), self.session.charge());
        let entries =
            self.store.list(scope, &mut charging(&mut charge)).map_err(|fault| fault.at(dir.path()))?;
        let state = self.session.0.clone();
        let recorded = state.earlier_dir(earlier.as_deref(), scope.id().mount);
        Ok(Dir { node: Arc::new(self.judge(scope.clone(), entries, recorded, charge)?), ..dir })
    }

    /// A node with just the entries of an unlisted directory that `name` may mean.
    pub(super) fn look_up(
        &mut self,
        scope: &Scope,
        name: &str,
        earlier: Option<&Node>,
    ) -> Result<Node, Fault> {
        let mut charge = self.session.charge();
        let entries = self.store.lookup(scope, name, &mut charging(&mut charge))?;
        Ok(self.judge(scope.clone(), entries, EarlierDir::in_memory(earlier), charge)?)
    }

    /// Entries from a store, each with what the index kept under its name.
    fn judge(
        &mut self,
        scope: Scope,
        listed: Vec<DirEntry>,
        earlier: EarlierDir<'_>,
        charge: QueryCharge,
    ) -> Result<Node, Error> {
        let mut entries = JudgedDir::empty(scope);
        self.session.0.listed.fetch_add(listed.len(), Ordering::Relaxed);
        entries.insert(listed, &mut self.paced, |_| Kept::NOTHING)?;
        earlier.restore(&mut entries, &self.session.0.config.extractors);
        Ok(Node { entries, origin: Origin::Listed { _charge: Arc::new(charge) } })
    }

    /// The directories from the workspace's root down to the view's own. No symlink leads there.
    pub(super) fn way_to_root(&mut self, ignore_rules: bool) -> Result<Vec<Arc<Node>>, Error> {
        if let Some((_, way)) = self.last_root.as_ref().filter(|(rules, _)| *rules == ignore_rules) {
            return Ok(way.clone());
        }
        let session = self.session.clone();
        let (config, snapshot) = (&session.0.config, session.0.index.snapshot.as_ref());
        let permit = || {
            Some(if ignore_rules {
                config.root_permit()
            } else {
                config.root_permit().without_ignore_rules()
            })
        };
        let source = DirSource::choose(
            snapshot.map(|tree| &tree.root),
            snapshot.is_some_and(|tree| tree.is_current),
            permit,
        );
        let mut here =
            source.ok_or(Fault::Gone).and_then(|source| self.read_dir(source, false)).map_err(root_error)?;
        let mut way = vec![here.clone()];
        for name in path::names(&session.0.root) {
            here = self.enter_exactly(&here, name).map_err(root_error)?;
            way.push(here.clone());
        }
        Ok(self.last_root.insert((ignore_rules, way)).1.clone())
    }

    fn enter_exactly(&mut self, dir: &Node, name: &str) -> Result<Arc<Node>, Fault> {
        let looked_up = match &dir.origin {
            Origin::Unlisted(earlier) => Some(self.look_up(dir.scope(), name, earlier.as_deref())?),
            _ => None,
        };
        let dir = looked_up.as_ref().unwrap_or(dir);
        let child = self.child(dir, dir.entries.position(name).ok_or(Fault::Gone)?)?.ok_or(Fault::Gone)?;
        self.read_dir(DirSource::of(&child)?, false)
    }

    /// A number that differs whenever the rules that could hide an entry of this scope's directory do.
    pub(super) fn policy_digest_of(&self, scope: &Scope) -> u64 {
        let state = &self.session.0;
        digest(state.config.policy_digest, (scope.id().policy_digest, state.refreshes))
    }
}

fn charging(charge: &mut QueryCharge) -> impl FnMut(usize) -> Result<(), Fault> {
    |entries| Ok(charge.grow(entries * LISTED_ENTRY_BYTES)?)
}
