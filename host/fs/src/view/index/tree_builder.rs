//! Builds the index's tree from the stores, and brings it up to date.
//!
//! It holds the directories that a walk under the ignore rules would enter, as far as the index's memory
//! allows. Queries read any other directory from its store. No file's content is read here.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::{EarlierDir, SavedIndex, Shared, Snapshot};
use crate::cancel::PacedCancel;
use crate::fault::{Fault, unless_fatal};
use crate::limits::CONFIG_BYTES;
use crate::pattern::{NameFilter, PatternSet};
use crate::view::checked_store::{CheckedStore, Listing, Opened};
use crate::view::config::is_config_name;
use crate::view::root_config::RootConfig;
use crate::view::scope::{DirEntry, DirPermit, Judged, JudgedDir, Scope};
use crate::view::store::{Changes, Identity, Stamp};
use crate::view::tree::{Body, FileState, Kept, Marks, Node, Origin, Totals};
use crate::{Cancel, Error, Kind};

/// A file that was renamed or linked into place is never reported closed. A sweep stops checking it at each
/// query once it has been unchanged this long.
const WRITER_PATIENCE: Duration = Duration::from_secs(600);

/// Catching up lists new directories for this much processor time, and defers the rest.
const LISTING_TIME: Duration = Duration::from_millis(20);
/// It recurses on a query's thread, whose stack may be small, so it defers what lies deeper than this.
const CATCH_UP_DEPTH: usize = 64;

/// How what a directory inherits has changed.
#[derive(Clone, Copy)]
enum Inherited<'a> {
    Same,
    /// Only in these lines of ignore files.
    IgnoreRules(&'a PatternSet),
    Anew,
}

/// What came of renewing a directory's scope.
enum Rejudged {
    Not,
    /// Its own configuration differs at most in these lines of ignore files.
    ForIgnoreRules(Box<PatternSet>),
    ForAnything,
}

pub(super) struct TreeBuilder<'a> {
    index: &'a Shared,
    config: &'a RootConfig,
    store: CheckedStore,
    cancel: Cancel,
    paced: PacedCancel,
    /// What the tree takes so far, and may take.
    tree_bytes: usize,
    tree_room: usize,
    /// What the index holds besides this tree.
    other_bytes: usize,
    /// False to give every entry a new id.
    keeps_ids: bool,
    /// Whether the earlier tree has had every event, so that a changed stamp shows a write that raised none.
    earlier_is_current: bool,
    saved: Option<&'a SavedIndex>,
    /// Files seen to have several names.
    linked: HashSet<Identity>,
    /// While catching up: stops once directories are to be deferred rather than listed.
    listing_time: Option<Cancel>,
    pub(super) has_deferred: bool,
    /// While catching up: the directories whose names were touched, which may turn up under others.
    displaced: HashMap<Identity, Arc<Node>>,
}

impl<'a> TreeBuilder<'a> {
    fn new(index: &'a Shared, config: &'a Arc<RootConfig>, cancel: &Cancel) -> Self {
        Self {
            index,
            config,
            store: CheckedStore::for_index(config, cancel),
            cancel: cancel.clone(),
            paced: PacedCancel::new(cancel),
            tree_bytes: 0,
            tree_room: index.memory.limit() / 2,
            other_bytes: 0,
            keeps_ids: true,
            earlier_is_current: false,
            saved: None,
            linked: HashSet::default(),
            listing_time: None,
            has_deferred: false,
            displaced: HashMap::default(),
        }
    }

    /// For a new tree, which is built while `earlier` is still held.
    pub(super) fn for_rebuild(
        index: &'a Shared,
        config: &'a Arc<RootConfig>,
        earlier: Option<&Snapshot>,
        keeps_ids: bool,
    ) -> Self {
        let (other_bytes, earlier_is_current) =
            earlier.map_or((0, false), |tree| (tree.bytes(), !tree.needs_rebuild()));
        Self { other_bytes, earlier_is_current, keeps_ids, ..Self::new(index, config, &index.stop) }
    }

    /// Files keep what `saved` knew of them if their stamps allow. The tree must take it as its one segment.
    pub(super) fn starting_from(self, saved: Option<&'a SavedIndex>) -> Self {
        Self { saved, ..self }
    }

