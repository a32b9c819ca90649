//! Searches the files of one `grep`, one file at a time.
//!
//! A [`Search`] holds what all threads share, and each thread has a [`Worker`]. For each file the view says
//! which parts may hold a match: none, some spans of lines, or all of it. Those parts are read in windows of
//! whole lines, [grep-searcher](searcher) selects the lines of each window, and the selected lines are
//! counted or made into [rows]. A [`multiline`] search takes the whole text as its one window.
//!
//! Rows and skipped files go to a [`JobOutput`], which puts them in order, and fails once the page is full.

mod multiline;
mod searcher;

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;
use grep_searcher::Searcher;
use searcher::{LineMatcher, SharedScratch};

use super::cursor::ResumePoint;
use super::grep::Targets;
use super::or_unlimited;
use super::rows::{self, RowBuilder, RowOptions};
use crate::fault::Fault;
use crate::parallel::JobOutput;
use crate::regex::{Matcher, Syntax};
use crate::text::{self, Buffer, Reader, Span, TextError, Window, count_line_ends, count_lines, skip_lines};
use crate::view::{ContentFilter, File, Found, Parts, Session, Step, ViewReader};
use crate::{Cancel, Error, ExtractError, FileCount, Grep, Kind, Match, OutputMode, SkipReason, limits};

pub(super) enum Output {
    /// As in a [`Step`].
    Skipped(SkipReason, String, u64),
    /// Why the document that was just skipped gave no text.
    Cause(String, ExtractError),
    /// Any rows of this file, which follow, come from extracted text.
    Extracted(String),
    File(FileCount),
    Match(Match),
}

/// What all the threads of one grep share.
pub(super) struct Search<'a> {
    session: &'a Session,
    request: &'a Grep,
    targets: &'a Targets<'a>,
    mode: OutputMode,
    /// The most lines to select in one file.
    max_count: u64,
    matcher: Matcher,
    encoding: Option<&'static Encoding>,
    row_options: RowOptions,
    resume_at: Option<&'a ResumePoint>,
    /// None where nothing can be ruled out.
    filter: Option<ContentFilter>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        session: &'a Session,
        request: &'a Grep,
        targets: &'a Targets<'a>,
        resume_at: Option<&'a ResumePoint>,
    ) -> Result<Self, Error> {
        let Grep { literal, ignore_case, word, multiline, .. } = *request;
        let matcher = Matcher::new(&request.pattern, Syntax { literal, ignore_case, word, multiline })?;
        let encoding = text::encoding(request.encoding.as_deref())?;
        let (mode, (before, after)) = (request.mode(), request.context_lines());
        limits::CONTEXT_LINES.check(before.max(after))?;
        let (before, after) = if mode == OutputMode::Content { (before, after) } else { (0, 0) };
        let only_matching = request.only_matching && !request.invert;
        let row_options =
            RowOptions { before, after, only_matching, max_columns: or_unlimited(request.max_columns) };
        let can_filter = encoding.is_none() && !request.invert;
        let filter = can_filter.then(|| session.content_filter(matcher.required(), multiline)).flatten();
        let max_count = or_unlimited(request.max_count) as u64;
        Ok(Self {
            session,
            request,
            targets,
            mode,
            max_count,
            matcher,
            encoding,
            row_options,
            resume_at,
            filter,
        })
    }

    fn reports_bad_bytes(&self) -> bool {
        !self.request.pattern.is_ascii()
    }

    /// The files that can give a row or a skip, if that is not all of them.
    pub(super) fn wanted_contents(&self) -> Option<ContentFilter> {
        let filter = self.filter.clone().filter(|_| self.mode != OutputMode::FilesWithoutMatch)?;
        Some(filter.wanting_bad_bytes(self.reports_bad_bytes()))
    }

    /// Whether the step is a document, which may have to be extracted.
    pub(super) fn is_slow(&self, step: &Step) -> bool {
        matches!(step, Step::Found(Found::File(file)) if self.session.is_document(file))
    }

    pub(super) fn worker(&self, stop: &Cancel) -> Worker<'_> {
        Worker {
            search: self,
            reader: self.session.reader().stopping_with(stop),
            searcher: searcher::build(self.request, self.mode),
            scratch: SharedScratch::new(self.matcher.scratch(stop)),
            buffer: Buffer::charged_to(self.session.charge()),
        }
    }
}

