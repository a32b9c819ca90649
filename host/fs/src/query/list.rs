//! `ls`: directories, level by level.

use std::cmp::Ordering;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::pager::Pager;
use super::place::{Order, Place};
use crate::door::{Closed, Fault};
use crate::parallel::{Outlet, in_order};
use crate::source::{BROKEN_POLICY, Explorer, Seen, Source, left_out};
use crate::tree::{Item, Node};
use crate::{Entry, Error, Kind, List, ListPath, ListResult, Listing, SkipReason, limits, path};

/// Entries of one directory that one thread looks at together.
const ITEMS_PER_JOB: usize = 16;

pub(crate) fn list(
    source: &Arc<Source>,
    request: &List,
    mut room: usize,
    mut started: Instant,
) -> Result<ListResult, Error> {
    limits::LIST_ITEMS.check(request.paths.len())?;
    let resume_after = Place::decode(request.cursor.as_deref(), request.offset, Order::Levels)?;
    if resume_after.is_some() && request.paths.len() > 1 {
        return Err(Error::invalid_request(
            "cursor",
            "it resumes one listing; give only that listing's path",
        ));
    }
    let root = [ListPath::from(".")];
    let (mut explorer, mut listings) = (source.explorer(), Vec::new());
    for asked in if request.paths.is_empty() { &root[..] } else { &request.paths } {
        let depth = asked.depth.unwrap_or(request.depth) as usize;
        if depth == 0 {
            return Err(Error::invalid_request("depth", "it counts levels from 1"));
        }
        let top = explorer.resolve(&asked.path, true, !request.ignored)?;
        let mut level = vec![explorer.listed(top.dir()?)?];
        let ignore_rules = top.ignore_rules(!request.ignored)?;
        let mut pager = Pager::new(request.limit, request.offset, resume_after.is_some(), room);
        for levels_left in (0..depth).rev() {
            let visitor = Visitor {
                dotfiles: request.dotfiles,
                ignore_rules,
                descends: levels_left > 0,
                resume_after: resume_after.as_ref(),
            };
            level = visitor.level(source, &level, &mut pager)?;
            if level.is_empty() {
                break;
            }
        }
        room = pager.room;
        let place = |last: &Entry| Place { is_dir: last.kind == Kind::Dir, ..Place::of(&last.path) };
        let (entries, page) =
            pager.finish(std::mem::replace(&mut started, Instant::now()), Order::Levels, place);
        listings.push(Listing { path: path::shown(&top.path), entries, page });
    }
    Ok(ListResult { listings })
}

enum Output {
    Row(Entry),
    Skipped(SkipReason, String),
    Subdirectory(Arc<Node>),
}

struct Visitor<'a> {
    dotfiles: bool,
    ignore_rules: bool,
    descends: bool,
    resume_after: Option<&'a Place>,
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
        source: &Arc<Source>,
        dirs: &[Arc<Node>],
        pager: &mut Pager<Entry>,
    ) -> Result<Vec<Arc<Node>>, Error> {
        let jobs = dirs.iter().flat_map(|dir| {
            let of_kind =
                move |is_dir| dir.items.chunks(ITEMS_PER_JOB).map(move |items| Ok((&**dir, items, is_dir)));
            of_kind(true).chain(of_kind(false))
        });
        let visit = |explorer: &mut Explorer,
                     (dir, items, is_dir): (&Node, &[Item], bool),
                     outlet: &mut Outlet<'_, '_, _>| {
            outlet.checkpoint()?;
            let mut items = items.iter().filter(|item| (item.entry.kind() == Kind::Dir) == is_dir);
            items.try_for_each(|item| self.visit(explorer, dir, item, outlet))
        };
        let mut below = Vec::new();
        let mut take = |output| {
            let flow = match output {
                Output::Row(entry) => {
                    let bytes = entry.path.len() + entry.target.as_ref().map_or(0, String::len);
                    pager.push(entry, bytes)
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
        in_order(&source.cancel.child(), jobs, || source.explorer(), visit, &mut take)?;
        Ok(below)
    }

    fn visit(
        &self,
        explorer: &mut Explorer,
        dir: &Node,
        item: &Item,
        outlet: &mut Outlet<'_, '_, Output>,
    ) -> Result<(), Error> {
        let (name, kind) = (item.entry.name(), item.entry.kind());
        let path = path::join(dir.scope.path(), name);
        let is_due = self
            .resume_after
            .is_none_or(|last| compare((&path, kind == Kind::Dir), (&last.path, last.is_dir)).is_gt());
        let leads_on = kind == Kind::Dir && self.descends;
        if (!self.dotfiles && name.starts_with('.')) || !(is_due || leads_on) {
            return Ok(());
        }
        let mut row = Entry { path, kind, size: None, modified_ms: None, target: None, denied: None };
        let (mut is_row, mut skip, mut child) = (true, None, None);
        match (explorer.see(dir, item)?, left_out(item, self.ignore_rules)) {
            (Seen::Hidden, _) => return Ok(()),
            (_, Some(reason)) => (is_row, skip) = (false, reason),
            (Seen::Denied(reason), _) => {
                row.denied = Some(reason);
                skip = leads_on.then_some(SkipReason::Denied);
            }
            (Seen::Allowed(pass), _) if let Some(approach) = pass.approach() => {
                match explorer.enter(approach, self.descends)? {
                    Ok(dir) if self.ignore_rules && dir.scope.is_ignored() => {
                        (is_row, skip) = (false, Some(SkipReason::Ignored))
                    }
                    Ok(_) if !self.descends => {}
                    Ok(dir) if self.ignore_rules && dir.scope.has_oversized_ignore_file() => {
                        skip = Some(SkipReason::TooLarge)
                    }
                    Ok(dir) => child = Some(dir),
                    Err(Closed::Fault(Fault::Gone)) => return Ok(()),
                    Err(closed) => {
                        row.denied = (closed == Closed::Broken).then(|| BROKEN_POLICY.into());
                        skip = closed.skip_reason().filter(|_| self.descends);
                    }
                }
            }
            (Seen::Allowed(pass), _) => match pass.leaf() {
                Some(link) if kind == Kind::Symlink => row.target = explorer.relative_target(&link),
                Some(file) if kind == Kind::File => match explorer.stamp(&file) {
                    Ok(stamp) => {
                        (row.size, row.modified_ms) =
                            (Some(stamp.size), Some(stamp.modified().div_euclid(1_000_000) as i64))
                    }
                    Err(fault) => is_row = fault != Fault::Gone,
                },
                _ => {}
            },
        }
        let skip = skip.map(|reason| Output::Skipped(reason, row.path.clone()));
        let due = skip.into_iter().chain(is_row.then_some(Output::Row(row))).filter(|_| is_due);
        due.chain(child.map(Output::Subdirectory)).try_for_each(|output| outlet.push(output, 0))
    }
}