    pub(super) fn for_update(
        index: &'a Shared,
        config: &'a Arc<RootConfig>,
        tree: &Snapshot,
        cancel: &Cancel,
    ) -> Self {
        let tree_bytes = tree.root.totals().tree_bytes;
        let listing_time = Some(Cancel::new().with_processor_time(LISTING_TIME));
        Self {
            tree_bytes,
            other_bytes: tree.bytes() - tree_bytes,
            listing_time,
            ..Self::new(index, config, cancel)
        }
    }

    /// Lists a directory and all under it. None for one that queries must read from its store.
    /// Files keep what `earlier` knew of them if their stamps allow.
    pub(super) fn build(
        &mut self,
        permit: DirPermit,
        earlier: Option<&Node>,
    ) -> Result<Option<Arc<Node>>, Error> {
        if self
            .listing_time
            .as_ref()
            .is_some_and(|time| permit.depth() > CATCH_UP_DEPTH || time.check().is_err())
        {
            return Ok(self.defer(earlier));
        }
        let Some(mut node) = self.list(permit, earlier)? else { return Ok(None) };
        for (entry, kept) in node.entries.iter_mut().filter(|(entry, _)| entry.kind() == Kind::Dir) {
            self.load(entry, kept, earlier.and_then(|earlier| earlier.kept_of(&entry)))?;
        }
        self.seal(&mut node);
        Ok(Some(node.into()))
    }

    /// Leaves a directory for the next rebuild. Until then queries check its earlier copy by `stat`.
    fn defer(&mut self, earlier: Option<&Node>) -> Option<Arc<Node>> {
        self.has_deferred = true;
        let mut node = earlier?.clone();
        let indexed = node.indexed_mut()?;
        (indexed.watch, indexed.is_deferred) = (None, true);
        node.summarize();
        self.tree_bytes += node.totals().tree_bytes;
        Some(Arc::new(node))
    }

    /// One directory with its files. It is boxed to keep the recursion's frames small.
    fn list(&mut self, permit: DirPermit, earlier: Option<&Node>) -> Result<Option<Box<Node>>, Error> {
        self.cancel.check()?;
        let (memory, mut bytes) = (&self.index.memory, self.tree_bytes);
        let mut make_room = |entries| {
            bytes += Totals::bytes_for(entries);
            let fits = memory.admit(bytes, self.tree_room, self.other_bytes + bytes);
            if fits { Ok(()) } else { Err(Fault::Unreadable("it does not fit in the index".into())) }
        };
        let mut recorded = EarlierDir::in_memory(earlier).or_saved(self.saved, self.config, permit.mount());
        // A sweep is for what the store has failed to show, so it trusts no directory's version.
        let recall = &mut |version: &Stamp| (!self.earlier_is_current).then(|| recorded.listing(version))?;
        let listing = Listing { make_room: &mut make_room, recall };
        let opened = unless_fatal(self.store.enter(permit, Some(listing), Some(&self.index.feed)))?;
        let Some(Opened { scope, entries, version, watch }) =
            opened.ok().filter(|opened| is_kept(&opened.scope))
        else {
            return Ok(None);
        };
        let (mut entries, listed) = (JudgedDir::empty(scope), entries.unwrap_or_default());
        self.tree_bytes += Totals::of_dir(entries.scope(), listed.len(), false).tree_bytes;
        entries.insert(listed, &mut self.paced, |_| Kept::NOTHING)?;
        recorded.restore(&mut entries, &self.config.extractors);
        for (entry, kept) in entries.iter_mut() {
            let earlier = std::mem::replace(kept, Kept::NOTHING);
            kept.id = self.entry_id(Some(&earlier));
            if entry.kind() != Kind::Dir {
                self.load(entry, kept, Some(&earlier))?;
            }
        }
        let mut indexed =
            earlier.and_then(Node::indexed).filter(|_| self.keeps_ids).cloned().unwrap_or_default();
        (indexed.watch, indexed.version) = (watch, version);
        (indexed.is_deferred, indexed.has_old_ignore_rules) = (false, false);
        Ok(Some(Box::new(Node { entries, origin: Origin::Indexed(indexed) })))
    }

    fn entry_id(&self, earlier: Option<&Kept>) -> u32 {
        let same = earlier.map(|earlier| earlier.id).filter(|&id| self.keeps_ids && id != 0);
        same.unwrap_or_else(|| self.index.next_entry_id.fetch_add(1, Ordering::Relaxed))
    }