/// Why the search of a file ended early.
enum EarlyExit {
    /// The matches so far answer the question.
    Answered,
    File(TextError),
    Query(Error),
}

impl From<Error> for EarlyExit {
    fn from(error: Error) -> Self {
        Self::Query(error)
    }
}

impl From<TextError> for EarlyExit {
    fn from(error: TextError) -> Self {
        Self::File(error)
    }
}

impl From<Fault> for EarlyExit {
    fn from(fault: Fault) -> Self {
        Self::File(fault.into())
    }
}

/// The regular file that a step found, or else why its entry has no text to search.
#[inline]
pub(super) fn file_or_skip(step: Step) -> Result<File, (SkipReason, String, u64)> {
    match step {
        Step::Found(Found::File(file)) if file.kind() == Kind::File => Ok(file),
        Step::Found(Found::File(file)) if file.kind() == Kind::Symlink => {
            Err((SkipReason::Symlink, file.into_path(), 1))
        }
        Step::Found(Found::Denied(path)) => Err((SkipReason::Denied, path, 1)),
        Step::Found(other) => Err((SkipReason::Other, other.into_path(), 1)),
        Step::Skipped(reason, path, count) => Err((reason, path, count)),
    }
}

/// One thread's working memory, which it keeps from file to file.
pub(super) struct Worker<'a> {
    search: &'a Search<'a>,
    reader: ViewReader,
    searcher: Searcher,
    scratch: SharedScratch,
    buffer: Buffer,
}

impl Worker<'_> {
    pub(super) fn take(&mut self, step: Step, out: &mut JobOutput<'_, '_, Output>) -> Result<(), Error> {
        match file_or_skip(step) {
            Ok(file) => self.file(file, out),
            Err((reason, path, count)) => out.push(Output::Skipped(reason, path, count), 0),
        }
    }

    fn file(&mut self, file: File, out: &mut JobOutput<'_, '_, Output>) -> Result<(), Error> {
        let search = self.search;
        let resume_after = match search.resume_at.filter(|at| at.path == file.path()) {
            Some(ResumePoint { within: None, .. }) => return Ok(()),
            resumed => resumed.and_then(|at| at.within),
        };
        let mut in_file = FileSearch {
            search,
            scratch: &self.scratch,
            out,
            file: &file,
            path: None,
            resume_after,
            count: 0,
            last_line: 0,
            is_extracted: false,
            seeks_bad_bytes: false,
        };
        let result = in_file.run(&mut self.searcher, &mut self.reader, &mut self.buffer);
        let (count, is_whole) = (in_file.count, result.is_ok());
        let skip = match &result {
            Ok(()) | Err(EarlyExit::Answered) => None,
            Err(EarlyExit::Query(error)) => return Err(error.clone()),
            Err(EarlyExit::File(TextError::Binary)) => Some(SkipReason::Binary),
            Err(EarlyExit::File(TextError::TooLarge)) => Some(SkipReason::TooLarge),
            Err(EarlyExit::File(TextError::Fault(fault))) => fault.skip_reason()?,
        };
        if let Some(reason) = skip {
            out.push(Output::Skipped(reason, file.path().into(), 1), 0)?;
        }
        if let Err(EarlyExit::File(TextError::Fault(Fault::NotExtracted(cause)))) = result {
            out.push(Output::Cause(file.path().into(), *cause), 0)?;
        }
        let is_row = match search.mode {
            OutputMode::FilesWithMatches | OutputMode::Count => count > 0,
            OutputMode::FilesWithoutMatch => count == 0 && is_whole,
            OutputMode::Content => false,
        };
        if is_row { out.push(Output::File(FileCount { path: file.into_path(), count }), 0) } else { Ok(()) }
    }
}

/// The state of the search of one file.
struct FileSearch<'a, 'o, 'p> {
    search: &'a Search<'a>,
    scratch: &'a SharedScratch,
    out: &'a mut JobOutput<'o, 'p, Output>,
    file: &'a File,
    path: Option<Arc<str>>,
    /// The line and column of the last row of the page before.
    resume_after: Option<(u64, u32)>,
    /// Selected lines so far.
    count: u64,
    /// The line of the last row.
    last_line: u64,
    is_extracted: bool,
    /// Whether the file is yet to be reported, should its text prove not to be UTF-8.
    seeks_bad_bytes: bool,
}

