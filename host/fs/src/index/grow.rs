//! Builds the warm tree through the door, and brings it up to date.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

use foldhash::HashSet;

use super::{Changes, Shared};
use crate::door::{Door, Entry, Outside, Scope, Stamp, Threshold};
use crate::tree::{Body, FileState, Id, Item, Node, State, Warmth};
use crate::{Cancel, Error, Kind};

/// Roughly what an entry of the tree takes, and what a byte of configuration does once parsed.
const ENTRY_BYTES: usize = 256;
const CONFIG_BYTES: usize = 32;

pub(super) struct Grower<'a> {
    shared: &'a Shared,
    outside: &'a Outside,
    door: Door,
    cancel: Cancel,
    /// What the directories listed so far take.
    pub(super) bytes: usize,
    pub(super) entries: usize,
    /// False to give every entry a new id.
    pub(super) keeps_ids: bool,
    /// Files seen to have several names.
    linked: HashSet<(u64, u64)>,
}

impl<'a> Grower<'a> {
    pub(super) fn new(shared: &'a Shared, outside: &'a Arc<Outside>, cancel: &Cancel) -> Self {
        let (door, linked) = (Door::new(outside, cancel), HashSet::default());
        Self { shared, outside, door, cancel: cancel.clone(), bytes: 0, entries: 0, keeps_ids: true, linked }
    }

    fn id(&self, earlier: Option<Id>) -> Id {
        earlier
            .filter(|&id| self.keeps_ids && id != 0)
            .unwrap_or_else(|| self.shared.next_id.fetch_add(1, Ordering::Relaxed))
    }

    /// Lists a directory and all under it. None for one that queries must visit on the disk.
    /// Files keep what `earlier` knew of them if their stamps allow.
    pub(super) fn expand(
        &mut self,
        threshold: Threshold,
        earlier: Option<&Node>,
    ) -> Result<Option<Arc<Node>>, Error> {
        let Some(mut node) = self.list(threshold, earlier)? else { return Ok(None) };
        for item in node.items.iter_mut().filter(|item| item.entry.kind() == Kind::Dir) {
            let earlier = earlier.and_then(|earlier| earlier.counterpart(&item.entry));
            self.load(&node.scope, item, earlier)?;
        }
        self.seal(&mut node);
        Ok(Some(node.into()))
    }

    /// One directory with its files, watched before it is listed.
    fn list(&mut self, threshold: Threshold, earlier: Option<&Node>) -> Result<Option<Box<Node>>, Error> {
        self.cancel.check()?;
        let (path, mut watch) = (threshold.path().to_owned(), None);
        if self.bytes > self.shared.budget.bytes / 2 {
            return Ok(None);
        }
        let entered = self.door.enter_after(threshold, true, |dir| {
            watch = self
                .shared
                .watcher
                .as_ref()
                .and_then(|watcher| watcher.watch(dir, self.outside.root_path(), &path));
        })?;
        let Some((scope, Some(entries))) = entered.ok().filter(|(scope, _)| is_kept(scope)) else {
            return Ok(None);
        };
        self.entries += entries.len();
        self.bytes +=
            (entries.len() + 2) * ENTRY_BYTES + 2 * path.len() + scope.config_weight() * CONFIG_BYTES;
        let mut items = Vec::with_capacity(entries.len());
        for entry in entries {
            let earlier = earlier.and_then(|earlier| earlier.counterpart(&entry));
            let mut item = Item { id: self.id(earlier.map(|earlier| earlier.id)), ..entry.into() };
            if item.entry.kind() != Kind::Dir {
                self.load(&scope, &mut item, earlier)?;
            }
            items.push(item);
        }
        let before = earlier.and_then(Node::warmth).filter(|_| self.keeps_ids).cloned().unwrap_or_default();
        Ok(Some(Box::new(Node { scope, items, state: State::Warm(Warmth { watch, ..before }) })))
    }

