//! Many patterns as one trie of segments, so that a name costs about the same however many there are.

use std::collections::BTreeMap;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::name_filter::RequiredPairs;
use super::wildcard::{Segment, Token, Wildcard};
use super::{Folding, Rule};
use crate::path;

type NodeId = u32;
/// Patterns for a name at any depth hang here, and every name is tried against them.
const FLOATING: NodeId = 0;
const ANCHORED: NodeId = 1;

#[derive(Debug, Default)]
struct Node {
    edges: Option<Box<Edges>>,
    /// Where `**` leads.
    deep: Option<NodeId>,
    /// It was reached by `**`, so any directory leads back to it.
    loops: bool,
    /// The last rule that ends here, and the last that does for a directory.
    rule: Option<u32>,
    dir_rule: Option<u32>,
}

#[derive(Debug, Default)]
struct Edges {
    /// The last bytes of the names in `exact`, which spare most names a hash.
    exact_ends: ByteSet,
    exact: HashMap<Box<[u8]>, Exact>,
    by_last_byte: BTreeMap<u8, Vec<(Wildcard, NodeId)>>,
    /// The first bytes of the patterns in `prefixed`, which have no last byte.
    prefix_starts: ByteSet,
    prefixed: Vec<(Wildcard, NodeId)>,
    open_ended: Vec<(Wildcard, NodeId)>,
}

#[derive(Debug, Default)]
struct ByteSet([u64; 4]);

impl ByteSet {
    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] & (1 << (byte % 64)) != 0
    }
}

#[derive(Debug, Default)]
struct Exact {
    /// The node that patterns with just this name share.
    shared: Option<NodeId>,
    all: SmallVec<[NodeId; 2]>,
}

/// How far the directories of a walk have got into the anchored patterns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cursor(SmallVec<[NodeId; 4]>);

#[derive(Debug)]
pub(crate) struct PatternSet {
    nodes: Vec<Node>,
    rules: Vec<Rule>,
    folding: Folding,
    required_pairs: RequiredPairs,
    cost: usize,
    weight: usize,
}

impl PatternSet {
    pub(crate) fn new(folding: Folding) -> Self {
        let nodes = vec![Node::default(), Node::default()];
        Self {
            nodes,
            rules: Vec::new(),
            folding,
            required_pairs: RequiredPairs::default(),
            cost: 32,
            weight: 0,
        }
    }

    pub(super) fn add_rule(&mut self, text: &str, negated: bool) -> u32 {
        self.rules.push(Rule { text: text.into(), negated });
        self.rules.len() as u32 - 1
    }

    /// Adds one reading of a rule: under the directory `anchor`, or else at any depth.
    pub(super) fn insert(&mut self, rule: u32, anchor: Option<&str>, segments: &[Segment], dirs_only: bool) {
        let any_name = [vec![Token::Star]];
        let (mut dirs, last) = match segments {
            [] => return,
            [.., Segment::Deep] => (segments, &any_name[..]),
            [dirs @ .., Segment::Name(last)] => (dirs, &last[..]),
        };
        let only_deep = dirs.iter().all(|dir| matches!(dir, Segment::Deep));
        let mut at = ANCHORED;
        if only_deep && anchor.is_none_or(|anchor| anchor.is_empty() && !dirs.is_empty()) {
            (at, dirs) = (FLOATING, &[]);
        }
        for name in path::names(anchor.unwrap_or_default()) {
            at = self.child(at, &[name.chars().map(Token::Unit).collect()], false);
        }
        for dir in dirs {
            at = match dir {
                Segment::Deep => self.deep_child(at),
                Segment::Name(readings) => self.child(at, readings, false),
            };
        }
        let end = self.child(at, last, true);
        let end = &mut self.nodes[end as usize];
        end.dir_rule = Some(rule);
        if !dirs_only {
            end.rule = Some(rule);
        }
    }

    fn deep_child(&mut self, parent: NodeId) -> NodeId {
        let fresh = self.nodes.len() as NodeId;
        let node = &mut self.nodes[parent as usize];
        let child = if node.loops { parent } else { *node.deep.get_or_insert(fresh) };
        if child == fresh {
            self.nodes.push(Node { loops: true, ..Node::default() });
        }
        child
    }

    fn child(&mut self, parent: NodeId, readings: &[Vec<Token>], is_last: bool) -> NodeId {
        let fresh = self.nodes.len() as NodeId;
        let edges = self.nodes[parent as usize].edges.get_or_insert_default();
        for tokens in readings {
            let wildcard = Wildcard::new(tokens, self.folding);
            self.weight += tokens.len() + 1;
            if is_last {
                self.required_pairs.admit(&wildcard);
            }
            match (wildcard.literal(), wildcard.suffix.last()) {
                (Some(_), None) => {}
                (Some(name), Some(&last)) => {
                    edges.exact_ends.insert(last);
                    let exact = edges.exact.entry(name.into()).or_default();
                    if readings.len() == 1 && *exact.shared.get_or_insert(fresh) != fresh {
                        return exact.shared.unwrap_or(fresh);
                    }
                    exact.all.push(fresh);
                }
                (None, last) => {
                    self.cost += wildcard.cost();
                    let list = match (last, wildcard.prefix.first()) {
                        (Some(&last), _) => edges.by_last_byte.entry(last).or_default(),
                        (None, Some(&first)) => {
                            edges.prefix_starts.insert(first);
                            &mut edges.prefixed
                        }
                        (None, None) => &mut edges.open_ended,
                    };
                    list.push((wildcard, fresh));
                }
            }
        }
        self.nodes.push(Node::default());
        fresh
    }

