//! `outline`: the definitions in source files.
//!
//! It chooses its files as `grep` does. With a `name`, the index and then a search rule out those that lack the
//! word, and only the rest are parsed. `wanted` says what the request is for, `files` outlines each file, and
//! this module pages the rows.

mod files;
mod wanted;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Instant;

use files::{Output, Shared};
use wanted::Wanted;

use super::cursor::{Order, ResumePoint};
use super::grep::Targets;
use super::pager::Pager;
use crate::outline::CachedOutliner;
use crate::parallel::in_order_with_slow_jobs;
use crate::view::{Found, Session, Step};
use crate::{Error, Grep, Outline, OutlineResult, SkipReason};

const NO_OUTLINER: &str = "this workspace has no parser for `outline`; it needs the cargo feature `outline`, \
                           and to be opened with `transom::workspace`";

pub(super) fn outline(
    session: &Session,
    outliner: Option<&CachedOutliner>,
    request: &Outline,
    room: usize,
    started: Instant,
) -> Result<OutlineResult, Error> {
    let outliner = outliner.ok_or_else(|| Error::Other(NO_OUTLINER.into()))?;
    let resume_at = ResumePoint::decode(request.cursor.as_deref(), request.offset, Order::Symbols)?;
    let (wanted, same_files) = (Wanted::new(request)?, grep_of_the_same_files(request));
    let targets = Targets::resolve(session, &same_files)?;
    let filter = wanted.word.as_ref().and_then(|word| session.content_filter(word.required(), false));
    let steps = targets.steps(filter.clone(), resume_at.as_ref().map(|at| &*at.path))?;
    let shared = Shared {
        session,
        outliner,
        targets: &targets,
        wanted: &wanted,
        filter,
        resume_at: resume_at.as_ref(),
    };

    let mut pager = Pager::new(session, request.limit, request.offset, resume_at.is_some(), room);
    let (mut has_other_language, mut other_kinds) = (false, BTreeSet::new());
    let mut take = |output| match output {
        Output::Row(row, place) => {
            let bytes = row.text_bytes();
            pager.push((row, place), bytes)
        }
        Output::Skipped(reason, path) => Ok(pager.skip(reason, path)),
        Output::OtherLanguage(path) => {
            has_other_language = true;
            Ok(pager.skip(SkipReason::Other, path))
        }
        Output::OtherKind(kind) => {
            other_kinds.insert(kind);
            Ok(ControlFlow::Continue(()))
        }
    };
    // With a name and no index, most files are only searched.
    let parses_most = wanted.word.is_none() || shared.filter.is_some();
    let is_slow = |step: &Step| {
        parses_most && matches!(step, Step::Found(Found::File(file)) if shared.language_of(file).is_some())
    };
    let stop = session.cancel().child();
    in_order_with_slow_jobs(
        &stop,
        &|| session.concurrency(),
        steps,
        is_slow,
        || shared.worker(&stop),
        |worker, step, out| worker.take(step, out),
        &mut take,
    )?;

    let found_nothing = pager.found_nothing();
    let (rows, mut page) = pager.finish(started, Order::Symbols, |(last, place)| ResumePoint {
        within: Some((last.line, *place)),
        ..ResumePoint::of(&last.path)
    });
    let is_pattern = request.name.as_ref().is_some_and(|name| name.contains(['*', '|', '^', '\\', '?']));
    page.hint = if found_nothing && !other_kinds.is_empty() {
        Some(format!(
            "the name is there with the kind {}; ask for that",
            Vec::from_iter(other_kinds).join(" or ")
        ))
    } else if found_nothing && is_pattern {
        Some("`name` is a whole name, never a pattern; use grep for one".into())
    } else if has_other_language && page.skipped.iter().any(|skip| skip.reason == SkipReason::Other) {
        Some("files in languages that outline does not know were skipped as `other`; use grep there".into())
    } else {
        None
    };
    Ok(OutlineResult { symbols: rows.into_iter().map(|(row, _)| row).collect(), page })
}

fn grep_of_the_same_files(request: &Outline) -> Grep {
    let Outline { path, glob, exclude, types, dotfiles, ignored, .. } = request.clone();
    let paths = Some(path).filter(|paths| !paths.is_empty());
    Grep { paths, glob, exclude, types, dotfiles, ignored, ..Grep::default() }
}
