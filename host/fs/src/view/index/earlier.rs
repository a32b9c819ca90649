//! What an index recorded of a directory that is now read from its store.
//!
//! The record is the index's earlier copy, or else the saved index's. None of it is vouched for. Its names
//! spare a listing only if the directory's version is the same, and a file's state holds only if its stamp is.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::ops::Range;
use std::sync::Arc;

use super::saved::{Record, SavedIndex};
use crate::view::extractors::Extractors;
use crate::view::root_config::RootConfig;
use crate::view::scope::{DirEntry, JudgedDir, Scope};
use crate::view::store::{Identity, Stamp};
use crate::view::tree::{Body, Content, FileState, Kept, Node};
use crate::{Kind, path};

pub(in crate::view) struct EarlierDir<'a> {
    node: Option<&'a Node>,
    /// Until its record has been read.
    saved: Option<&'a SavedIndex>,
    record: Option<Record>,
}

impl<'a> EarlierDir<'a> {
    pub(crate) fn in_memory(node: Option<&'a Node>) -> Self {
        Self { node, saved: None, record: None }
    }

    /// Only a disk's stamps mean the same to every process, so other mounts take nothing from `saved`.
    pub(crate) fn or_saved(self, saved: Option<&'a SavedIndex>, config: &RootConfig, mount: usize) -> Self {
        let is_on_disk = config.mounts[mount].host_top().is_some();
        Self { saved: saved.filter(|_| is_on_disk && self.node.is_none()), ..self }
    }

    fn record(&mut self, dir: Identity) -> Option<&Record> {
        if let Some(saved) = self.saved.take() {
            self.record = saved.record(dir);
        }
        self.record.as_ref()
    }

    /// The names in byte order, if the directory had this version when they were listed.
    pub(crate) fn listing(&mut self, version: &Stamp) -> Option<Vec<DirEntry>> {
        match self.node {
            Some(node) => (node.indexed()?.version == Some(*version))
                .then(|| node.entries.items().iter().map(|(entry, _)| entry.unjudged_copy()).collect()),
            None => self.record(version.identity)?.listing(version),
        }
    }

    /// Drops from a listing the files that `is_needless` picks. It is asked only about indexed files that the very
    /// rules of `scope` allowed and did not ignore, so no walk would report them. False if the rules differ.
    pub(crate) fn drop_files(
        &mut self,
        scope: &Scope,
        listed: &mut Vec<DirEntry>,
        mut is_needless: impl FnMut(&DirEntry, &FileState) -> bool,
    ) -> bool {
        let is_file = |entry: &DirEntry| entry.kind() == Kind::File && !entry.has_bad_name();
        if let Some(node) = self.node {
            let has_same_rules =
                scope.rules_digest().is_some_and(|now| node.scope().rules_digest() == Some(now));
            if !has_same_rules || node.scope().path() != scope.path() {
                return false;
            }
            let mut earlier = node.entries.items().iter().peekable();
            listed.retain(|entry| {
                let found = take_named(&mut earlier, entry.name(), |(then, _)| then.name().as_bytes());
                let known = found.filter(|(then, _)| then.is_walked()).and_then(|(_, kept)| kept.file());
                !known.is_some_and(|known| is_file(entry) && is_needless(entry, known))
            });
        } else {
            let Some(record) =
                self.record(scope.id().identity).filter(|record| record.was_judged_alike(scope))
            else {
                return false;
            };
            let mut saved = record.entries().peekable();
            listed.retain(|entry| {
                let known = take_named(&mut saved, entry.name(), |saved| saved.name)
                    .and_then(|saved| saved.uncut_file());
                !known.is_some_and(|known| is_file(entry) && is_needless(entry, &known))
            });
        }
        true
    }

    /// Gives each entry what was kept under its name, but no summary, since nothing vouches for that.
    pub(crate) fn restore(mut self, entries: &mut JudgedDir<Kept>, extractors: &Extractors) {
        let was_read_alike = if let Some(node) = self.node {
            restore_from_memory(node, entries);
            node.scope().path() == entries.scope().path()
        } else if let Some(record) = self.record(entries.scope().id().identity) {
            restore_from_record(record, entries);
            record.was_read_alike(entries.scope().path())
        } else {
            true
        };
        if !was_read_alike {
            keep_only_plain_text(entries, extractors);
        }
    }
}

