//! The selected entries under a directory, in path order.
//!
//! A walk asks its [`ViewReader`] for each entry and each way down, so it decides nothing about access. It
//! only turns what the reader says into [`Step`]s. Three things make it fast, and none changes its steps:
//! `pruning` skips indexed subtrees that hold nothing of interest, `unchanged` skips files where the index has
//! no events, and `read_ahead` has free cores enter the directories that come next. For a caller that asks,
//! `counting` also puts one step in place of many skips.

mod counting;
mod pruning;
mod read_ahead;
mod selection;
mod unchanged;

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::sync::Arc;

use counting::Counting;
use pruning::Pruning;
use read_ahead::{ReadAhead, Scheduled};
pub(crate) use selection::Selection;
use selection::{Cursors, Interest};

use super::entries::{Child, Dir, File};
use super::reader::{DirSource, Enter, Entered, ViewReader};
use crate::cancel::PacedCancel;
use crate::{Error, Kind, SkipReason, path};

/// How many steps a walk makes at a time, where that asks no hook about more than a page needs.
const STEPS_AT_A_TIME: usize = 16;

#[derive(Clone)]
pub(crate) enum Step {
    Found(Found),
    /// With the number of entries. One that is [counted](Walk::counting_skips) has the directory that holds them.
    Skipped(SkipReason, String, u64),
}

impl Step {
    pub(crate) fn path(&self) -> &str {
        match self {
            Self::Found(found) => found.path(),
            Self::Skipped(_, path, _) => path,
        }
    }
}

/// A selected entry.
#[derive(Clone)]
pub(crate) enum Found {
    File(File),
    /// A directory, or any entry if only paths are wanted.
    Path(String),
    Denied(String),
}

impl Found {
    pub(crate) fn path(&self) -> &str {
        match self {
            Self::File(file) => file.path(),
            Self::Path(path) | Self::Denied(path) => path,
        }
    }

    pub(crate) fn into_path(self) -> String {
        match self {
            Self::File(file) => file.into_path(),
            Self::Path(path) | Self::Denied(path) => path,
        }
    }
}

/// A directory that the walk is in.
struct Frame {
    dir: Dir,
    /// The position of the next entry to visit.
    next: usize,
    cursors: Cursors,
    pruning: Pruning,
    scheduled: Scheduled,
}

pub(crate) struct Walk {
    reader: ViewReader,
    selection: Arc<Selection>,
    /// Of selecting one entry.
    cost: usize,
    paced: PacedCancel,
    #[expect(clippy::vec_box, reason = "frames move on and off the stack at each step")]
    stack: Vec<Box<Frame>>,
    ready: VecDeque<Step>,
    /// Nothing before this path is wanted.
    resume_at: Option<String>,
    read_ahead: Option<ReadAhead>,
    counting: Option<Counting>,
    /// Whether a directory that was not asked for had a matching name.
    pub(crate) matched_a_dir: bool,
}

impl Walk {
    /// With `resume_at`, the walk starts at that path, or at the first after it.
    pub(crate) fn new(
        mut reader: ViewReader,
        start: Dir,
        selection: Selection,
        resume_at: Option<&str>,
    ) -> Result<Self, Error> {
        let mut start = reader.listed(start)?;
        let cursors = selection.cursors_at(start.path());
        unchanged::rule_out(&mut reader, &mut start, &selection, &cursors)?;
        let mut walk = Self {
            paced: PacedCancel::new(reader.session.cancel()),
            reader,
            cost: selection.cost(),
            selection: Arc::new(selection),
            stack: Vec::new(),
            ready: VecDeque::new(),
            resume_at: resume_at.map(Into::into),
            read_ahead: None,
            counting: None,
            matched_a_dir: false,
        };
        let frame = walk.frame(start, cursors, Scheduled::default());
        walk.stack.push(frame);
        Ok(walk)
    }

    /// Lets free cores list directories early.
    pub(crate) fn reading_ahead(mut self) -> Self {
        self.read_ahead = Some(ReadAhead::new(&self.reader.session, &self.selection));
        self
    }

    /// For a grep that pages the steps of this walk alone, in their order. Skips that come after the ones that a page
    /// names may then be given by their number.
    pub(crate) fn counting_skips(mut self) -> Self {
        self.counting =
            Counting::of(&self.reader.session, &self.selection).filter(|_| self.resume_at.is_none());
        self
    }

    #[inline]
    fn frame(&self, dir: Dir, cursors: Cursors, scheduled: Scheduled) -> Box<Frame> {
        let next = self.resume_at.as_deref().map_or(0, |at| first_position(&dir, at));
        Box::new(Frame {
            pruning: Pruning::of(&self.reader.session, &dir.node),
            dir,
            next,
            cursors,
            scheduled,
        })
    }

    /// Goes on until some steps are ready or the walk is over.
    fn advance(&mut self) -> Result<(), Error> {
        while self.ready.is_empty()
            && let Some(mut frame) = self.stack.pop()
        {
            let enough = if frame.pruning.may_ask_hooks() { 1 } else { STEPS_AT_A_TIME };
            let mut below = None;
            while below.is_none() && self.ready.len() < enough {
                frame.next = frame.pruning.next_to_visit(&frame.dir.node, frame.next, &self.selection);
                if frame.next == frame.dir.node.len() {
                    break;
                }
                frame.next += 1;
                self.paced.spend(self.cost)?;
                below = self.visit(&mut frame)?;
            }
            if below.is_some() || frame.next < frame.dir.node.len() {
                self.stack.push(frame);
            } else {
                frame.pruning.finish(&self.reader.session, &frame.dir.node);
            }
            if let Some(below) = below {
                self.stack.push(below);
                self.start_reading_ahead();
            }
        }
        Ok(())
    }

