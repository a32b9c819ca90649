//! Where a query gets its entries: from the index's warm tree where that is current, and through
//! the door otherwise. Either way the view's hooks are asked first, and only a [`Pass`] that they
//! granted opens anything.

mod hooks;
mod read_ahead;
mod resolve;
mod select;
mod walk;
mod witness;

use std::sync::Arc;

pub(crate) use hooks::{Layer, Memory, Remembered};
use parking_lot::Mutex;
pub(crate) use resolve::{Resolved, Target};
pub(crate) use select::Selection;
pub(crate) use walk::{Found, Step, Walk, left_out};
pub(crate) use witness::Witness;

use crate::door::{Closed, Door, Entry, Fault, Key, OpenFile, Outside, Scope, Stamp, Threshold};
use crate::index::Snapshot;
use crate::tree::{Body, FileState, Item, Node, State};
use crate::{Cancel, Error, SkipReason, Verdict, path};

/// Why a directory with a broken `transom.toml` is denied.
pub(crate) const BROKEN_POLICY: &str = "its policy file is broken; the operator's log has the details";

/// The workspace as one view sees it during one query.
pub(crate) struct Source {
    pub(crate) outside: Arc<Outside>,
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) hooks: Vec<Arc<Memory>>,
    pub(crate) witness: Option<Arc<Witness>>,
    pub(crate) cancel: Cancel,
    /// For the audit: named paths that the policy hid or denied.
    pub(crate) refused: Option<Mutex<Vec<String>>>,
}

impl Source {
    pub(crate) fn explorer(self: &Arc<Self>) -> Explorer {
        let door = Door::new(&self.outside, &self.cancel);
        Explorer { door, source: self.clone(), buffer: String::new(), last_root: None }
    }

    fn note_refusal(&self, path: impl FnOnce() -> String) {
        if let Some(refused) = &self.refused {
            refused.lock().push(path());
        }
    }

    /// Whether the hooks are known to deny nothing under a warm directory, so that a walk that
    /// wants nothing there has no skip to report either.
    fn is_quiet(&self, node: &Node) -> bool {
        self.hooks.last().is_none_or(|memory| node.warmth().is_some_and(|warmth| memory.is_quiet(warmth.id)))
    }

    fn mark_quiet(&self, node: &Node) {
        if let (Some(memory), Some(warmth)) = (self.hooks.last(), node.warmth()) {
            memory.mark_quiet(warmth.id);
        }
    }
}

/// What every policy together says of an entry.
pub(crate) enum Seen<'a> {
    Hidden,
    Denied(Arc<str>),
    Allowed(Pass<'a>),
}

/// An entry that every policy allows.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    node: &'a Node,
    item: &'a Item,
}

/// The way into an allowed directory.
pub(crate) struct Approach(Way);

enum Way {
    Warm(Arc<Node>),
    /// With the index's earlier copy, if it has one.
    Disk(Threshold, Option<Arc<Node>>),
}

impl Approach {
    fn new(
        threshold: impl FnOnce() -> Option<Threshold>,
        kept: Option<&Arc<Node>>,
        is_current: bool,
    ) -> Option<Self> {
        let is_watched = |node: &&Arc<Node>| node.warmth().is_some_and(|warmth| warmth.watch.is_some());
        Some(Self(match kept.filter(|node| is_current && is_watched(node)) {
            Some(node) => Way::Warm(node.clone()),
            None => Way::Disk(threshold()?, kept.cloned()),
        }))
    }

    fn is_warm(&self) -> bool {
        matches!(self.0, Way::Warm(_))
    }
}

impl Pass<'_> {
    /// None unless it is a directory with a good name.
    pub(crate) fn approach(self) -> Option<Approach> {
        Approach::new(
            || self.node.scope.threshold(&self.item.entry),
            self.item.dir(),
            self.node.warmth().is_some(),
        )
    }

    /// None for a directory or a bad name.
    pub(crate) fn leaf(self) -> Option<Leaf> {
        let kept = self.item.file().cloned();
        let is_current =
            self.node.warmth().is_some() && kept.as_ref().is_some_and(|kept| !kept.stamp.is_linked);
        Some(Leaf { key: self.node.scope.key(&self.item.entry)?, kept, is_current })
    }
}

/// An allowed entry that is not a directory.
#[derive(Clone)]
pub(crate) struct Leaf {
    key: Key,
    kept: Option<Arc<FileState>>,
    /// Whether the kernel would have reported any change since `kept`.
    is_current: bool,
}

impl Leaf {
    pub(crate) fn is_current(&self) -> bool {
        self.is_current
    }
    pub(crate) fn path(&self) -> &str {
        self.key.path()
    }

    pub(crate) fn into_path(self) -> String {
        self.key.into_path()
    }
}

impl Closed {
    /// How a walk reports a directory that it could not enter.
    pub(crate) fn skip_reason(self) -> Option<SkipReason> {
        match self {
            Self::Broken => Some(SkipReason::Denied),
            Self::TooDeep => Some(SkipReason::TooLarge),
            Self::Fault(fault) => fault.skip_reason(),
        }
    }
}

impl Fault {
    /// An entry that went away during the query was not skipped.
    pub(crate) fn skip_reason(self) -> Option<SkipReason> {
        (self != Self::Gone).then_some(SkipReason::Unreadable)
    }
}

