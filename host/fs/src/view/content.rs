//! What a [`File`] holds: its size and time, its bytes, its text, and the parts of it that may hold a match.
//!
//! A private key is denied by its content, so every operation here fails as denied for one. What the index
//! knows of a file, its kept text included, is also reached only from here. So is a document's text, which is
//! what searches and [`ViewReader::open_text`] see of it. All else sees its bytes.

use std::sync::Arc;

use super::checked_store::CheckedFile;
use super::document::{DocumentReader, Source};
use super::entries::File;
use super::index::Candidates;
use super::reader::ViewReader;
use super::session::Session;
use super::store::Stamp;
use super::tree::{Blocks, Content, FileState, Marks, Summary};
use crate::fault::{Fault, unless_fatal};
use crate::regex::RequiredLiterals;
use crate::text::{ReadAt, Span, TextError};
use crate::{Kind, compressed};

#[derive(Clone, Copy)]
pub(crate) struct FileStat {
    pub(crate) size: u64,
    /// Nanoseconds since 1970.
    pub(crate) modified: i128,
}

impl FileStat {
    fn of(stamp: &Stamp) -> Self {
        Self { size: stamp.size, modified: stamp.modified() }
    }
}

/// Tells a file from one that has since taken its name.
#[derive(Clone, Copy, Debug)]
pub struct FileId(Stamp);

impl PartialEq for FileId {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_same_file(&other.0)
    }
}

impl Eq for FileId {}

/// A regular file, open for reading.
pub(crate) struct OpenFile {
    file: Source,
    stamp: Stamp,
    /// What the index knows of the file as it now is.
    known: Option<Arc<FileState>>,
}

impl OpenFile {
    pub(crate) fn id(&self) -> FileId {
        FileId(self.stamp)
    }

    pub(crate) fn stat(&self) -> FileStat {
        FileStat::of(&self.stamp)
    }

    /// Whether it is read as the text that an extractor gives, rather than as its own bytes.
    pub(crate) fn is_extracted(&self) -> bool {
        self.file.is_extracted()
    }

    /// The rest of the file from some line at or before `line`, if that is known to be UTF-8 text. It spares
    /// counting lines from the top.
    pub(crate) fn span_to_end(&self, line: u64) -> Option<Span> {
        let start = self.blocks()?.starts.iter().rfind(|start| start.line <= line)?;
        Some(Span { bytes: start.offset..self.size(), first_line: start.line })
    }

    fn blocks(&self) -> Option<&Blocks> {
        if let Content::Text(blocks) = &self.known.as_ref()?.content { Some(blocks) } else { None }
    }
}

impl ReadAt for OpenFile {
    fn size(&self) -> u64 {
        self.file.size()
    }

    #[inline]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        self.file.read_at(buffer, offset)
    }
}

/// The text that a search needs, in a form that can rule files and parts of files out.
#[derive(Clone)]
pub(crate) struct ContentFilter {
    candidates: Candidates,
    multiline: bool,
    /// Files with these marks are visited whatever they hold.
    always_wanted: Marks,
}

impl ContentFilter {
    /// The same filter, for a search that reports each file that is not UTF-8.
    pub(crate) fn wanting_bad_bytes(mut self, is_wanted: bool) -> Self {
        self.always_wanted.add_if(is_wanted, Marks::NOT_UTF8);
        self
    }

    #[inline]
    pub(super) fn rules_out(&self, summary: &Summary) -> bool {
        !summary.marks.has_any(self.always_wanted)
            && !self.candidates.any_in(summary.first_block..summary.end_block)
    }
}

impl Session {
    /// Whether some extractor is for the file, so that its text may be slow to get.
    #[inline]
    pub(crate) fn is_document(&self, file: &File) -> bool {
        file.kind() == Kind::File && self.0.config.extractors.is_document(file.permit.path())
    }

    /// None where nothing can be ruled out.
    pub(crate) fn content_filter(
        &self,
        required: &RequiredLiterals,
        multiline: bool,
    ) -> Option<ContentFilter> {
        let candidates = self.0.index.candidates(required, multiline)?;
        Some(ContentFilter { candidates, multiline, always_wanted: Marks::MUST_VISIT })
    }
}

/// The parts of a file that may hold a match.
pub(crate) enum Parts<'a> {
    Nothing,
    /// All its UTF-8 text, and the spans of it to search.
    InMemory(&'a [u8], Vec<Span>),
    /// Spans of UTF-8 text, each with the lines of context that were asked for.
    Spans(OpenFile, Vec<Span>),
    Whole(OpenFile),
}

impl ViewReader {
    pub(crate) fn stat(&mut self, file: &File) -> Result<FileStat, Fault> {
        if let Some(known) = self.recall(file)?.filter(|known| known.was_checked()) {
            return Ok(FileStat::of(&known.stamp));
        }
        if file.kind() == Kind::File && !self.is_exempt(file) {
            match self.store.open(&file.permit, None) {
                Ok(opened) => return opened.check_for_key().map(|()| FileStat::of(opened.stamp())),
                // Its content cannot be read by any route, so its size is no more secret than another's.
                Err(Fault::Forbidden) => {}
                Err(fault) => return Err(fault),
            }
        }
        self.store.stat(&file.permit).map(|stamp| FileStat::of(&stamp))
    }

