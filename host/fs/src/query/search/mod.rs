//! Searches one file at a time: only the parts that the view says may hold a match.

mod multiline;

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::cursor::ResumePoint;
use super::or_unlimited;
use super::rows::{self, Lines, Shape};
use crate::fault::Fault;
use crate::parallel::JobOutput;
use crate::regex::{Candidate, Matcher, Scratch, Syntax};
use crate::text::{self, Buffer, Reader, Span, TextError, Window, count_line_ends, line_from, skip_lines};
use crate::view::{ContentFilter, File, Found, Parts, Session, Step, ViewReader};
use crate::{Cancel, Error, FileCount, Grep, Kind, Match, OutputMode, SkipReason, limits};

pub(super) enum Output {
    Skipped(SkipReason, String),
    File(FileCount),
    Match(Match),
}

/// What all the threads of one grep share.
pub(super) struct Search<'a> {
    session: &'a Session,
    request: &'a Grep,
    mode: OutputMode,
    matcher: Matcher,
    encoding: Option<&'static Encoding>,
    shape: Shape,
    resume_at: Option<&'a ResumePoint>,
    /// None where nothing can be ruled out.
    filter: Option<ContentFilter>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        session: &'a Session,
        request: &'a Grep,
        resume_at: Option<&'a ResumePoint>,
    ) -> Result<Self, Error> {
        let Grep { literal, ignore_case, word, multiline, .. } = *request;
        let matcher = Matcher::new(&request.pattern, Syntax { literal, ignore_case, word, multiline })?;
        let encoding = text::encoding(request.encoding.as_deref())?;
        let (mode, (before, after)) = (request.mode(), request.context_lines());
        limits::CONTEXT_LINES.check(before.max(after))?;
        let (before, after) = if mode == OutputMode::Content { (before, after) } else { (0, 0) };
        let only_matching = request.only_matching && !request.invert;
        let shape = Shape { before, after, only_matching, max_columns: or_unlimited(request.max_columns) };
        let can_filter = encoding.is_none() && !request.invert;
        let filter = can_filter.then(|| session.content_filter(matcher.required(), multiline)).flatten();
        Ok(Self { session, request, mode, matcher, encoding, shape, resume_at, filter })
    }

    fn reports_bad_bytes(&self) -> bool {
        !self.request.pattern.is_ascii()
    }

    /// The files that can give a row or a skip, if that is not all of them.
    pub(super) fn wanted_contents(&self) -> Option<ContentFilter> {
        let filter = self.filter.clone().filter(|_| self.mode != OutputMode::FilesWithoutMatch)?;
        Some(filter.wanting_bad_bytes(self.reports_bad_bytes()))
    }

    pub(super) fn worker(&self, stop: &Cancel) -> Worker<'_> {
        Worker {
            search: self,
            reader: self.session.reader(),
            scratch: self.matcher.scratch(stop),
            buffer: Buffer::charged_to(self.session.charge()),
        }
    }
}

/// Why the search of a file ended early.
enum Halt {
    /// One match answers the question.
    Enough,
    File(TextError),
    Query(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Query(error)
    }
}

impl From<TextError> for Halt {
    fn from(error: TextError) -> Self {
        Self::File(error)
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::File(fault.into())
    }
}

pub(super) struct Worker<'a> {
    search: &'a Search<'a>,
    reader: ViewReader,
    scratch: Scratch,
    buffer: Buffer,
}