    /// Gives an entry its body, or takes it away if the entry is no longer one to keep.
    fn load(&mut self, entry: Judged<'_>, kept: &mut Kept, earlier: Option<&Kept>) -> Result<(), Error> {
        let body = if entry.is_ignored() {
            None
        } else if let Some(permit) = entry.dir_permit() {
            self.build(permit, earlier.and_then(Kept::dir).map(|dir| &**dir))?.map(Body::Dir)
        } else if entry.is_allowed() && entry.kind() == Kind::File {
            let stamp = unless_fatal(self.store.stat_entry(entry))?.ok();
            stamp.map(|stamp| Body::File(self.file_state(stamp, earlier.and_then(Kept::file))))
        } else {
            None
        };
        kept.set_body(&entry, body.unwrap_or(Body::Nothing));
        Ok(())
    }

    fn file_state(&mut self, stamp: Stamp, earlier: Option<&Arc<FileState>>) -> Arc<FileState> {
        self.linked.extend(stamp.is_linked.then_some(stamp.identity));
        match earlier {
            None => FileState::unread(stamp, false),
            Some(earlier) if earlier.stamp != stamp => {
                FileState::unread(stamp, earlier.may_be_open || self.earlier_is_current)
            }
            // A file that was read too soon after a write is read again once that would help, and at once if an
            // event may have been missed, as in a directory that was moved.
            Some(earlier) if !earlier.is_settled && (stamp.is_settled() || !self.earlier_is_current) => {
                FileState::unread(stamp, earlier.may_be_open)
            }
            Some(earlier) if earlier.may_be_open && stamp.is_older_than(WRITER_PATIENCE) => {
                Arc::new(FileState { may_be_open: false, ..FileState::clone(earlier) })
            }
            Some(earlier) => earlier.clone(),
        }
    }

    /// Sums a directory up, and gives it a new id if its names or verdicts changed.
    fn seal(&self, node: &mut Node) {
        static KEY: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
        let mut hasher = KEY.build_hasher();
        for (entry, kept) in node.entries.items() {
            let below = kept.dir().and_then(|dir| dir.indexed()).map(|dir| (dir.id, dir.watch.is_some()));
            (kept.id, entry.is_allowed(), entry.is_ignored(), entry.is_hidden(), below).hash(&mut hasher);
        }
        node.summarize();
        if let Origin::Indexed(indexed) = &mut node.origin {
            let fingerprint = hasher.finish();
            if std::mem::replace(&mut indexed.fingerprint, fingerprint) != fingerprint || indexed.id == 0 {
                indexed.id = self.index.next_subtree_id.fetch_add(1, Ordering::Relaxed);
            }
        }
    }

    /// Applies `changes` to the tree. False if it must be built again.
    pub(super) fn update_root(
        &mut self,
        root: &mut Arc<Node>,
        changes: &Changes,
        has_new_config: bool,
    ) -> Result<bool, Error> {
        self.find_displaced(root, changes);
        let inherited = if has_new_config { Inherited::Anew } else { Inherited::Same };
        let mut is_kept = self.update(root, self.config.root_permit(), changes, inherited)?;
        if is_kept && !(self.linked.is_empty() && changes.written_inodes.is_empty()) {
            let (mut more, written) = (Changes::default(), changes.written_inodes.iter().copied().collect());
            self.find_other_names(root, &written, &mut more);
            is_kept =
                more.is_empty() || self.update(root, self.config.root_permit(), &more, Inherited::Same)?;
        }
        // Single files can be added without end, so the tree's size is checked afterwards too.
        Ok(is_kept && root.totals().tree_bytes <= self.tree_room + self.tree_room / 8 + Totals::bytes_for(16))
    }

    fn find_displaced(&mut self, node: &Node, changes: &Changes) {
        for (name, below) in &changes.below {
            let Some(dir) = node.kept(name).and_then(Kept::dir) else { continue };
            // Only a disk's identities tell one directory from all others.
            if below.is_touched && self.config.mounts[dir.scope().id().mount].host_top().is_some() {
                self.displaced.insert(dir.scope().id().identity, dir.clone());
            }
            self.find_displaced(dir, below);
        }
    }

    /// Finds the files whose event came under another name: the old name of a new hard link, and a file
    /// that is reported by its inode number.
    fn find_other_names(&self, node: &Node, written: &HashSet<u64>, found: &mut Changes) {
        for (entry, kept) in node.entries.items() {
            match &kept.body {
                Body::Dir(child) if child.is_deferred() => {}
                Body::Dir(child) => self.find_other_names(child, written, found),
                Body::File(file) => {
                    let Stamp { is_linked, identity, .. } = file.stamp;
                    if written.contains(&identity.1) || (!is_linked && self.linked.contains(&identity)) {
                        found.at(node.scope().path()).touch(entry.name());
                    }
                }
                Body::Nothing => {}
            }
        }
    }

