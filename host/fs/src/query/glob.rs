//! `glob`: entries by name.

use std::sync::Arc;
use std::time::Instant;

use super::by_time::ByTime;
use super::filters;
use super::pager::Pager;
use super::place::{Order, Place};
use crate::escape::quoted;
use crate::pattern::{self, Expansion, Folding, PatternSet};
use crate::source::{Explorer, Resolved, Selection, Source, Step, Walk};
use crate::{Error, Glob, GlobKind, GlobResult, Sort, path};

pub(crate) fn glob(
    source: &Arc<Source>,
    request: &Glob,
    room: usize,
    started: Instant,
) -> Result<GlobResult, Error> {
    let order = Order::Files(request.sort);
    let resume_at = Place::decode(request.cursor.as_deref(), request.offset, order)?;
    let glob = pattern::Glob::parse(&request.pattern)?;
    let mut explorer = source.explorer();
    let base = explorer.resolve(&request.path, true, !request.ignored)?;
    base.dir()?;
    let mut pager = Pager::new(request.limit, request.offset, resume_at.is_some(), room);
    let (mut by_time, mut matched_a_dir) = (None, false);

    let plan = Plan::new(&mut explorer, request, &glob, &base)?;
    if let Some(start) = &plan.start {
        let resume_path = resume_at.as_ref().map(|at| &*at.path);
        let from = resume_path.filter(|_| request.sort == Sort::Path);
        let mut walk = Walk::new(explorer, start.clone(), plan.selection.clone(), from)?.reading_ahead();
        let mut fill = |steps: &mut dyn Iterator<Item = Result<Step, Error>>| {
            for step in steps {
                let flow = match step? {
                    Step::Skipped(reason, path) => pager.skip(reason, path),
                    Step::Found(found) if resume_path == Some(found.path()) => continue,
                    Step::Found(found) => {
                        let bytes = found.path().len();
                        pager.push(found.into_path(), bytes)
                    }
                };
                if flow.is_break() {
                    break;
                }
            }
            Ok::<_, Error>(())
        };
        match request.sort {
            Sort::Path => fill(&mut walk)?,
            Sort::Modified => {
                fill(&mut by_time.insert(ByTime::new(source, &mut walk, resume_at.as_ref())?).steps())?
            }
        }
        matched_a_dir = walk.matched_a_dir;
    }

    let mut hint = None;
    if pager.found_nothing() {
        let only_dirs =
            "only directories matched; end the pattern with `/` for them, or `/**` for their files";
        let all_excluded = !request.exclude.is_empty() && {
            let unfiltered = Glob { exclude: Vec::new(), limit: 1, sort: Sort::Path, ..request.clone() };
            !self::glob(source, &unfiltered, room, started)?.filenames.is_empty()
        };
        let others = [(all_excluded, "`exclude` dropped all that matched"), (matched_a_dir, only_dirs)];
        let other = others.into_iter().find_map(|(applies, hint)| applies.then(|| hint.into()));
        hint = filters::repeats_path(&request.pattern, &base.path).or(plan.hint).or(other);
    }
    let place = |last: &String| Place {
        modified: by_time.and_then(|all: ByTime| all.modified(last)),
        ..Place::of(last)
    };
    let (filenames, mut page) = pager.finish(started, order, place);
    page.hint = hint;
    Ok(GlobResult { filenames, page })
}

/// Where the walk starts and what it selects.
struct Plan {
    /// None if nothing can match.
    start: Option<Arc<crate::tree::Node>>,
    selection: Arc<Selection>,
    /// For an answer that turns out empty.
    hint: Option<String>,
}

impl Plan {
    /// The pattern's leading directories are a named path: links in them are followed, and naming
    /// something ignored turns the rules off.
    fn new(
        explorer: &mut Explorer,
        request: &Glob,
        glob: &pattern::Glob,
        base: &Resolved,
    ) -> Result<Self, Error> {
        let from = if glob.absolute { "" } else { &base.path };
        let leading = glob.leading.join("/");
        let (named, hint) =
            match explorer.resolve(&format!("{}/", path::join(from, &leading)), true, !request.ignored) {
                Ok(named) => (Some(named), None),
                Err(Error::NotFound { .. } | Error::NotADirectory { .. }) => (
                    None,
                    Some(format!("the pattern starts in {}, which is not a directory", quoted(&leading))),
                ),
                Err(Error::OutsideRoot { .. }) => {
                    return Err(Error::OutsideRoot { path: request.pattern.clone() });
                }
                Err(error) => return Err(error),
            };
        let mut dir = match &named {
            Some(named) => named.path.clone(),
            None => glob.leading_from(from).unwrap_or_default(),
        };
        // Other spellings of those directories may exist too, and only a walk finds them all.
        let has_variants = (request.ignore_case || !leading.is_ascii()) && dir == path::join(from, &leading);
        let start = match &named {
            _ if has_variants && !leading.is_empty() => {
                Some(explorer.resolve(from, true, !request.ignored)?.dir()?)
            }
            Some(named) => Some(named.dir()?),
            None => None,
        };
        if !glob.anchored {
            dir.clear();
        }

        let spelled = if glob.anchored {
            glob.leading_from(from).unwrap_or_else(|_| dir.clone())
        } else {
            String::new()
        };
        let folding = Folding::new(request.ignore_case);
        let mut include = PatternSet::new(folding);
        glob.add_to(&mut include, &dir, false, &mut Expansion::default())?;
        let names_one = glob.anchored && glob.literal_name().is_some();
        let kind = request.kind.unwrap_or(if glob.dirs_only { GlobKind::Dir } else { GlobKind::File });
        let selection = Selection {
            include: Some(include),
            exclude: filters::globs_via(
                request.exclude.iter().map(String::as_str),
                &base.path,
                folding,
                (&spelled, &dir),
            )?,
            dotfiles: request.dotfiles || names_one,
            named_depth: path::names(&dir).count(),
            ignore_rules: named.as_ref().unwrap_or(base).ignore_rules(!request.ignored && !names_one)?,
            files: kind != GlobKind::Dir,
            dirs: kind != GlobKind::File,
            only_paths: request.sort == Sort::Path,
            ..Selection::default()
        };
        let start = start.filter(|start| !excludes(&selection, &base.path, start.scope.path()));
        Ok(Self { start, selection: Arc::new(selection), hint })
    }
}

/// Whether `exclude` drops a directory on the way from `base` to `start`.
fn excludes(selection: &Selection, base: &str, start: &str) -> bool {
    let mut on_the_way = path::ancestry(start).filter(|dir| path::strip_dir(base, dir).is_none());
    on_the_way.any(|dir| selection.exclude.last_match_at(dir, true).is_some())
}