impl FileSearch<'_, '_, '_> {
    fn run(
        &mut self,
        searcher: &mut Searcher,
        view: &mut ViewReader,
        buffer: &mut Buffer,
    ) -> Result<(), EarlyExit> {
        let Search { filter, row_options, request, encoding, .. } = self.search;
        self.out.checkpoint()?;
        // To name both a file and its encoding is to say that it is text, whatever the index made of it.
        let is_text = request.encoding.is_some() && self.search.targets.names(self.file.path());
        let (parts, is_utf8) = view.parts_to_search(
            self.file,
            filter.as_ref().filter(|_| !is_text),
            self.first_line_needed(),
            (row_options.before, row_options.after),
        )?;
        self.is_extracted = matches!(&parts, Parts::Whole(file) if file.is_extracted());
        self.seeks_bad_bytes = self.is_extracted && self.search.reports_bad_bytes();
        if let Some(is_utf8) = is_utf8.filter(|_| !self.is_extracted) {
            self.report_bad_bytes(|_| Ok(is_utf8))?;
        }
        match parts {
            Parts::Nothing => Ok(()),
            Parts::InMemory(text, _) if request.multiline => self.across_lines(searcher, text),
            Parts::InMemory(raw, spans) => {
                spans.into_iter().try_for_each(|Span { bytes, mut first_line }| {
                    let fresh = bytes.start as usize..bytes.end as usize;
                    self.window(searcher, Window { raw, fresh, is_last: true }, &mut first_line)
                })
            }
            Parts::Spans(file, spans) => spans.into_iter().try_for_each(|span| {
                self.out.checkpoint()?;
                self.by_line(searcher, Reader::part(&file, buffer, span.bytes), span.first_line)
            }),
            Parts::Whole(file) => {
                // The index lists a file that has no match without opening it, and a scan must say no more.
                if self.is_extracted && self.search.mode != OutputMode::FilesWithoutMatch {
                    self.out.push(Output::Extracted(self.file.path().into()), 0)?;
                }
                let read = if is_text { Reader::whole_as_text } else { Reader::whole };
                let reader = read(&file, buffer, *encoding)?;
                if is_utf8.is_none() && !self.is_extracted {
                    self.report_bad_bytes(|out| reader.is_utf8(|| Ok(out.checkpoint()?)))?;
                }
                if request.multiline {
                    let text = reader.all()?;
                    self.note_bad_bytes(text)?;
                    self.across_lines(searcher, text)
                } else {
                    self.by_line(searcher, reader, 1)
                }
            }
        }
    }

    /// A resumed search passes over the lines of earlier pages, unless it has to count them.
    fn first_line_needed(&self) -> u64 {
        self.resume_after.filter(|_| self.search.request.max_count == 0).map_or(0, |(line, _)| line)
    }

    fn report_bad_bytes(
        &mut self,
        is_utf8: impl FnOnce(&mut JobOutput<'_, '_, Output>) -> Result<bool, EarlyExit>,
    ) -> Result<(), EarlyExit> {
        if self.search.reports_bad_bytes() && self.resume_after.is_none() && !is_utf8(self.out)? {
            self.out.push(Output::Skipped(SkipReason::NotUtf8, self.file.path().into(), 1), 0)?;
        }
        Ok(())
    }

    /// A document is checked as it is searched, since a pass of its own would extract all of it a second time.
    #[inline]
    fn note_bad_bytes(&mut self, text: &[u8]) -> Result<(), Error> {
        if self.seeks_bad_bytes && simdutf8::basic::from_utf8(text).is_err() {
            self.seeks_bad_bytes = false;
            self.out.push(Output::Skipped(SkipReason::NotUtf8, self.file.path().into(), 1), 0)?;
        }
        Ok(())
    }

    fn by_line(
        &mut self,
        searcher: &mut Searcher,
        reader: Reader<'_>,
        mut number: u64,
    ) -> Result<(), EarlyExit> {
        let mut reader = reader.with_context(self.search.row_options.before, self.search.row_options.after);
        while let Some(window) = reader.next()? {
            self.window(searcher, window, &mut number)?;
        }
        Ok(())
    }

    /// Searches a window's fresh lines. `number` is that of the first, and is left at the next window's
    /// first.
    fn window(
        &mut self,
        searcher: &mut Searcher,
        mut window: Window<'_>,
        number: &mut u64,
    ) -> Result<(), EarlyExit> {
        let Search { matcher, request, mode, .. } = self.search;
        let to_pass = self.first_line_needed().saturating_sub(*number);
        let (bytes, passed) = skip_lines(window.lines(), to_pass);
        window.fresh.start += bytes;
        *number += passed;
        let (text, scratch) = (window.lines(), self.scratch);
        self.note_bad_bytes(text)?;
        let sink_checks = *mode == OutputMode::Content && !request.invert;
        let matcher = LineMatcher::new(matcher, scratch, text, sink_checks);
        let subtracts = searcher::counts_by_subtraction(request, *mode);
        if subtracts {
            self.count += count_lines(text);
        }
        let (first_line, mut counted) = (*number, 0);
        scratch.search(searcher, &matcher, text, |selected| match selected.line_number() {
            // The searcher numbers lines only where rows are wanted.
            Some(in_window) => {
                let line = selected.bytes_range_in_buffer();
                let lead = if request.invert { 0 } else { matcher.bytes_before_match(&line) };
                (*number, counted) = (first_line + in_window, line.end);
                self.line_rows(&window, line, lead, *number - 1).and_then(|()| self.stop_at_max_count())
            }
            None if subtracts => {
                self.count -= 1;
                Ok(())
            }
            None => self.add_to_count(1),
        })?;
        if !window.is_last {
            // The lines after the last row are counted only if another window needs their number.
            *number += if searcher.line_number() { count_line_ends(&text[counted..]) } else { 0 };
            // The next window of a document is slow to get, and the page may be full already.
            if self.is_extracted { self.out.flush() } else { self.out.checkpoint() }?;
        }
        Ok(())
    }

    fn add_to_count(&mut self, lines: u64) -> Result<(), EarlyExit> {
        self.count = self.search.max_count.min(self.count + lines);
        if self.search.mode == OutputMode::Count {
            self.stop_at_max_count()
        } else {
            Err(EarlyExit::Answered)
        }
    }

    #[inline]
    fn stop_at_max_count(&self) -> Result<(), EarlyExit> {
        if self.count < self.search.max_count { Ok(()) } else { Err(EarlyExit::Answered) }
    }

    /// Emits the rows of one of the window's fresh lines, in whose first `lead` raw bytes no match starts.
    #[inline]
    fn line_rows(
        &mut self,
        window: &Window<'_>,
        line: Range<usize>,
        lead: usize,
        number: u64,
    ) -> Result<(), EarlyExit> {
        let Search { matcher, row_options, request, .. } = self.search;
        let line = window.fresh.start + line.start..window.fresh.start + line.end;
        let text = text::line_text(&window.raw[line.clone()]);
        let had_bad_bytes = matches!(text, std::borrow::Cow::Owned(_));
        let mut lines = RowBuilder::one_line(row_options, &text, had_bad_bytes, number, window.raw, line);
        if request.invert {
            return self.row(&mut lines, 0..0, 0);
        }
        let mut matches = matcher.matches(&text, if had_bad_bytes { 0 } else { lead });
        while let Some(found) = self.scratch.with(|scratch| matches.next(scratch))? {
            self.row(&mut lines, found.clone(), found.end)?;
            if !row_options.only_matching {
                break;
            }
        }
        Ok(())
    }

    /// Emits the row for `found`, which runs through the line that holds the place `through`.
    #[inline]
    fn row(
        &mut self,
        lines: &mut RowBuilder<'_>,
        found: Range<usize>,
        through: usize,
    ) -> Result<(), EarlyExit> {
        let (line, column) = lines.advance_to(found.start);
        if line != self.last_line {
            self.stop_at_max_count()?;
            (self.count, self.last_line) = (self.count + 1, line);
        }
        if self.resume_after.is_some_and(|last| {
            (line, if self.search.row_options.only_matching { column } else { 0 }) <= last
        }) {
            return Ok(());
        }
        let row = lines.row(self.path.get_or_insert_with(|| self.file.path().into()), found, through)?;
        let bytes = rows::text_bytes(&row);
        Ok(self.out.push(Output::Match(row), bytes)?)
    }
}