impl Worker<'_> {
    pub(super) fn take(&mut self, step: Step, out: &mut JobOutput<'_, '_, Output>) -> Result<(), Error> {
        let (reason, path) = match step {
            Step::Found(Found::File(file)) if file.kind() == Kind::File => return self.file(file, out),
            Step::Found(Found::File(file)) if file.kind() == Kind::Symlink => {
                (SkipReason::Symlink, file.into_path())
            }
            Step::Found(Found::Denied(path)) => (SkipReason::Denied, path),
            Step::Found(other) => (SkipReason::Other, other.into_path()),
            Step::Skipped(reason, path) => (reason, path),
        };
        out.push(Output::Skipped(reason, path), 0)
    }

    fn file(&mut self, file: File, out: &mut JobOutput<'_, '_, Output>) -> Result<(), Error> {
        let search = self.search;
        let resume_after = match search.resume_at.filter(|at| at.path == file.path()) {
            Some(ResumePoint { within: None, .. }) => return Ok(()),
            resumed => resumed.and_then(|at| at.within),
        };
        let mut in_file = FileSearch {
            search,
            scratch: &mut self.scratch,
            out,
            file: &file,
            path: None,
            resume_after,
            count: 0,
        };
        let result = in_file.run(&mut self.reader, &mut self.buffer);
        let (count, is_whole) = (in_file.count, result.is_ok());
        let skip = match result {
            Ok(()) | Err(Halt::Enough) => None,
            Err(Halt::Query(error)) => return Err(error),
            Err(Halt::File(TextError::Binary)) => Some(SkipReason::Binary),
            Err(Halt::File(TextError::TooLarge)) => Some(SkipReason::TooLarge),
            Err(Halt::File(TextError::Fault(fault))) => fault.skip_reason()?,
        };
        if let Some(reason) = skip {
            out.push(Output::Skipped(reason, file.path().into()), 0)?;
        }
        let is_row = match search.mode {
            OutputMode::FilesWithMatches | OutputMode::Count => count > 0,
            OutputMode::FilesWithoutMatch => count == 0 && is_whole,
            OutputMode::Content => false,
        };
        if is_row { out.push(Output::File(FileCount { path: file.into_path(), count }), 0) } else { Ok(()) }
    }
}

struct FileSearch<'a, 'o, 'p> {
    search: &'a Search<'a>,
    scratch: &'a mut Scratch,
    out: &'a mut JobOutput<'o, 'p, Output>,
    file: &'a File,
    path: Option<Arc<str>>,
    /// The line and column of the last row of the page before.
    resume_after: Option<(u64, u32)>,
    /// Selected lines so far.
    count: u64,
}