/// One thread's access to a [`Source`].
pub(crate) struct Explorer {
    source: Arc<Source>,
    door: Door,
    buffer: String,
    /// With whether it has ignore rules. A batch of paths need not read those for each.
    last_root: Option<(bool, Arc<Node>)>,
}

impl Explorer {
    pub(crate) fn root(&mut self, ignore_rules: bool) -> Result<Arc<Node>, Error> {
        if let Some((_, root)) = self.last_root.as_ref().filter(|(rules, _)| *rules == ignore_rules) {
            return Ok(root.clone());
        }
        let Source { outside, snapshot, .. } = &*self.source;
        let threshold = || {
            Some(if ignore_rules { outside.threshold() } else { outside.threshold().without_ignore_rules() })
        };
        let is_current = snapshot.as_ref().is_some_and(|snapshot| snapshot.is_current);
        let approach = Approach::new(threshold, snapshot.as_ref().map(|snapshot| &snapshot.root), is_current);
        match approach.map(|approach| self.enter(approach, false)).transpose()? {
            Some(Ok(root)) => Ok(self.last_root.insert((ignore_rules, root)).1.clone()),
            Some(Err(Closed::Fault(fault))) => Err(fault.at("")),
            _ => Err(Outside::broken_policy()),
        }
    }

    #[inline]
    pub(crate) fn see<'a>(&mut self, node: &'a Node, item: &'a Item) -> Result<Seen<'a>, Error> {
        let mut verdict = item.entry.verdict().clone();
        for memory in &self.source.hooks {
            if verdict == Verdict::Hide {
                break;
            }
            verdict.tighten(match memory.recall(item.id) {
                Some(remembered) => remembered,
                None => {
                    self.source.cancel.check()?;
                    path::set_joined(&mut self.buffer, node.scope.path(), item.entry.name());
                    memory.ask(item.id, &self.buffer, item.entry.kind())?
                }
            });
        }
        Ok(match verdict {
            Verdict::Allow => Seen::Allowed(Pass { node, item }),
            Verdict::Deny(reason) => Seen::Denied(reason),
            Verdict::Hide => Seen::Hidden,
        })
    }

    /// Without `list`, a directory that is not warm has no items yet.
    pub(crate) fn enter(
        &mut self,
        approach: Approach,
        list: bool,
    ) -> Result<Result<Arc<Node>, Closed>, Error> {
        let (threshold, earlier) = match approach.0 {
            Way::Warm(node) => {
                self.source.witness.iter().for_each(|witness| witness.record_scope(&node.scope));
                return Ok(Ok(node));
            }
            Way::Disk(threshold, earlier) => (threshold, earlier),
        };
        self.source.cancel.check()?;
        let witnessed = self.source.witness.as_ref().map(|witness| (witness, threshold.clone()));
        let entered = self.door.enter(threshold, list)?;
        if let Some((witness, threshold)) = witnessed {
            witness.record(threshold, &entered);
        }
        Ok(entered.map(|(scope, entries)| match entries {
            Some(entries) => fresh(scope, entries, earlier.as_deref()),
            None => Arc::new(Node { scope, items: Vec::new(), state: State::Unlisted(earlier) }),
        }))
    }

    /// The same directory, with its items.
    pub(crate) fn listed(&mut self, node: Arc<Node>) -> Result<Arc<Node>, Error> {
        let State::Unlisted(earlier) = &node.state else { return Ok(node) };
        let entries = self.door.list(&node.scope)?.map_err(|fault| fault.at(node.scope.path()))?;
        Ok(fresh(node.scope.clone(), entries, earlier.as_deref()))
    }

    pub(crate) fn stamp(&mut self, leaf: &Leaf) -> Result<Stamp, Fault> {
        match &leaf.kept {
            Some(kept) if leaf.is_current => Ok(kept.stamp),
            _ => self.door.stat(&leaf.key),
        }
    }

    /// What the index knows of a file, if that still holds.
    pub(crate) fn recall<'a>(&mut self, leaf: &'a Leaf) -> Option<&'a FileState> {
        let kept = leaf.kept.as_deref()?;
        (leaf.is_current || kept.is_settled && self.door.stat(&leaf.key) == Ok(kept.stamp)).then_some(kept)
    }

    pub(crate) fn open(&mut self, leaf: &Leaf) -> Result<OpenFile, Fault> {
        self.door.open(&leaf.key, leaf.kept.as_ref().filter(|_| leaf.is_current).map(|kept| &kept.stamp))
    }

    pub(crate) fn relative_target(&mut self, leaf: &Leaf) -> Option<String> {
        self.door.relative_target(&leaf.key)
    }
}

fn fresh(scope: Scope, entries: Vec<Entry>, earlier: Option<&Node>) -> Arc<Node> {
    let items = entries.into_iter().map(|entry| recalling(entry, earlier)).collect();
    Arc::new(Node { scope, items, state: State::Fresh })
}

/// An entry from the disk, with what the index kept under its name.
fn recalling(entry: Entry, earlier: Option<&Node>) -> Item {
    let kept = earlier.and_then(|earlier| earlier.counterpart(&entry));
    let (id, body) = kept.map_or((0, Body::Cold), |kept| (kept.id, kept.body.clone()));
    Item { id, body, ..entry.into() }
}
