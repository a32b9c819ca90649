//! `grep`: chooses the files, and pages what [`Search`] finds in them.

mod targets;

use std::ops::ControlFlow;
use std::time::Instant;

pub(super) use targets::Targets;
use targets::{Steps, included};

use super::by_time::ByTime;
use super::cursor::{Order, ResumePoint};
use super::filters;
use super::pager::Pager;
use super::search::{Output, Search};
use crate::parallel::in_order_with_slow_jobs;
use crate::view::{Session, Step};
use crate::{Error, FileCount, Grep, GrepResult, GrepRows, Match, OutputMode, Page, SkipReason, Sort};

/// For a hint, each of these is compared with every path, and both lists can be long.
const GLOBS_EXAMINED: usize = 32;

pub(super) fn grep(
    session: &Session,
    request: &Grep,
    room: usize,
    started: Instant,
) -> Result<GrepResult, Error> {
    let resume_at =
        ResumePoint::decode(request.cursor.as_deref(), request.offset, Order::Files(request.sort))?;
    let request = &*session
        .reader()
        .respell_patterns(request, |grep| grep.glob.iter_mut().chain(&mut grep.exclude).collect())?;
    let targets = Targets::resolve(session, request)?;
    let search = Search::new(session, request, &targets, resume_at.as_ref())?;
    let contents = search.wanted_contents();
    let by_time = match request.sort {
        Sort::Path => None,
        Sort::Modified => {
            Some(ByTime::new(session, targets.steps(contents.clone(), None)?, resume_at.as_ref())?)
        }
    };
    let steps: Steps<'_> = match &by_time {
        Some(all) => Box::new(all.steps()),
        None => targets.steps_for_one_page(contents, resume_at.as_ref().map(|at| &*at.path))?,
    };

    let run = Run {
        session,
        request,
        search: &search,
        by_time: by_time.as_ref(),
        is_resumed: resume_at.is_some(),
        room,
        started,
    };
    let (mut result, found_nothing) = match request.mode() {
        OutputMode::FilesWithMatches => run.page(steps, GrepRows::FilesWithMatches),
        OutputMode::FilesWithoutMatch => run.page(steps, GrepRows::FilesWithoutMatch),
        OutputMode::Count => run.page(steps, GrepRows::Count),
        OutputMode::Content => run.page(steps, GrepRows::Content),
    }?;
    let hints = [hint(request, &targets, &result.page, found_nothing)?, result.page.hint.take()];
    result.page.hint = hints.into_iter().flatten().reduce(|first, second| format!("{first}; {second}"));
    Ok(result)
}

fn hint(
    request: &Grep,
    targets: &Targets<'_>,
    page: &Page,
    found_nothing: bool,
) -> Result<Option<String>, Error> {
    if request.invert && request.mode() == OutputMode::FilesWithMatches {
        let hint = "`invert` lists files with any line that does not match; for files with no match, \
                    use the output mode `files_without_match`";
        return Ok(Some(hint.into()));
    }
    let pattern = &request.pattern;
    let seeks_crlf = pattern.ends_with(r"\r$")
        || (request.multiline && pattern.contains(r"\r\n") && !pattern.contains('['));
    if seeks_crlf && !request.literal {
        return Ok(Some(r"`\r\n` is the same line end as `\n` here; `read` shows a file's own".into()));
    }
    if !found_nothing {
        return Ok(None);
    }
    let binary = page.skipped.iter().filter(|skip| skip.reason == SkipReason::Binary);
    if binary.flat_map(|skip| &skip.paths).any(|path| targets.names(path)) {
        let hint = "a binary file is searched as text if `encoding` is given; `read` says what it is";
        return Ok(Some(hint.into()));
    }
    if request.named_paths().is_empty() {
        return Ok(Some("the list of paths is empty, so nothing was searched".into()));
    }
    if [&request.glob, &request.exclude, &request.types, &request.types_not]
        .iter()
        .any(|filter| !filter.is_empty())
    {
        let mut steps = targets.steps(None, None)?;
        if steps.find(|step| !matches!(step, Ok(Step::Skipped(..)))).transpose()?.is_none() {
            let none = "the filters selected no file; write `dir/**` for a directory's, and set `ignored` for ignored ones";
            return Ok(included(request)
                .take(GLOBS_EXAMINED)
                .find_map(|glob| {
                    let repeats = targets.bases().find_map(|base| filters::repeats_path(glob, base));
                    repeats.or_else(|| filters::likely_slip(glob))
                })
                .or(Some(none.into())));
        }
    }
    let is_basic_alternation = !request.literal && pattern.contains(r"\|");
    Ok(is_basic_alternation.then(|| r"`\|` matches a bar here; write `|` for alternatives".into()))
}

