//! What must be looked at again, as a tree of names.

use std::collections::BTreeMap;

use compact_str::CompactString;

use crate::door::is_configuration;
use crate::path;
use crate::tree::{Item, Marks, Node};

#[derive(Default)]
pub(super) struct Changes {
    /// The entry itself was made, removed, replaced or written.
    pub(super) is_touched: bool,
    /// It is a directory whose configuration may have changed.
    pub(super) is_reconfigured: bool,
    /// It is a directory that must be listed again, as for a name that is not UTF-8.
    pub(super) is_unlisted: bool,
    pub(super) below: BTreeMap<CompactString, Changes>,
}

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        !self.is_touched && !self.reaches_inside()
    }

    pub(super) fn reaches_inside(&self) -> bool {
        self.is_reconfigured || self.is_unlisted || !self.below.is_empty()
    }

    pub(super) fn at(&mut self, path: &str) -> &mut Self {
        path::names(path).fold(self, |changes, name| changes.below.entry(name.into()).or_default())
    }

    /// Notes a change to the entry `name` of this directory.
    pub(super) fn touch(&mut self, name: &str) {
        self.is_reconfigured |= is_configuration(name);
        self.below.entry(name.into()).or_default().is_touched = true;
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.is_touched |= other.is_touched;
        self.is_reconfigured |= other.is_reconfigured;
        self.is_unlisted |= other.is_unlisted;
        other.below.iter().for_each(|(name, below)| self.below.entry(name.clone()).or_default().merge(below));
    }

    /// Adds the directories whose configuration changed where no watch could see it.
    pub(super) fn add_probed(&mut self, node: &Node) {
        if node.scope.probes_may_have_changed() {
            self.at(node.scope.path()).is_reconfigured = true;
        }
        if node.warmth().is_some_and(|warmth| warmth.summary.marks.meets(Marks::PROBED)) {
            let probed = node.items.iter().filter(|item| item.summary.marks.meets(Marks::PROBED));
            probed.filter_map(Item::dir).for_each(|child| self.add_probed(child));
        }
    }
}
