//! The selected entries under a directory, in path order.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::sync::Arc;

use super::read_ahead::{Ahead, ReadAhead};
use super::select::{Cursors, Interest};
use super::{Explorer, Leaf, Pass, Seen, Selection};
use crate::cancel::Pace;
use crate::door::Closed;
use crate::tree::{Item, Node};
use crate::{Error, Kind, SkipReason, ignore, path};

#[derive(Clone)]
pub(crate) enum Step {
    Found(Found),
    Skipped(SkipReason, String),
}

/// A selected entry.
#[derive(Clone)]
pub(crate) enum Found {
    Leaf(Leaf, Kind),
    /// A directory, or any entry if only paths are wanted.
    Path(String),
    Denied(String),
}

impl Found {
    pub(crate) fn path(&self) -> &str {
        match self {
            Self::Leaf(leaf, _) => leaf.path(),
            Self::Path(path) | Self::Denied(path) => path,
        }
    }

    pub(crate) fn into_path(self) -> String {
        match self {
            Self::Leaf(leaf, _) => leaf.into_path(),
            Self::Path(path) | Self::Denied(path) => path,
        }
    }
}

struct Frame {
    node: Arc<Node>,
    next: usize,
    cursors: Cursors,
    /// The hooks are known to deny nothing here, so entries can be passed by without asking.
    is_quiet: bool,
    /// So far, every entry here was asked about and none was denied.
    proves_quiet: bool,
    ahead: Ahead,
}

pub(crate) struct Walk {
    explorer: Explorer,
    selection: Arc<Selection>,
    cost: usize,
    pace: Pace,
    stack: Vec<Frame>,
    ready: VecDeque<Step>,
    /// Nothing before this path is wanted.
    resume_at: Option<String>,
    read_ahead: Option<ReadAhead>,
    /// Whether a directory that was not asked for had a matching name.
    pub(crate) matched_a_dir: bool,
}

impl Walk {
    /// With `resume_at`, the walk starts at that path, or at the first after it.
    pub(crate) fn new(
        mut explorer: Explorer,
        start: Arc<Node>,
        selection: Arc<Selection>,
        resume_at: Option<&str>,
    ) -> Result<Self, Error> {
        let start = explorer.listed(start)?;
        let cursors = selection.cursors_at(start.scope.path());
        let mut walk = Self {
            pace: Pace::new(&explorer.source.cancel),
            explorer,
            cost: selection.cost(),
            selection,
            stack: Vec::new(),
            ready: VecDeque::new(),
            resume_at: resume_at.map(Into::into),
            read_ahead: None,
            matched_a_dir: false,
        };
        walk.push(start, cursors, Ahead::default());
        Ok(walk)
    }

    /// Lets free cores list directories early.
    pub(crate) fn reading_ahead(mut self) -> Self {
        self.read_ahead = Some(ReadAhead::new(&self.explorer.source, &self.selection));
        self
    }

    fn push(&mut self, node: Arc<Node>, cursors: Cursors, ahead: Ahead) {
        let dir = node.scope.path();
        let next = match self.resume_at.as_deref().map(|at| (at, path::strip_dir(at, dir))) {
            Some((_, Some(below))) => {
                let name = below.split('/').next().unwrap_or_default();
                node.items.partition_point(|item| item.entry.name() < name)
            }
            Some((at, None)) if path::compare(dir, at) == Ordering::Less => node.items.len(),
            _ => 0,
        };
        let is_quiet = self.explorer.source.is_quiet(&node);
        self.stack.push(Frame { node, next, cursors, is_quiet, proves_quiet: next == 0, ahead });
    }

    fn advance(&mut self) -> Result<(), Error> {
        while self.ready.is_empty()
            && let Some(mut frame) = self.stack.pop()
        {
            let mut below = None;
            while below.is_none() && self.ready.len() < 16 {
                if frame.is_quiet {
                    frame.next = frame.node.next_of_interest(frame.next, |all| self.selection.passes_by(all));
                }
                if frame.next == frame.node.items.len() {
                    break;
                }
                frame.next += 1;
                self.pace.spend(self.cost)?;
                below = self.visit(&mut frame)?;
                // A hook is asked about no more than the page needs.
                if !frame.is_quiet && !self.ready.is_empty() {
                    break;
                }
            }
            if below.is_some() || frame.next < frame.node.items.len() {
                self.stack.push(frame);
            } else if frame.proves_quiet && !frame.is_quiet {
                self.explorer.source.mark_quiet(&frame.node);
            } else if let Some(parent) = self.stack.last_mut() {
                parent.proves_quiet &= frame.is_quiet || frame.node.warmth().is_none();
            }
            if let Some((node, cursors, ahead)) = below {
                self.push(node, cursors, ahead);
                self.start_reading_ahead();
            }
        }
        Ok(())
    }

    fn start_reading_ahead(&mut self) {
        let is_cold = self.stack.last().is_some_and(|frame| frame.node.warmth().is_none());
        if let Some(read_ahead) = &mut self.read_ahead
            && is_cold
            && read_ahead.start()
        {
            for frame in &mut self.stack {
                frame.ahead =
                    read_ahead.schedule(&mut self.explorer, &frame.node, frame.next, &frame.cursors);
            }
        }
    }

