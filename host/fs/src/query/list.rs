//! `ls`: directories, level by level.

use std::cmp::Ordering;
use std::ops::ControlFlow;
use std::time::Instant;

use super::cursor::{Order, ResumePoint};
use super::pager::Pager;
use crate::fault::{Fault, unless_fatal};
use crate::parallel::{JobOutput, in_order};
use crate::view::{Child, Children, Dir, Enter, Entered, Resolve, Session, ViewReader};
use crate::{Entry, Error, Kind, List, ListPath, ListResult, Listing, SkipReason, limits, path};

/// Entries of one directory that one thread looks at together.
const ENTRIES_PER_JOB: usize = 16;

/// What a model is told of an entry besides its row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryNote {
    Ignored,
    /// A directory that shows no entry at all.
    Empty,
}

pub(crate) type EntryNotes = foldhash::HashMap<String, EntryNote>;

/// Asks a listing for notes. Ignored entries then become rows, in place of skips.
pub(super) struct Annotate<'a> {
    pub(super) notes: &'a mut EntryNotes,
    /// Whether to list the directories of the last level too, to learn which are empty.
    pub(super) looks_deeper: bool,
}

pub(super) fn list(
    session: &Session,
    request: &List,
    mut annotate: Option<Annotate<'_>>,
    mut room: usize,
    mut started: Instant,
) -> Result<ListResult, Error> {
    limits::LIST_ITEMS.check(request.paths.len())?;
    let resume_after = ResumePoint::decode(request.cursor.as_deref(), request.offset, Order::Levels)?;
    if resume_after.is_some() && request.paths.len() > 1 {
        return Err(Error::invalid_request(
            "cursor",
            "it resumes one listing; give only that listing's path",
        ));
    }
    let mut held = session.charge();
    let root = [ListPath::from(".")];
    let (mut reader, mut listings) = (session.reader(), Vec::new());
    for asked in if request.paths.is_empty() { &root[..] } else { &request.paths } {
        let depth = asked.depth.unwrap_or(request.depth) as usize;
        if depth == 0 {
            return Err(Error::invalid_request("depth", "it counts levels from 1"));
        }
        let top = reader.resolve(&asked.path, Resolve::start(!request.ignored))?;
        let mut level = vec![reader.listed(top.dir()?)?];
        let ignore_rules = top.ignore_rules(!request.ignored)?;
        let mut pager = Pager::new(session, request.limit, request.offset, resume_after.is_some(), room);
        for levels_left in (0..depth).rev() {
            let visitor = Visitor {
                dotfiles: request.dotfiles,
                ignore_rules,
                descends: levels_left > 0,
                resume_after: resume_after.as_ref(),
                shows_ignored: annotate.is_some(),
                finds_empty: annotate.as_ref().is_some_and(|how| how.looks_deeper || levels_left > 0),
            };
            let notes = annotate.as_mut().map(|how| &mut *how.notes);
            level = visitor.level(session, &level, &mut pager, notes)?;
            if level.is_empty() {
                break;
            }
        }
        room = pager.room;
        // The rows stay in memory while the next path is listed.
        let rows_bytes = pager.rows_bytes();
        let place =
            |last: &Entry| ResumePoint { is_dir: last.kind == Kind::Dir, ..ResumePoint::of(&last.path) };
        let (entries, page) =
            pager.finish(std::mem::replace(&mut started, Instant::now()), Order::Levels, place);
        held.grow(rows_bytes)?;
        listings.push(Listing { path: path::shown(&top.path), entries, page });
    }
    Ok(ListResult { listings })
}

enum Output {
    Row(Entry, Option<EntryNote>),
    Skipped(SkipReason, String),
    Subdirectory(Dir),
}

struct Visitor<'a> {
    dotfiles: bool,
    ignore_rules: bool,
    descends: bool,
    resume_after: Option<&'a ResumePoint>,
    shows_ignored: bool,
    finds_empty: bool,
}

/// The order of rows: by level, by directory, directories first, then by name.
fn compare((a, a_is_dir): (&str, bool), (b, b_is_dir): (&str, bool)) -> Ordering {
    let level = |path: &str| path.bytes().filter(|&byte| byte == b'/').count();
    let ((a_dir, a_name), (b_dir, b_name)) = (path::split(a), path::split(b));
    level(a)
        .cmp(&level(b))
        .then(path::compare(a_dir, b_dir))
        .then(b_is_dir.cmp(&a_is_dir))
        .then(a_name.cmp(b_name))
}