    /// Gives an item its body, or takes it away if the entry is no longer one to keep.
    fn load(&mut self, scope: &Scope, item: &mut Item, earlier: Option<&Item>) -> Result<(), Error> {
        let body = match item.entry.kind() {
            _ if item.entry.is_ignored() => None,
            Kind::Dir => match scope.threshold(&item.entry) {
                Some(threshold) => {
                    self.expand(threshold, earlier.and_then(Item::dir).map(|dir| &**dir))?.map(Body::Dir)
                }
                None => None,
            },
            Kind::File => {
                let stamp = scope.key(&item.entry).and_then(|key| self.door.stat(&key).ok());
                stamp.map(|stamp| Body::File(self.file(stamp, earlier.and_then(Item::file))))
            }
            _ => None,
        };
        item.set_body(body.unwrap_or(Body::Cold));
        Ok(())
    }

    fn file(&mut self, stamp: Stamp, earlier: Option<&Arc<FileState>>) -> Arc<FileState> {
        self.linked.extend(stamp.is_linked.then_some(stamp.identity));
        // A file that was read too soon after a write is read again, once that would help.
        let holds =
            |earlier: &&Arc<FileState>| earlier.stamp == stamp && (earlier.is_settled || !stamp.is_settled());
        earlier.filter(holds).cloned().unwrap_or_else(|| FileState::unread(stamp))
    }

    /// Sums a directory up, and gives it a new id if its names or verdicts changed.
    fn seal(&self, node: &mut Node) {
        static KEY: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
        let mut hasher = KEY.build_hasher();
        for item in &node.items {
            let below =
                item.dir().and_then(|dir| dir.warmth()).map(|warmth| (warmth.id, warmth.watch.is_some()));
            (item.id, item.entry.is_open(), item.entry.is_ignored(), item.entry.is_hidden(), below)
                .hash(&mut hasher);
        }
        node.summarize();
        if let State::Warm(warmth) = &mut node.state {
            let fingerprint = hasher.finish();
            if std::mem::replace(&mut warmth.fingerprint, fingerprint) != fingerprint || warmth.id == 0 {
                warmth.id = self.id(None);
            }
        }
    }

    /// False if the root can no longer be kept.
    pub(super) fn update_root(
        &mut self,
        root: &mut Arc<Node>,
        changes: &Changes,
        rescope: bool,
    ) -> Result<bool, Error> {
        let is_kept = self.update(root, self.outside.threshold(), changes, rescope)?;
        // A new hard link has an event only under its new name.
        let mut others = Changes::default();
        if !self.linked.is_empty() {
            self.find_links(root, &mut others);
        }
        Ok(is_kept && (others.is_empty() || self.update(root, self.outside.threshold(), &others, false)?))
    }

    fn find_links(&self, node: &Node, found: &mut Changes) {
        for item in &node.items {
            match &item.body {
                Body::Dir(child) => self.find_links(child, found),
                Body::File(file) if !file.stamp.is_linked && self.linked.contains(&file.stamp.identity) => {
                    found.at(node.scope.path()).touch(item.entry.name());
                }
                _ => {}
            }
        }
    }