    pub(crate) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub(crate) fn required_pairs(&self) -> &RequiredPairs {
        &self.required_pairs
    }

    /// The worst cost of trying one name, in the units of [`crate::cancel::PacedCancel`].
    pub(crate) fn cost(&self) -> usize {
        self.cost
    }

    /// Roughly the length of the patterns with their braces expanded.
    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    /// The cursor for the directory that the patterns are relative to.
    pub(crate) fn start(&self) -> Cursor {
        let mut cursor = Cursor::default();
        self.arrive(&mut cursor, ANCHORED);
        cursor
    }

    fn arrive(&self, cursor: &mut Cursor, id: NodeId) {
        let node = &self.nodes[id as usize];
        cursor.0.extend(node.edges.is_some().then_some(id));
        cursor.0.extend(node.deep);
    }

    /// The cursor for the subdirectory `name`.
    #[inline]
    pub(crate) fn enter(&self, cursor: &Cursor, name: &str) -> Cursor {
        if cursor.0.is_empty() { Cursor::default() } else { self.step(cursor, name) }
    }

    fn step(&self, cursor: &Cursor, name: &str) -> Cursor {
        let mut next = Cursor::default();
        self.folding.with(name, |name| {
            for &id in &cursor.0 {
                next.0.extend(self.nodes[id as usize].loops.then_some(id));
                self.follow(id, name.as_bytes(), |child| self.arrive(&mut next, child));
            }
        });
        next.0.sort_unstable();
        next.0.dedup();
        next
    }

    /// The cursor for a directory at any depth.
    pub(crate) fn cursor_at(&self, dir: &str) -> Cursor {
        let mut cursor = self.start();
        for name in dir.split_terminator('/') {
            if cursor.0.is_empty() {
                break;
            }
            cursor = self.enter(&cursor, name);
        }
        cursor
    }

    /// Whether anything in or under the cursor's directory can match.
    #[inline]
    pub(crate) fn is_live(&self, cursor: &Cursor) -> bool {
        !cursor.0.is_empty() || self.nodes[FLOATING as usize].edges.is_some()
    }

    /// The same for the subdirectory `name`, whose cursor is made only if that depends on it.
    #[inline]
    pub(crate) fn is_live_in(&self, cursor: &Cursor, name: &str) -> bool {
        self.nodes[FLOATING as usize].edges.is_some()
            || cursor.0.iter().any(|&id| self.nodes[id as usize].loops)
            || self.is_live(&self.enter(cursor, name))
    }

    /// The last rule that matches the entry `name` of the cursor's directory.
    #[inline]
    pub(crate) fn last_match(&self, cursor: &Cursor, name: &str, is_dir: bool) -> Option<&Rule> {
        self.last_position(cursor, name, is_dir).map(|at| &self.rules[at])
    }

    #[inline]
    fn last_position(&self, cursor: &Cursor, name: &str, is_dir: bool) -> Option<usize> {
        let mut last = None;
        self.folding.with(name, |name| {
            for &id in [FLOATING].iter().chain(&cursor.0) {
                self.follow(id, name.as_bytes(), |child| {
                    let node = &self.nodes[child as usize];
                    last = last.max(if is_dir { node.dir_rule } else { node.rule });
                });
            }
        });
        last.map(|rule| rule as usize)
    }

    /// The last rule that matches the entry at `path`.
    pub(crate) fn last_match_at(&self, path: &str, is_dir: bool) -> Option<&Rule> {
        self.last_position_at(path, is_dir).map(|at| &self.rules[at])
    }

    /// The place of that rule among [all](Self::rules).
    pub(crate) fn last_position_at(&self, path: &str, is_dir: bool) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let (dir, name) = path::split(path);
        self.last_position(&self.cursor_at(dir), name, is_dir)
    }

    #[inline]
    fn follow(&self, id: NodeId, name: &[u8], mut reach: impl FnMut(NodeId)) {
        let (Some(edges), Some(&last)) = (&self.nodes[id as usize].edges, name.last()) else { return };
        if edges.exact_ends.contains(last)
            && let Some(exact) = edges.exact.get(name)
        {
            exact.all.iter().copied().for_each(&mut reach);
        }
        let by_last_byte = edges.by_last_byte.get(&last).map_or(&[][..], Vec::as_slice);
        let prefixed = if edges.prefix_starts.contains(name[0]) { &edges.prefixed[..] } else { &[] };
        for list in [by_last_byte, prefixed, &edges.open_ended] {
            list.iter()
                .filter(|(wildcard, _)| wildcard.matches(name, self.folding))
                .for_each(|(_, child)| reach(*child));
        }
    }
}
