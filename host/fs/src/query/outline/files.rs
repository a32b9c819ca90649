//! Outlines the files of one query, one at a time on each thread.

use std::borrow::Cow;
use std::sync::Arc;

use super::wanted::Wanted;
use crate::escape::quoted;
use crate::fault::Fault;
use crate::outline::CachedOutliner;
use crate::parallel::JobOutput;
use crate::query::cursor::ResumePoint;
use crate::query::grep::Targets;
use crate::query::search::file_or_skip;
use crate::regex::{Matcher, Scratch};
use crate::text::{self, Buffer, ReadAt, Reader, TextError};
use crate::view::{ContentFilter, File, Parts, Session, Step, ViewReader};
use crate::{Cancel, Definitions, Error, OutlineError, SkipReason, Source, Symbol, escaped, limits, path};

pub(super) enum Output {
    /// A row, and its place among all the definitions that start on its line.
    Row(Symbol, u32),
    Skipped(SkipReason, String),
    /// A file that was skipped for its language.
    OtherLanguage(String),
    /// The kind of a definition that has the name, and was left out for that kind.
    OtherKind(String),
}

/// What all the threads of one query share.
pub(super) struct Shared<'a> {
    pub(super) session: &'a Session,
    pub(super) outliner: &'a CachedOutliner,
    pub(super) targets: &'a Targets<'a>,
    pub(super) wanted: &'a Wanted<'a>,
    /// None where nothing can be ruled out.
    pub(super) filter: Option<ContentFilter>,
    pub(super) resume_at: Option<&'a ResumePoint>,
}

impl Shared<'_> {
    pub(super) fn language_of(&self, file: &File) -> Option<&'static str> {
        let language = self.outliner.outliner.language_of(path::split(file.path()).1);
        language.filter(|_| !self.session.is_document(file))
    }

    pub(super) fn worker(&self, stop: &Cancel) -> Worker<'_> {
        Worker {
            shared: self,
            reader: self.session.reader(),
            word: self.wanted.word.as_ref().map(|matcher| (matcher, matcher.scratch(stop))),
            buffer: Buffer::charged_to(self.session.charge()),
            stop: stop.clone(),
        }
    }
}

/// Why a file gave no rows.
enum Failure {
    OtherLanguage,
    Text(TextError),
    Parse(OutlineError),
}

impl<E: Into<TextError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Text(error.into())
    }
}

/// One thread's working memory, which it keeps from file to file.
pub(super) struct Worker<'a> {
    shared: &'a Shared<'a>,
    reader: ViewReader,
    word: Option<(&'a Matcher, Scratch)>,
    buffer: Buffer,
    stop: Cancel,
}

type Out<'a, 'b> = JobOutput<'a, 'b, Output>;