    /// Applies `changes` to a directory. With `rescope`, what it inherits has changed as well.
    /// False if it can no longer be kept.
    fn update(
        &mut self,
        node: &mut Arc<Node>,
        threshold: Threshold,
        changes: &Changes,
        rescope: bool,
    ) -> Result<bool, Error> {
        self.cancel.check()?;
        if changes.is_unlisted {
            let Some(listed) = self.expand(threshold.clone(), Some(node))? else { return Ok(false) };
            *node = listed;
        }
        let node = Arc::make_mut(node);
        let Some(rescope) = self.reconfigure(node, threshold, changes, rescope)? else { return Ok(false) };
        self.reread(node, changes)?;
        let unchanged = Changes::default();
        let mut descend = |scope: &Scope, item: &mut Item, changes: &Changes| -> Result<(), Error> {
            let threshold = scope.threshold(&item.entry).filter(|_| !item.entry.is_ignored());
            let is_kept = match (&mut item.body, threshold) {
                (Body::Dir(child), Some(threshold)) => self.update(child, threshold, changes, rescope)?,
                (Body::File(_), _) => item.entry.is_open() && !item.entry.is_ignored(),
                (Body::Cold, _) if rescope => return self.load(scope, item, None),
                _ => false,
            };
            if is_kept {
                item.summarize()
            } else {
                item.set_body(Body::Cold)
            }
            Ok(())
        };
        if rescope {
            for item in &mut node.items {
                descend(&node.scope, item, changes.below.get(item.entry.name()).unwrap_or(&unchanged))?;
            }
        } else {
            for (name, below) in changes.below.iter().filter(|(_, below)| below.reaches_inside()) {
                if let Ok(at) = node.position(name) {
                    descend(&node.scope, &mut node.items[at], below)?;
                }
            }
        }
        self.seal(node);
        Ok(true)
    }

    /// Renews the scope. Says whether the entries were judged again; None if it cannot be kept.
    fn reconfigure(
        &mut self,
        node: &mut Node,
        threshold: Threshold,
        changes: &Changes,
        mut rescope: bool,
    ) -> Result<Option<bool>, Error> {
        if changes.is_reconfigured || (rescope && node.scope.config_weight() > 0) {
            let Ok((scope, _)) = self.door.enter(threshold, false)? else { return Ok(None) };
            rescope |= scope.config_digest() != node.scope.config_digest();
            node.scope = scope;
        } else if rescope {
            node.scope = node.scope.under(threshold);
        }
        if rescope {
            self.door.judge(&node.scope, node.items.iter_mut().map(|item| &mut item.entry))?;
        }
        Ok(is_kept(&node.scope).then_some(rescope))
    }

    /// Replaces the touched entries with what is on the disk now.
    fn reread(&mut self, node: &mut Node, changes: &Changes) -> Result<(), Error> {
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        for (name, _) in changes.below.iter().filter(|(_, below)| below.is_touched) {
            self.cancel.check()?;
            let item = match self.door.reread(&node.scope, name)? {
                Ok((entry, stamp)) => Some(self.renew(node, entry, stamp)?),
                Err(crate::door::Fault::Gone) => None,
                Err(fault) => return Err(fault.at(name)),
            };
            match (node.position(name), item) {
                (Ok(at), Some(item)) => node.items[at] = item,
                (Ok(at), None) => removed.push(at),
                (Err(_), item) => added.extend(item),
            }
        }
        if !removed.is_empty() {
            let (mut removed, mut places) = (removed.into_iter().peekable(), 0..);
            node.items.retain(|_| removed.next_if_eq(&places.next().unwrap_or_default()).is_none());
        }
        if !added.is_empty() {
            node.items.append(&mut added);
            node.items.sort_by(|a, b| a.entry.name().cmp(b.entry.name()));
        }
        Ok(())
    }

    fn renew(&mut self, node: &Node, entry: Entry, stamp: Stamp) -> Result<Item, Error> {
        self.linked.extend(stamp.is_linked.then_some(stamp.identity));
        let earlier = node.counterpart(&entry);
        let mut item = Item { id: self.id(earlier.map(|earlier| earlier.id)), ..entry.into() };
        match stamp.kind {
            // An event outweighs an unchanged stamp.
            Kind::File if item.entry.is_open() && !item.entry.is_ignored() => {
                item.set_body(Body::File(FileState::unread(stamp)))
            }
            _ => self.load(&node.scope, &mut item, earlier)?,
        }
        Ok(item)
    }
}

/// A cache takes no watches, and a directory whose ignore rules are unknown is never walked.
fn is_kept(scope: &Scope) -> bool {
    scope.path().is_empty() || !(scope.is_ignored() || scope.has_oversized_ignore_file())
}