    /// Opens a file that a request named, for its own bytes. It fails at once if the file is denied.
    pub(crate) fn open(&mut self, file: &File) -> Result<OpenFile, Fault> {
        // Whoever has the bytes of a compressed key has the key.
        let may_hold_key = compressed::original(file.permit.path()).is_some()
            && self.session.is_document(file)
            && !self.is_exempt(file);
        self.open_named(file, |view, opened| match may_hold_key {
            true => view.document_reader(file).bytes(&file.permit, opened),
            false => Ok(Source::Stored(opened)),
        })
    }

    /// As [`Self::open`], for the file's text, which is extracted if it is a document.
    pub(crate) fn open_text(&mut self, file: &File) -> Result<OpenFile, Fault> {
        self.open_named(file, |view, opened| view.text_of(file, opened))
    }

    fn open_named(
        &mut self,
        file: &File,
        source: impl FnOnce(&Self, CheckedFile) -> Result<Source, Fault>,
    ) -> Result<OpenFile, Fault> {
        let opened =
            self.open_as(file, |view, opened| opened.check_for_key().and_then(|()| source(view, opened)));
        if let Err(Fault::Denied(_)) = opened {
            self.session.note_refusal(file.permit.path());
        }
        opened
    }

    #[inline]
    fn text_of(&self, file: &File, opened: CheckedFile) -> Result<Source, Fault> {
        match self.session.is_document(file) {
            true => self.document_reader(file).text(&file.permit, opened),
            false => Ok(Source::Stored(opened)),
        }
    }

    fn document_reader(&self, file: &File) -> DocumentReader<'_> {
        DocumentReader {
            extractors: &self.session.0.config.extractors,
            memory: &self.session.0.memory,
            cancel: &self.stop,
            allows_key: self.is_exempt(file),
        }
    }

    /// The parts of a file to search from `from_line` on, and whether the file is known to be UTF-8.
    /// A private key fails as denied at the first read.
    #[inline]
    pub(crate) fn parts_to_search<'a>(
        &mut self,
        file: &'a File,
        filter: Option<&ContentFilter>,
        from_line: u64,
        context: (usize, usize),
    ) -> Result<(Parts<'a>, Option<bool>), TextError> {
        let text = |view: &Self, opened| view.text_of(file, opened);
        let known = if filter.is_some() { self.recall(file)? } else { None };
        let (filter, blocks) = match filter.zip(known.map(|known| &known.content)) {
            Some((_, Content::Binary)) => return Err(TextError::Binary),
            Some((_, Content::NotExtracted(cause))) => return Err(Fault::from(cause.clone()).into()),
            Some((filter, Content::Text(blocks))) => (filter, blocks),
            _ => return Ok((Parts::Whole(self.open_as(file, text)?), None)),
        };
        let is_too_large = filter.multiline && known.is_some_and(FileState::is_too_large_for_multiline);
        let is_cut = !blocks.starts.is_empty() && !filter.multiline;
        let parts = match &blocks.text {
            _ if !is_too_large && !filter.candidates.any_in(blocks.range.clone()) => Parts::Nothing,
            // A stamp can outlast a write, as on NFS, so only a watch vouches for the text.
            Some(text) if file.is_current => {
                let (size, whole) =
                    (text.len() as u64, || vec![Span { bytes: 0..text.len() as u64, first_line: 1 }]);
                Parts::InMemory(
                    text,
                    if is_cut { filter.candidates.spans(blocks, size, 0, (0, 0)) } else { whole() },
                )
            }
            _ => match self.open_as(file, text)? {
                opened if is_cut && opened.known.is_some() => {
                    let spans = filter.candidates.spans(blocks, opened.size(), from_line, context);
                    Parts::Spans(opened, spans)
                }
                opened => Parts::Whole(opened),
            },
        };
        Ok((parts, Some(blocks.is_utf8)))
    }

    /// A symlink's target, if it is relative. An absolute one would show a path of the host's.
    pub(crate) fn relative_target(&mut self, link: &File) -> Result<Option<String>, crate::Error> {
        Ok(unless_fatal(self.store.read_link(&link.permit))?.ok().filter(|target| !target.starts_with('/')))
    }

    /// The file's first read looks for a private key, unless that is known to be needless.
    #[inline]
    fn open_as(
        &mut self,
        file: &File,
        source: impl FnOnce(&Self, CheckedFile) -> Result<Source, Fault>,
    ) -> Result<OpenFile, Fault> {
        let vouched_for = file.known.as_ref().filter(|_| file.is_current);
        let opened = self.store.open(&file.permit, vouched_for.map(|known| &known.stamp))?;
        let known = file
            .known
            .clone()
            .filter(|known| known.stamp == *opened.stamp() && (file.is_current || known.is_settled));
        // Only a watch shows that the start of the file is still what the index saw.
        if (file.is_current && known.as_ref().is_some_and(|known| known.was_checked()))
            || self.is_exempt(file)
        {
            opened.waive_key_check();
        }
        Ok(OpenFile { stamp: *opened.stamp(), file: source(self, opened)?, known })
    }

    /// What the index knows of a file, if that still holds.
    #[inline]
    fn recall<'a>(&mut self, file: &'a File) -> Result<Option<&'a FileState>, Fault> {
        Ok(match file.known.as_deref() {
            Some(known) if file.is_current => Some(known),
            Some(known) if known.is_settled && known.was_checked() => {
                (unless_fatal(self.store.stat(&file.permit))? == Ok(known.stamp)).then_some(known)
            }
            _ => None,
        })
    }

    /// Whether the operator has lifted the defaults from the file.
    fn is_exempt(&self, file: &File) -> bool {
        self.session.0.config.allowances.cover(file.permit.path(), file.kind())
    }
}