    /// Looks at the item before `frame.next`, and returns the directory to go into, if any.
    fn visit(&mut self, frame: &mut Frame) -> Result<Option<(Arc<Node>, Cursors, Ahead)>, Error> {
        let (node, index) = (&*frame.node, frame.next - 1);
        let item = &node.items[index];
        let is_dir = item.entry.kind() == Kind::Dir;
        let interest = self.selection.interest(&frame.cursors, &item.entry);
        // A warm walk asks even about what it drops, so that later ones can pass the directory by.
        if interest.is_none() && (frame.is_quiet || node.warmth().is_none()) {
            return Ok(None);
        }
        let pass = match self.explorer.see(node, item)? {
            Seen::Hidden => return Ok(None),
            Seen::Denied(_) => None,
            Seen::Allowed(pass) => Some(pass),
        };
        frame.proves_quiet &= pass.is_some() || !item.entry.is_open();
        let is_quiet = !frame.is_quiet
            && pass.is_some()
            && item.dir().is_none_or(|dir| self.explorer.source.is_quiet(dir));
        let interest = interest.filter(|_| !(is_quiet && self.selection.passes_by(&item.summary)));
        frame.proves_quiet &=
            is_quiet || !item.entry.is_open() || interest.as_ref().is_some_and(|it| it.below.is_some());
        let Some(Interest { matches, below }) = interest else { return Ok(None) };
        let is_wanted = matches && if is_dir { self.selection.dirs } else { self.selection.files };
        let path = || path::join(node.scope.path(), item.entry.name());
        if let Some(reason) = left_out(item, self.selection.ignore_rules) {
            if let Some(reason) = reason.filter(|_| is_wanted || below.is_some()) {
                self.ready.push_back(Step::Skipped(reason, path()));
            }
            return Ok(None);
        }
        if !is_dir {
            let found = || match pass {
                None => Found::Denied(path()),
                Some(pass)
                    if !self.selection.only_paths
                        && let Some(leaf) = pass.leaf() =>
                {
                    Found::Leaf(leaf, item.entry.kind())
                }
                Some(_) => Found::Path(path()),
            };
            if is_wanted {
                self.ready.push_back(Step::Found(found()));
            }
            return Ok(None);
        }

        let entered = match (pass.and_then(Pass::approach), &self.read_ahead) {
            (None, _) => Err(Closed::Broken),
            (Some(_), Some(read_ahead)) if let Some(slot) = frame.ahead.take(index) => {
                read_ahead.finish(&mut self.explorer, &slot)?
            }
            (Some(approach), _) => self.explorer.enter(approach, below.is_some())?.map(|node| (node, None)),
        };
        let rules = self.selection.ignore_rules;
        let (skip, child) = match entered {
            Ok((child, _)) if rules && child.scope.is_ignored() => {
                self.ready.extend(
                    (is_wanted || below.is_some()).then(|| Step::Skipped(SkipReason::Ignored, path())),
                );
                return Ok(None);
            }
            Ok((child, _)) if rules && child.scope.has_oversized_ignore_file() => {
                (Some(SkipReason::TooLarge), None)
            }
            Ok(child) => (None, Some(child)),
            Err(closed) if closed.skip_reason().is_none() => return Ok(None),
            Err(closed) => (closed.skip_reason(), None),
        };
        frame.proves_quiet &= is_quiet || child.is_some();
        self.matched_a_dir |= matches && !is_wanted;
        self.ready.extend(skip.filter(|_| below.is_some()).map(|reason| Step::Skipped(reason, path())));
        self.ready.extend(is_wanted.then(|| Step::Found(Found::Path(path()))));
        Ok(child.zip(below).map(|((child, ahead), cursors)| {
            let schedule =
                |read_ahead: &ReadAhead| read_ahead.schedule(&mut self.explorer, &child, 0, &cursors);
            let ahead = ahead.or_else(|| self.read_ahead.as_ref().map(schedule)).unwrap_or_default();
            (child, cursors, ahead)
        }))
    }
}

/// Some if a visible entry is in no answer; with the reason to report, if there is one.
pub(crate) fn left_out(item: &Item, ignore_rules: bool) -> Option<Option<SkipReason>> {
    if ignore_rules && item.entry.is_ignored() {
        Some((!ignore::is_version_control(item.entry.name())).then_some(SkipReason::Ignored))
    } else {
        item.entry.has_bad_name().then_some(Some(SkipReason::BadName))
    }
}

impl Iterator for Walk {
    type Item = Result<Step, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Err(error) = self.advance() {
                self.stack.clear();
                self.ready.clear();
                return Some(Err(error));
            }
            let step = self.ready.pop_front()?;
            // The page before has the directories on the way to its last row, and that row's skip.
            match (&step, &self.resume_at) {
                (Step::Found(found), Some(at)) if path::compare(found.path(), at) == Ordering::Less => {}
                (Step::Skipped(_, path), Some(at)) if path == at => {}
                _ => return Some(Ok(step)),
            }
        }
    }
}

impl Step {
    pub(crate) fn path(&self) -> &str {
        match self {
            Self::Found(found) => found.path(),
            Self::Skipped(_, path) => path,
        }
    }
}