    /// Applies `changes` to a directory. False if it can no longer be kept.
    fn update(
        &mut self,
        node: &mut Arc<Node>,
        permit: DirPermit,
        changes: &Changes,
        inherited: Inherited<'_>,
    ) -> Result<bool, Error> {
        self.cancel.check()?;
        if changes.must_relist || (permit.depth() > CATCH_UP_DEPTH && !node.is_deferred()) {
            self.tree_bytes = self.tree_bytes.saturating_sub(node.totals().tree_bytes);
            let Some(listed) = self.build(permit.clone(), Some(node))? else { return Ok(false) };
            *node = listed;
        }
        if node.is_deferred() {
            return Ok(true);
        }
        let node = Arc::make_mut(node);
        let had_old_rules =
            node.indexed_mut().is_some_and(|dir| std::mem::take(&mut dir.has_old_ignore_rules));
        let inherits_anew = had_old_rules || !matches!(inherited, Inherited::Same);
        let Some(rejudged) = self.reconfigure(node, permit, changes, inherits_anew)? else {
            return Ok(false);
        };
        self.reread(node, changes)?;
        let passed_on = match (inherited, &rejudged) {
            (_, Rejudged::Not) => Inherited::Same,
            (Inherited::Same, Rejudged::ForIgnoreRules(own)) => Inherited::IgnoreRules(own),
            (Inherited::IgnoreRules(_), Rejudged::ForIgnoreRules(own)) if own.is_empty() => inherited,
            _ => Inherited::Anew,
        };
        if let Inherited::Same = passed_on {
            for (name, below) in changes.below.iter().filter(|(_, below)| below.reaches_inside()) {
                if let Some(at) = node.entries.position(name) {
                    let (entry, kept) = node.entries.at_mut(at);
                    self.update_entry(entry, kept, below, passed_on)?;
                }
            }
        } else {
            let unchanged = Changes::default();
            for (entry, kept) in node.entries.iter_mut() {
                self.update_entry(
                    entry,
                    kept,
                    changes.below.get(entry.name()).unwrap_or(&unchanged),
                    passed_on,
                )?;
            }
        }
        self.seal(node);
        Ok(true)
    }

    fn update_entry(
        &mut self,
        entry: Judged<'_>,
        kept: &mut Kept,
        changes: &Changes,
        inherited: Inherited<'_>,
    ) -> Result<(), Error> {
        let permit = entry.dir_permit().filter(|_| !entry.is_ignored());
        let is_spared = !changes.reaches_inside()
            && permit.as_ref().is_some_and(|permit| bears_on_nothing(inherited, permit, &entry, kept));
        let is_kept = match (&mut kept.body, permit) {
            (Body::Dir(child), Some(_)) if is_spared => {
                Arc::make_mut(child)
                    .indexed_mut()
                    .into_iter()
                    .for_each(|dir| dir.has_old_ignore_rules = true);
                true
            }
            (Body::Dir(child), Some(permit)) => self.update(child, permit, changes, inherited)?,
            (Body::File(_), _) => entry.is_allowed() && !entry.is_ignored(),
            (Body::Nothing, _) if !matches!(inherited, Inherited::Same) => {
                return self.load(entry, kept, None);
            }
            _ => false,
        };
        if is_kept {
            kept.summarize(&entry)
        } else {
            kept.set_body(&entry, Body::Nothing)
        }
        Ok(())
    }