    /// Makes the steps of the entry before `frame.next`, and returns the directory to go into, if any.
    #[inline]
    fn visit(&mut self, frame: &mut Frame) -> Result<Option<Box<Frame>>, Error> {
        let (node, at) = (&*frame.dir.node, frame.next - 1);
        let interest = self.selection.interest(&frame.cursors, &node.entries.at(at).0);
        if interest.is_none() && !frame.pruning.wants_every_verdict() {
            return Ok(None);
        }
        let (Some(child), Some(interest)) = (self.reader.child(node, at)?, interest) else { return Ok(None) };
        if frame.pruning.can_skip(&self.reader.session, &child, &self.selection) {
            return Ok(None);
        }
        if let Some(skips) = self
            .counting
            .as_mut()
            .and_then(|it| it.instead_of_visit(&self.reader.session, &child, &self.selection))
        {
            let counted = skips.iter().filter(|(_, count)| *count > 0);
            self.ready.extend(counted.map(|(reason, count)| Step::Skipped(reason, child.path(), count)));
            return Ok(None);
        }
        let is_wanted = interest.matches && self.selection.wants(child.kind());
        match child.omission(self.selection.ignore_rules) {
            Some(omission) => {
                self.report(omission.skip_reason().filter(|_| is_wanted || interest.descends), &child)
            }
            None if child.kind() == Kind::Dir => {
                return self.visit_dir(&child, interest, &frame.cursors, frame.scheduled.take(at));
            }
            None if is_wanted => self.ready.push_back(Step::Found(self.found(&child))),
            None => {}
        }
        Ok(None)
    }

    #[inline]
    fn found(&self, child: &Child<'_>) -> Found {
        match child.denial() {
            Some(_) => Found::Denied(child.path()),
            None if !self.selection.only_paths
                && let Some(file) = child.file() =>
            {
                Found::File(file)
            }
            None => Found::Path(child.path()),
        }
    }

    fn visit_dir(
        &mut self,
        child: &Child<'_>,
        Interest { matches, descends }: Interest,
        cursors: &Cursors,
        job: Option<read_ahead::Job>,
    ) -> Result<Option<Box<Frame>>, Error> {
        let how = Enter { list: descends, ignore_rules: self.selection.ignore_rules };
        let (entered, scheduled) = match self.read_ahead.as_ref().zip(job) {
            Some((read_ahead, job)) => read_ahead.finish(&mut self.reader, &job)?,
            None => match DirSource::of(child) {
                Ok(source @ DirSource::Store(..)) if descends => {
                    let below = self.selection.cursors_below(cursors, child.name());
                    (unchanged::enter(&mut self.reader, source, &self.selection, &below)?, None)
                }
                Ok(source) => (self.reader.enter_from(source, how)?, None),
                Err(fault) => (Entered::Closed(fault), None),
            },
        };
        let is_wanted = matches && self.selection.wants(Kind::Dir);
        let dir = match entered {
            Entered::Open(dir) => Some(dir),
            Entered::Ignored => {
                self.report((is_wanted || descends).then_some(SkipReason::Ignored), child);
                return Ok(None);
            }
            Entered::Closed(fault) => {
                let Some(reason) = fault.skip_reason()? else { return Ok(None) };
                self.report(descends.then_some(reason), child);
                None
            }
        };
        self.matched_a_dir |= matches && !is_wanted;
        if is_wanted {
            self.ready.push_back(Step::Found(Found::Path(child.path())));
        }
        let Some(dir) = dir.filter(|_| descends) else { return Ok(None) };
        let cursors = self.selection.cursors_below(cursors, child.name());
        let schedule = |read_ahead: &ReadAhead| read_ahead.schedule(&mut self.reader, &dir.node, 0, &cursors);
        let scheduled = scheduled.or_else(|| self.read_ahead.as_ref().map(schedule)).unwrap_or_default();
        Ok(Some(self.frame(dir, cursors, scheduled)))
    }

    fn report(&mut self, reason: Option<SkipReason>, child: &Child<'_>) {
        if let Some(reason) = reason {
            self.ready.push_back(Step::Skipped(reason, child.path(), 1));
        }
    }

    /// Helpers start once the walk has proved long and has had to list a directory itself.
    fn start_reading_ahead(&mut self) {
        if self.stack.last().is_none_or(|frame| frame.dir.node.indexed().is_some()) {
            return;
        }
        // Any walk gains by reading ahead while its store keeps it waiting, or if it checks the index's stamps.
        if self.read_ahead.is_none()
            && (self.selection.contents.is_some() || self.reader.session.concurrency() > 0)
        {
            self.read_ahead = Some(ReadAhead::new(&self.reader.session, &self.selection));
        }
        if let Some(read_ahead) = &mut self.read_ahead
            && read_ahead.start()
        {
            for frame in &mut self.stack {
                frame.scheduled =
                    read_ahead.schedule(&mut self.reader, &frame.dir.node, frame.next, &frame.cursors);
            }
        }
    }
}

/// The first entry of `dir` that a walk which resumes at the path `at` must look at.
fn first_position(dir: &Dir, at: &str) -> usize {
    match path::strip_dir(at, dir.path()) {
        Some(below) => dir.node.entries.first_from(below.split('/').next().unwrap_or_default()),
        None if path::compare(dir.path(), at) == Ordering::Less => dir.node.len(),
        None => 0,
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
                (Step::Skipped(_, path, _), Some(at)) if path == at => {}
                _ => return Some(Ok(step)),
            }
        }
    }
}