impl FileSearch<'_, '_, '_> {
    fn run(&mut self, view: &mut ViewReader, buffer: &mut Buffer) -> Result<(), Halt> {
        let Search { filter, shape, request, encoding, .. } = self.search;
        self.out.checkpoint()?;
        let from_line = self.resume_after.map_or(0, |(line, _)| line);
        let (parts, is_utf8) =
            view.parts_to_search(self.file, filter.as_ref(), from_line, (shape.before, shape.after))?;
        if let Some(is_utf8) = is_utf8 {
            self.report_bad_bytes(|_| Ok(is_utf8))?;
        }
        match parts {
            Parts::Nothing => Ok(()),
            Parts::InMemory(text, _) if request.multiline => self.across_lines(text),
            Parts::InMemory(raw, spans) => {
                spans.into_iter().try_for_each(|Span { bytes, mut first_line }| {
                    let fresh = bytes.start as usize..bytes.end as usize;
                    self.window(Window { raw, fresh, is_last: true }, &mut first_line)
                })
            }
            Parts::Spans(file, spans) => spans.into_iter().try_for_each(|span| {
                self.out.checkpoint()?;
                self.by_line(Reader::part(&file, buffer, span.bytes), span.first_line)
            }),
            Parts::Whole(file) => {
                let reader = Reader::whole(&file, buffer, *encoding)?;
                if is_utf8.is_none() {
                    self.report_bad_bytes(|out| reader.is_utf8(|| Ok(out.checkpoint()?)))?;
                }
                if request.multiline { self.across_lines(reader.all()?) } else { self.by_line(reader, 1) }
            }
        }
    }

    fn report_bad_bytes(
        &mut self,
        is_utf8: impl FnOnce(&mut JobOutput<'_, '_, Output>) -> Result<bool, Halt>,
    ) -> Result<(), Halt> {
        if self.search.reports_bad_bytes() && self.resume_after.is_none() && !is_utf8(self.out)? {
            self.out.push(Output::Skipped(SkipReason::NotUtf8, self.file.path().into()), 0)?;
        }
        Ok(())
    }

    fn by_line(&mut self, reader: Reader<'_>, mut number: u64) -> Result<(), Halt> {
        let mut reader = reader.with_context(self.search.shape.before, self.search.shape.after);
        while let Some(window) = reader.next()? {
            self.window(window, &mut number)?;
        }
        Ok(())
    }

    /// `number` is that of the window's first fresh line, and is left at the next window's.
    fn window(&mut self, mut window: Window<'_>, number: &mut u64) -> Result<(), Halt> {
        let wants_rows = self.search.mode == OutputMode::Content;
        let to_pass = self.resume_after.map_or(0, |(line, _)| line.saturating_sub(*number));
        let (bytes, passed) = skip_lines(window.lines(), to_pass);
        window.fresh.start += bytes;
        *number += passed;
        // Lines are counted only up to each row, and to the end only if more follow.
        let (lines, mut counted) = (window.lines(), 0);
        let mut matching = self.search.matcher.lines(lines);
        let mut rows_of = |this: &mut Self, candidate: Candidate| {
            *number += count_line_ends(&lines[counted..candidate.line.start]) + 1;
            counted = candidate.line.end;
            this.line_rows(&window, candidate, *number - 1)
        };
        if self.search.request.invert && self.search.mode == OutputMode::Count {
            self.count += count_line_ends(lines) + u64::from(lines.last().is_some_and(|&last| last != b'\n'));
            while matching.next(self.scratch)?.is_some() {
                self.count -= 1;
            }
        } else if self.search.request.invert {
            let mut unmatched = 0;
            while unmatched < lines.len() {
                let found = matching.next(self.scratch)?.unwrap_or(lines.len()..lines.len());
                while unmatched < found.start {
                    if !wants_rows {
                        return self.tally(1);
                    }
                    let line = line_from(lines, unmatched);
                    unmatched = line.end;
                    rows_of(self, Candidate { line, lead: 0 })?;
                }
                unmatched = found.end;
            }
        } else if wants_rows {
            while let Some(candidate) = matching.next_candidate(self.scratch)? {
                rows_of(self, candidate)?;
            }
        } else {
            while matching.next(self.scratch)?.is_some() {
                self.tally(1)?;
            }
        }
        if !window.is_last {
            *number += if wants_rows { count_line_ends(&lines[counted..]) } else { 0 };
            self.out.checkpoint()?;
        }
        Ok(())
    }

    fn tally(&mut self, lines: u64) -> Result<(), Halt> {
        self.count += lines;
        if self.search.mode == OutputMode::Count { Ok(()) } else { Err(Halt::Enough) }
    }

    #[inline]
    fn line_rows(&mut self, window: &Window<'_>, candidate: Candidate, number: u64) -> Result<(), Halt> {
        let Candidate { line, lead } = candidate;
        let Search { matcher, shape, request, .. } = self.search;
        let line = window.fresh.start + line.start..window.fresh.start + line.end;
        let text = text::line_text(&window.raw[line.clone()]);
        let had_bad_bytes = matches!(text, std::borrow::Cow::Owned(_));
        let mut lines = Lines::single(shape, &text, had_bad_bytes, number, window.raw, line);
        if request.invert {
            return self.row(&mut lines, 0..0, 0);
        }
        let mut matches = matcher.matches(&text, if had_bad_bytes { 0 } else { lead });
        while let Some(found) = matches.next(self.scratch)? {
            self.row(&mut lines, found.clone(), found.end)?;
            if !shape.only_matching {
                break;
            }
        }
        Ok(())
    }

    /// Emits the row for `found`, which runs through the line that holds the place `through`.
    #[inline]
    fn row(&mut self, lines: &mut Lines<'_>, found: Range<usize>, through: usize) -> Result<(), Halt> {
        let (line, column) = lines.advance_to(found.start);
        if self
            .resume_after
            .is_some_and(|last| (line, if self.search.shape.only_matching { column } else { 0 }) <= last)
        {
            return Ok(());
        }
        let row = lines.row(self.path.get_or_insert_with(|| self.file.path().into()), found, through)?;
        let bytes = rows::text_bytes(&row);
        Ok(self.out.push(Output::Match(row), bytes)?)
    }
}