/// Under another path, or with other extractors, only a file that was plain text and is no document reads alike.
fn keep_only_plain_text(entries: &mut JudgedDir<Kept>, extractors: &Extractors) {
    let mut path = String::new();
    for (entry, kept) in entries.iter_mut() {
        let Some(file) = kept.file() else { continue };
        path::set_joined(&mut path, entry.scope().path(), entry.name());
        let was_plain = matches!(&file.content, Content::Text(blocks) if blocks.extracted_bytes.is_none());
        if !was_plain || extractors.is_document(&path) {
            kept.body = Body::File(FileState::unread(file.stamp, file.may_be_open));
        }
    }
}

/// Passes over the items before `name`, which are in byte order, and takes the one of that name.
#[inline]
fn take_named<'a, I: Iterator>(
    items: &mut Peekable<I>,
    name: &str,
    name_of: impl Fn(&I::Item) -> &'a [u8],
) -> Option<I::Item> {
    loop {
        match name_of(items.peek()?).cmp(name.as_bytes()) {
            Ordering::Less => _ = items.next(),
            Ordering::Equal => return items.next(),
            Ordering::Greater => return None,
        }
    }
}

fn restore_from_memory(node: &Node, entries: &mut JudgedDir<Kept>) {
    // A view's hooks have judged an id under one path, so a directory that was moved keeps none.
    let keeps_ids = node.scope().path() == entries.scope().path();
    // The few entries of a lookup are searched for. A listing mostly has each name where it was.
    for (at, (entry, kept)) in entries.iter_mut().enumerate() {
        let is_same = |(then, _): &&(DirEntry, Kept)| {
            then.name() == entry.name() && then.kind() == entry.kind() && !then.has_bad_name()
        };
        let in_place = node.entries.items().get(at).filter(is_same).filter(|_| !entry.has_bad_name());
        if let Some(earlier) = in_place.map(|(_, kept)| kept).or_else(|| node.kept_of(&entry)) {
            (kept.id, kept.body) = (if keeps_ids { earlier.id } else { 0 }, earlier.body.clone());
        }
    }
}

fn restore_from_record(record: &Record, entries: &mut JudgedDir<Kept>) {
    let (mut saved, mut closed, mut absent) = (record.entries().peekable(), Vec::new(), Vec::new());
    // Under the same rules, an absent file was open to this reader, and may only have been dropped from the listing.
    let has_other_rules = !record.was_judged_alike(entries.scope());
    for (entry, kept) in entries.iter_mut().filter(|(entry, _)| !entry.has_bad_name()) {
        let name = entry.name().as_bytes();
        absent.extend(
            std::iter::from_fn(|| saved.next_if(|saved| saved.name < name)).filter(|_| has_other_rules),
        );
        match saved.next_if(|saved| saved.name == name).and_then(|saved| saved.file()) {
            Some(file) if !entry.is_allowed() => closed.extend(blocks_of(&file.content)),
            Some(file) if entry.kind() == Kind::File => kept.body = Body::File(Arc::new(file)),
            _ => {}
        }
    }
    absent.extend(saved.take_while(|_| has_other_rules));
    closed.extend(absent.iter().filter_map(|saved| blocks_of(&saved.uncut_file()?.content)));
    // A looser policy may have let an open file share a block with one that is closed here, or that has moved to where
    // it is closed. Whether the open one is read would then depend on the other's text, and a query's time would show it.
    closed.sort_unstable_by_key(|blocks| blocks.start);
    let is_shared = |own: Range<u32>| {
        let before = closed.partition_point(|closed| closed.start < own.end);
        before > 0 && closed[before - 1].end > own.start
    };
    for (_, kept) in entries.iter_mut().take_while(|_| !closed.is_empty()) {
        if kept.file().and_then(|file| blocks_of(&file.content)).is_some_and(is_shared) {
            kept.body = Body::Nothing;
        }
    }
}

fn blocks_of(content: &Content) -> Option<Range<u32>> {
    let Content::Text(blocks) = content else { return None };
    Some(blocks.range.clone()).filter(|range| !range.is_empty())
}