/// A kind of row.
trait Row: Sized + Send {
    fn from_output(output: Output) -> Option<Self>;
    fn path(&self) -> &str;
    fn text_bytes(&self) -> usize;
    fn place(&self) -> ResumePoint;
}

impl Row for String {
    fn from_output(output: Output) -> Option<Self> {
        FileCount::from_output(output).map(|file| file.path)
    }

    fn path(&self) -> &str {
        self
    }

    fn text_bytes(&self) -> usize {
        self.len()
    }

    fn place(&self) -> ResumePoint {
        ResumePoint::of(self)
    }
}

impl Row for FileCount {
    fn from_output(output: Output) -> Option<Self> {
        if let Output::File(file) = output { Some(file) } else { None }
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn text_bytes(&self) -> usize {
        self.path.len()
    }

    fn place(&self) -> ResumePoint {
        ResumePoint::of(&self.path)
    }
}

impl Row for Match {
    fn from_output(output: Output) -> Option<Self> {
        if let Output::Match(row) = output { Some(row) } else { None }
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn text_bytes(&self) -> usize {
        super::rows::text_bytes(self)
    }

    fn place(&self) -> ResumePoint {
        ResumePoint { within: Some((self.line, self.column)), ..ResumePoint::of(&self.path) }
    }
}

struct Run<'a> {
    session: &'a Session,
    request: &'a Grep,
    search: &'a Search<'a>,
    by_time: Option<&'a ByTime>,
    is_resumed: bool,
    room: usize,
    started: Instant,
}

impl Run<'_> {
    /// Also says whether the whole answer is empty.
    fn page<R: Row>(
        &self,
        steps: Steps<'_>,
        rows: fn(Vec<R>) -> GrepRows,
    ) -> Result<(GrepResult, bool), Error> {
        let mut pager =
            Pager::new(self.session, self.request.limit, self.request.offset, self.is_resumed, self.room);
        // The documents that have a row on the page, and the last one that has none so far.
        let (mut extracted, mut last_document) = (Vec::new(), None);
        let mut take = |output| match output {
            Output::Skipped(reason, path, count) => Ok(pager.skip_many(reason, path, count)),
            Output::Cause(path, cause) => Ok(pager.explain_skip(path, cause)),
            Output::Extracted(path) => {
                last_document = Some(path);
                Ok(ControlFlow::Continue(()))
            }
            output => R::from_output(output).map_or(Ok(ControlFlow::Continue(())), |row| {
                let bytes = row.text_bytes();
                let flow = pager.push(row, bytes);
                extracted.extend(
                    last_document.take_if(|path| pager.rows.last().is_some_and(|last| last.path() == path)),
                );
                flow
            }),
        };
        let stop = self.session.cancel().child();
        in_order_with_slow_jobs(
            &stop,
            &|| self.session.concurrency(),
            steps,
            |step| self.search.is_slow(step),
            || self.search.worker(&stop),
            |worker, step, out| worker.take(step, out),
            &mut take,
        )?;
        let found_nothing = pager.found_nothing();
        let (all, page) = pager.finish(self.started, Order::Files(self.request.sort), |last| {
            let place = last.place();
            ResumePoint { modified: self.by_time.and_then(|all| all.modified(&place.path)), ..place }
        });
        let has_context = self.request.context_lines() != (0, 0);
        Ok((GrepResult { rows: rows(all), page, extracted, has_context }, found_nothing))
    }
}