impl Visitor<'_> {
    /// Pages the entries of `dirs`, and returns the next level's directories: none once the page is full.
    fn level(
        &self,
        session: &Session,
        dirs: &[Dir],
        pager: &mut Pager<Entry>,
        mut notes: Option<&mut EntryNotes>,
    ) -> Result<Vec<Dir>, Error> {
        let jobs =
            dirs.iter().flat_map(|dir| [true, false].map(|is_dir| self.children(dir, is_dir))).flatten();
        let per_job = if session.concurrency() > 0 { 1 } else { ENTRIES_PER_JOB };
        let jobs = jobs.flat_map(|children| children.runs(per_job)).map(Ok);
        let visit = |reader: &mut ViewReader, mut children, out: &mut JobOutput<'_, '_, _>| {
            out.checkpoint()?;
            while let Some(child) = reader.next_child(&mut children)? {
                self.visit(reader, &child, out)?;
            }
            Ok(())
        };
        let mut below = Vec::new();
        let mut take = |output| {
            let flow = match output {
                Output::Row(entry, note) => {
                    if let Some((notes, note)) = notes.as_mut().zip(note) {
                        notes.insert(entry.path.clone(), note);
                    }
                    let bytes = entry.path.len() + entry.target.as_ref().map_or(0, String::len);
                    pager.push(entry, bytes)?
                }
                Output::Skipped(reason, path) => pager.skip(reason, path),
                Output::Subdirectory(dir) => {
                    below.push(dir);
                    ControlFlow::Continue(())
                }
            };
            if flow.is_break() {
                below.clear();
            }
            Ok(flow)
        };
        in_order(
            &session.cancel().child(),
            &|| session.concurrency(),
            jobs,
            || session.reader(),
            visit,
            &mut take,
        )?;
        Ok(below)
    }

    /// The directories, or the other entries, of `dir`, without those that only earlier pages needed.
    fn children<'d>(&self, dir: &'d Dir, is_dir: bool) -> Option<Children<'d>> {
        let children = Children::of(dir).of_kind(is_dir).with_dotfiles(self.dotfiles);
        let Some(last) = self.resume_after.filter(|_| !(is_dir && self.descends)) else {
            return Some(children);
        };
        match path::split(&last.path) {
            (last_dir, name) if last_dir == dir.path() && last.is_dir == is_dir => {
                Some(children.starting_at(name))
            }
            _ => self.is_due(&path::join(dir.path(), "any"), is_dir).then_some(children),
        }
    }

    fn is_due(&self, path: &str, is_dir: bool) -> bool {
        self.resume_after.is_none_or(|last| compare((path, is_dir), (&last.path, last.is_dir)).is_gt())
    }

    fn visit(
        &self,
        reader: &mut ViewReader,
        child: &Child<'_>,
        out: &mut JobOutput<'_, '_, Output>,
    ) -> Result<(), Error> {
        let (path, kind) = (child.path(), child.kind());
        let is_due = self.is_due(&path, kind == Kind::Dir);
        let denied = child.denial().cloned();
        let mut row = Entry { path, kind, size: None, modified_ms: None, target: None, denied };
        let mut note = None;
        let (mut is_row, mut skip, below) = match child.omission(self.ignore_rules) {
            Some(omission) => (false, omission.skip_reason(), None),
            None if kind == Kind::Dir => {
                match reader.enter(child, Enter { list: self.descends, ignore_rules: self.ignore_rules })? {
                    Entered::Open(dir) => {
                        if self.finds_empty && is_due && is_empty(reader, &dir)? {
                            note = Some(EntryNote::Empty);
                        }
                        (true, None, self.descends.then_some(dir))
                    }
                    Entered::Ignored => (false, Some(SkipReason::Ignored), None),
                    Entered::Closed(fault) => {
                        row.denied = fault.denial();
                        (fault != Fault::Gone, fault.skip_reason()?.filter(|_| self.descends), None)
                    }
                }
            }
            None => match describe(reader, child, &mut row)? {
                Ok(()) => (true, None, None),
                Err(fault) => {
                    row.denied = fault.denial();
                    (fault != Fault::Gone, fault.skip_reason()?.filter(|_| row.denied.is_none()), None)
                }
            },
        };
        if self.shows_ignored && skip == Some(SkipReason::Ignored) {
            (is_row, skip, note) = (true, None, Some(EntryNote::Ignored));
        }
        let skip = skip.map(|reason| Output::Skipped(reason, row.path.clone()));
        let due = skip.into_iter().chain(is_row.then_some(Output::Row(row, note))).filter(|_| is_due);
        due.chain(below.map(Output::Subdirectory)).try_for_each(|output| out.push(output, 0))
    }
}

/// A directory that cannot be listed is not known to be empty, and does not fail its parent's listing.
fn is_empty(reader: &mut ViewReader, dir: &Dir) -> Result<bool, Error> {
    let Ok(dir) = reader.listed(dir.clone()) else { return Ok(false) };
    Ok(reader.next_child(&mut Children::of(&dir))?.is_none())
}

/// Adds a file's size and time, or a symlink's target, to its row.
fn describe(reader: &mut ViewReader, child: &Child<'_>, row: &mut Entry) -> Result<Result<(), Fault>, Error> {
    match (child.file(), row.kind) {
        (Some(link), Kind::Symlink) => row.target = reader.relative_target(&link)?,
        (Some(file), Kind::File) => match unless_fatal(reader.stat(&file))? {
            Ok(stat) => {
                (row.size, row.modified_ms) =
                    (Some(stat.size), Some(stat.modified.div_euclid(1_000_000) as i64))
            }
            Err(fault) => return Ok(Err(fault)),
        },
        _ => {}
    }
    Ok(Ok(()))
}
