//! `glob`: entries by name.

mod leading;

use std::time::Instant;

use super::by_time::ByTime;
use super::cursor::{Order, ResumePoint};
use super::filters;
use super::merge::Merged;
use super::pager::Pager;
use crate::escape::quoted;
use crate::pattern::{self, Expansion, Folding, PatternSet};
use crate::view::{Resolve, Resolved, Selection, Session, Step, Walk};
use crate::{Error, Glob, GlobKind, GlobResult, Sort, path};

pub(super) fn glob(
    session: &Session,
    request: &Glob,
    room: usize,
    started: Instant,
) -> Result<GlobResult, Error> {
    let order = Order::Files(request.sort);
    let resume_at = ResumePoint::decode(request.cursor.as_deref(), request.offset, order)?;
    let mut reader = session.reader();
    let request = &*reader.respell_patterns(request, |glob| {
        [&mut glob.pattern].into_iter().chain(&mut glob.exclude).collect()
    })?;
    let glob = pattern::Glob::parse(&request.pattern)?;
    let base = reader.resolve(&request.path, Resolve::start(!request.ignored))?;
    base.dir()?;
    let mut plan = Plan { request, glob: &glob, base: &base, budgets: Default::default() };
    let starts = leading::directories(&mut reader, request, &glob, plan.from())?;
    if starts.is_empty() {
        // A fault in a pattern is an error all the same.
        plan.selection(&base)?;
    }

    let resume_path = resume_at.as_ref().map(|at| &*at.path);
    let from = resume_path.filter(|_| request.sort == Sort::Path);
    let (mut walks, mut reader) = (Vec::new(), Some(reader));
    for start in &starts {
        let selection = plan.selection(start)?;
        if !excludes(&selection, &base.path, &start.path) {
            let reader = reader.take().unwrap_or_else(|| session.reader());
            let walk = Walk::new(reader, start.dir()?, selection, from)?;
            walks.push(if starts.len() == 1 { walk.reading_ahead() } else { walk });
        }
    }
    let mut walk = Merged::new(&mut walks);
    let mut pager = Pager::new(session, request.limit, request.offset, resume_at.is_some(), room);
    let mut by_time = None;
    match request.sort {
        Sort::Path => fill(&mut pager, &mut walk, resume_path)?,
        Sort::Modified => {
            let all = by_time.insert(ByTime::new(session, &mut walk, resume_at.as_ref())?);
            fill(&mut pager, all.steps(), resume_path)?;
        }
    }
    let matched_a_dir = walks.into_iter().any(|walk| walk.matched_a_dir);

    let mut hint = None;
    if pager.found_nothing() {
        let only_dirs =
            "only directories matched; end the pattern with `/` for them, or `/**` for their files";
        let all_excluded = !request.exclude.is_empty() && {
            let unfiltered = Glob { exclude: Vec::new(), limit: 1, sort: Sort::Path, ..request.clone() };
            !self::glob(session, &unfiltered, room, started)?.filenames.is_empty()
        };
        let others = [(all_excluded, "`exclude` dropped all that matched"), (matched_a_dir, only_dirs)];
        let other = others.into_iter().find_map(|(applies, hint)| applies.then(|| hint.into()));
        let missing = starts.is_empty().then(|| {
            format!("the pattern starts in {}, which is not a directory", quoted(&glob.leading.join("/")))
        });
        hint = filters::repeats_path(&request.pattern, &base.path)
            .or(missing)
            .or(other)
            .or_else(|| filters::likely_slip(&request.pattern));
    }
    let place = |last: &String| ResumePoint {
        modified: by_time.and_then(|all: ByTime| all.modified(last)),
        ..ResumePoint::of(last)
    };
    let (filenames, mut page) = pager.finish(started, order, place);
    page.hint = hint;
    Ok(GlobResult { filenames, page })
}

/// `resumed_after` is the last row of the page before.
fn fill(
    pager: &mut Pager<String>,
    steps: impl Iterator<Item = Result<Step, Error>>,
    resumed_after: Option<&str>,
) -> Result<(), Error> {
    for step in steps {
        let flow = match step? {
            Step::Skipped(reason, path, count) => pager.skip_many(reason, path, count),
            Step::Found(found) if resumed_after == Some(found.path()) => continue,
            Step::Found(found) => {
                let bytes = found.path().len();
                pager.push(found.into_path(), bytes)?
            }
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// A request, ready to be compiled for each directory that its pattern starts in.
struct Plan<'a> {
    request: &'a Glob,
    glob: &'a pattern::Glob,
    base: &'a Resolved,
    /// For the pattern and for `exclude`, which those directories share.
    budgets: (Expansion, Expansion),
}

impl Plan<'_> {
    /// The directory that the pattern is relative to.
    fn from(&self) -> &str {
        if self.glob.absolute { "" } else { &self.base.path }
    }

    fn selection(&mut self, start: &Resolved) -> Result<Selection, Error> {
        let Self { request, glob, base, .. } = *self;
        let dir = if glob.anchored { &*start.path } else { "" };
        let spelled = glob.leading_from(self.from()).ok().filter(|_| glob.anchored);
        let folding = Folding::new(request.ignore_case);
        let mut include = PatternSet::new(folding);
        glob.add_to(&mut include, dir, false, &mut self.budgets.0)?;
        let names_one = glob.anchored && glob.literal_name().is_some();
        let kind = request.kind.unwrap_or(if glob.dirs_only { GlobKind::Dir } else { GlobKind::File });
        Ok(Selection {
            include: Some(include),
            exclude: filters::globs_via(
                request.exclude.iter().map(String::as_str),
                &base.path,
                folding,
                (spelled.as_deref().unwrap_or(dir), dir),
                &mut self.budgets.1,
            )?,
            dotfiles: request.dotfiles || names_one,
            named_depth: path::names(dir).count(),
            ignore_rules: start.ignore_rules(!request.ignored && !names_one)?,
            files: kind != GlobKind::Dir,
            dirs: kind != GlobKind::File,
            only_paths: request.sort == Sort::Path,
            ..Selection::default()
        })
    }
}

/// Whether `exclude` drops a directory on the way from `base` to `start`.
fn excludes(selection: &Selection, base: &str, start: &str) -> bool {
    let mut on_the_way = path::ancestry(start).filter(|dir| path::strip_dir(base, dir).is_none());
    on_the_way.any(|dir| selection.exclude.last_match_at(dir, true).is_some())
}