    /// Renews the scope. None if the directory cannot be kept.
    fn reconfigure(
        &mut self,
        node: &mut Node,
        permit: DirPermit,
        changes: &Changes,
        inherits_anew: bool,
    ) -> Result<Option<Rejudged>, Error> {
        let weight = node.scope().config().weight;
        // What a directory inherits bears on how its own files are read, on whether they fit and,
        // at the top of a mount, on whether it may be entered at all.
        let must_read = changes.is_reconfigured
            || (inherits_anew && permit.parent().is_none())
            || changes.touched().any(|(name, _)| is_config_name(name))
            || (inherits_anew && weight.policy + weight.ignore > 0);
        let scope = match (must_read, inherits_anew) {
            (true, _) => match unless_fatal(self.store.enter(permit, None, None))? {
                Ok(opened) => opened.scope,
                Err(_) => return Ok(None),
            },
            (false, true) => node.scope().under(permit),
            (false, false) => return Ok(Some(Rejudged::Not)),
        };
        let changed = (scope.id() == node.scope().id())
            .then(|| scope.config().changed_ignore_rules(node.scope().config()))
            .flatten();
        let rejudged = match (node.entries.set_scope(scope, !inherits_anew, &mut self.paced)?, changed) {
            (false, _) => Rejudged::Not,
            (true, Some(changed)) => Rejudged::ForIgnoreRules(changed.into()),
            (true, None) => Rejudged::ForAnything,
        };
        Ok(is_kept(node.scope()).then_some(rejudged))
    }

    /// Replaces the touched entries with what the store has now.
    fn reread(&mut self, node: &mut Node, changes: &Changes) -> Result<(), Error> {
        let (mut entries, mut touched, mut removed) = (Vec::new(), Vec::new(), Vec::new());
        for (name, change) in changes.touched() {
            self.cancel.check()?;
            match self.store.reread(node.scope(), name).map_err(|fault| fault.at(name))? {
                Some((entry, stamp)) => {
                    touched.push((name, change, stamp, node.kept_of(&entry).cloned()));
                    entries.push(entry);
                }
                None => removed.push(name),
            }
        }
        node.entries.remove(&removed);
        node.entries.insert(entries, &mut self.paced, |_| Kept::NOTHING)?;
        for (name, change, stamp, earlier) in touched {
            let Some(at) = node.entries.position(name) else { continue };
            let (entry, kept) = node.entries.at_mut(at);
            kept.id = self.entry_id(earlier.as_ref());
            self.linked.extend(stamp.filter(|stamp| stamp.is_linked).map(|stamp| stamp.identity));
            match stamp.filter(|stamp| stamp.kind == Kind::File && entry.is_allowed() && !entry.is_ignored())
            {
                // An event outweighs an unchanged stamp.
                Some(stamp) => {
                    let was_open = earlier.as_ref().and_then(Kept::file).is_some_and(|file| file.may_be_open);
                    kept.set_body(
                        &entry,
                        Body::File(FileState::unread(stamp, change.may_be_open.unwrap_or(was_open))),
                    );
                }
                None => {
                    let moved = stamp.and_then(|stamp| self.displaced.remove(&stamp.identity));
                    let earlier = moved.map(|dir| Kept { body: Body::Dir(dir), ..Kept::NOTHING }).or(earlier);
                    let replaced =
                        earlier.as_ref().and_then(Kept::dir).map_or(0, |dir| dir.totals().tree_bytes);
                    self.tree_bytes = self.tree_bytes.saturating_sub(replaced);
                    self.load(entry, kept, earlier.as_ref())?;
                }
            }
        }
        Ok(())
    }
}

/// The root is walked whatever the ignore rules say of it.
fn is_kept(scope: &Scope) -> bool {
    scope.path().is_empty() || scope.obstacle_to_walks().is_none()
}

/// Whether a change is only to ignore rules, and can bear on no entry that a subtree now has. Its scopes are then
/// renewed only when it next changes, so no query may take a permit from one of them.
fn bears_on_nothing(inherited: Inherited<'_>, permit: &DirPermit, entry: &DirEntry, kept: &Kept) -> bool {
    let (Inherited::IgnoreRules(changed), Some(dir)) = (inherited, kept.dir()) else { return false };
    !kept.summary.marks.has_any(Marks::FROM_STORE)
        && permit.what_to_read().inherited.ignore + dir.totals().ignore_bytes <= CONFIG_BYTES.value
        && !may_match_some_name(changed, entry, kept)
}

/// Among an entry and all under it. The filter of a large subtree lets nearly any pattern pass, and that of one
/// name nearly none, so this goes down to single names. That is far cheaper than to judge them.
fn may_match_some_name(rules: &PatternSet, entry: &DirEntry, kept: &Kept) -> bool {
    let may_match = |names| rules.required_pairs().may_be_in(names);
    let below = |dir: &Arc<Node>| {
        dir.entries.items().iter().any(|(entry, kept)| may_match_some_name(rules, entry, kept))
    };
    may_match(kept.summary.names) && (may_match(NameFilter::of(entry.name())) || kept.dir().is_none_or(below))
}