impl Worker<'_> {
    pub(super) fn take(&mut self, step: Step, out: &mut Out<'_, '_>) -> Result<(), Error> {
        let file = match file_or_skip(step) {
            Ok(file) => file,
            Err((reason, path, _)) => return out.push(Output::Skipped(reason, path), 0),
        };
        out.checkpoint()?;
        let Err(failure) = self.file(&file, out) else { return Ok(()) };
        if self.shared.targets.names(file.path()) {
            return Err(self.error(failure, &file));
        }
        let path = file.into_path();
        let reason = match failure {
            Failure::OtherLanguage => return out.push(Output::OtherLanguage(path), 0),
            Failure::Text(TextError::Binary) => Some(SkipReason::Binary),
            Failure::Text(TextError::Fault(fault)) => fault.skip_reason()?,
            Failure::Text(TextError::TooLarge) => Some(SkipReason::TooLarge),
            Failure::Parse(OutlineError::Query(error)) => return Err(error),
            Failure::Parse(OutlineError::Failed(_)) => Some(SkipReason::Unreadable),
            Failure::Parse(OutlineError::TooSlow | OutlineError::OutOfMemory(_)) => {
                Some(SkipReason::TooLarge)
            }
        };
        reason.map_or(Ok(()), |reason| out.push(Output::Skipped(reason, path), 0))
    }

    /// A walk reports a file that it cannot outline as a skip, but a named one is an error.
    fn error(&mut self, failure: Failure, file: &File) -> Error {
        let path = file.path();
        match failure {
            Failure::OtherLanguage => {
                let languages = self.shared.outliner.outliner.languages();
                let why = format!(
                    "{} is not in a language that outline knows ({languages}); use grep",
                    quoted(path)
                );
                Error::invalid_request("path", why)
            }
            Failure::Text(TextError::Binary) => match self.reader.open(file) {
                Ok(opened) => text::not_text(&opened, path),
                Err(fault) => fault.at(path),
            },
            Failure::Text(TextError::Fault(fault)) => fault.at(path),
            Failure::Text(TextError::TooLarge) => limits::LINE_BYTES.exceeded(),
            Failure::Parse(OutlineError::Query(error)) => error,
            Failure::Parse(cause) => Error::Other(format!(
                "{} has no outline, as {}; use grep",
                quoted(path),
                escaped(&cause.to_string())
            )),
        }
    }

    fn file(&mut self, file: &File, out: &mut Out<'_, '_>) -> Result<(), Failure> {
        let Some(language) = self.shared.language_of(file) else {
            return if self.may_define_the_name(file)? { Err(Failure::OtherLanguage) } else { Ok(()) };
        };
        let wanted = self.shared.wanted;
        if !self.holds_the_word(file, |before, after| !wanted.is_only_a_use(before, after))? {
            return Ok(());
        }
        let opened = self.reader.open(file)?;
        let reader = Reader::whole(&opened, &mut self.buffer, None)?;
        if opened.size() > limits::OUTLINED_BYTES.value as u64 {
            return Err(Fault::TooLarge(limits::OUTLINED_BYTES).into());
        }
        let (mut text, mut charge) = (text::decode(reader.all()?), self.shared.session.charge());
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").into();
        }
        if let Cow::Owned(copy) = &text {
            charge.grow(copy.len()).map_err(Fault::from)?;
        }
        let source =
            Source { language, text: &text, cancel: &self.stop, memory: self.shared.session.memory() };
        let outlined = self.shared.outliner.outline(&source);
        let definitions = outlined.result.as_ref().map_err(|error| Failure::Parse(error.clone()))?;
        // A parse takes long, so the next must not start if this one has filled the page.
        Ok(self.rows(file, definitions, out).and_then(|()| out.flush()).map_err(Fault::from)?)
    }

    /// Whether a file in another language is worth reporting. What is not source code defines nothing.
    fn may_define_the_name(&mut self, file: &File) -> Result<bool, Failure> {
        if self.word.is_none() || self.shared.targets.names(file.path()) {
            return Ok(true);
        }
        if self.shared.session.is_document(file) {
            return Ok(false);
        }
        match self.holds_the_word(file, |_, _| true) {
            Err(Failure::Text(TextError::Binary | TextError::TooLarge)) => Ok(false),
            held => held,
        }
    }

    /// In a place that `counts`, given the text before and after. True if the request has no name.
    fn holds_the_word(&mut self, file: &File, counts: impl Fn(&str, &str) -> bool) -> Result<bool, Failure> {
        let Some((matcher, scratch)) = &mut self.word else { return Ok(true) };
        let mut is_in = |raw: &[u8]| -> Result<bool, Fault> {
            self.stop.check()?;
            let Some(text) = matcher.may_match(raw).then(|| text::decode(raw)) else { return Ok(false) };
            let mut matches = matcher.matches(&text, 0);
            while let Some(word) = matches.next(scratch)? {
                if counts(&text[..word.start], &text[word.end..]) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let mut is_read = |mut reader: Reader<'_>| -> Result<bool, Failure> {
            while let Some(window) = reader.next()? {
                if is_in(window.lines())? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        match self.reader.parts_to_search(file, self.shared.filter.as_ref(), 0, (0, 0))?.0 {
            Parts::Nothing => Ok(false),
            Parts::InMemory(raw, _) => Ok(is_in(raw)?),
            Parts::Whole(opened) => is_read(Reader::whole(&opened, &mut self.buffer, None)?),
            Parts::Spans(opened, spans) => spans.into_iter().try_fold(false, |is_found, span| {
                Ok(is_found || is_read(Reader::part(&opened, &mut self.buffer, span.bytes))?)
            }),
        }
    }

    fn rows(&self, file: &File, definitions: &Definitions, out: &mut Out<'_, '_>) -> Result<(), Error> {
        let Shared { wanted, resume_at, .. } = self.shared;
        let resume_after = resume_at.filter(|at| at.path == file.path()).and_then(|at| at.within);
        let path: Arc<str> = file.path().into();
        let (mut line, mut place) = (0, 0);
        for definition in definitions.iter() {
            place = if u64::from(definition.line) == line { place + 1 } else { 0 };
            line = definition.line.into();
            if resume_after.is_some_and(|last| (line, place) <= last) || !wanted.has_name(&definition) {
                continue;
            }
            if wanted.has_kind(&definition) {
                let row = Symbol {
                    path: path.clone(),
                    name: definition.name.into(),
                    kind: definition.kind.into(),
                    parent: definition.parent.map(Into::into),
                    line,
                    end_line: definition.end_line.into(),
                    signature: definition.signature.into(),
                };
                let bytes = row.text_bytes();
                out.push(Output::Row(row, place), bytes)?;
            } else if self.word.is_some() {
                out.push(Output::OtherKind(definition.kind.into()), 0)?;
            }
        }
        Ok(())
    }
}
