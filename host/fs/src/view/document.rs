//! Reads a document's text as if it were a file's bytes.
//!
//! It starts from a [`CheckedFile`], so no extractor runs and no cache answers unless the file could just be opened.
//! The start of the text is extracted at once. That shows whether the file is what its name says, and whether it
//! holds a private key or an archive. It also makes a short document all or nothing. The rest is extracted as it is
//! read, and a fault there fails the first read that needs the missing text.
//!
//! Text of a moderate length is held, and goes to the workspace's cache when the reader is done, even if that is
//! only its start. Longer text streams, and a read that goes back starts the extraction again.

use std::cell::RefCell;
use std::sync::Arc;

use parking_lot::Mutex;

use super::checked_store::CheckedFile;
use super::extractors::{Extractors, Remembered};
use super::policy::{KEY_DENIAL, KEY_HEAD_BYTES, starts_as_private_key};
use super::scope::FilePermit;
use super::store::Stamp;
use crate::extractor::{Ending, Run, SharedFile};
use crate::fault::Fault;
use crate::text::ReadAt;
use crate::{Cancel, ExtractError, QueryCharge, QueryMemory};

/// How much is extracted before any is given.
const START_BYTES: usize = 128 << 10;
/// Longer text is neither held nor cached.
const HELD_BYTES: usize = 8 << 20;
/// So much of a stream stays in hand, so that `read` can go back for a tail without extracting all again.
const LOOK_BACK: u64 = 1 << 20;

/// What a file is read as.
pub(super) enum Source {
    Stored(CheckedFile),
    /// A document's own bytes.
    Shared(SharedFile),
    Extracted(Box<ExtractedText>),
}

impl Source {
    pub(super) fn is_extracted(&self) -> bool {
        matches!(self, Self::Extracted(_))
    }
}

impl ReadAt for Source {
    #[inline]
    fn size(&self) -> u64 {
        match self {
            Self::Stored(file) => file.size(),
            Self::Shared(file) => file.size(),
            Self::Extracted(text) => text.size(),
        }
    }

    #[inline]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        match self {
            Self::Stored(file) => file.read_at(buffer, offset),
            Self::Shared(file) => file.read_at(buffer, offset),
            Self::Extracted(text) => text.read_at(buffer, offset),
        }
    }
}

impl ReadAt for Mutex<CheckedFile> {
    fn size(&self) -> u64 {
        self.lock().size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        self.lock().read_at(buffer, offset)
    }
}

/// For whom a document is read.
pub(super) struct DocumentReader<'a> {
    pub(super) extractors: &'a Arc<Extractors>,
    pub(super) memory: &'a QueryMemory,
    pub(super) cancel: &'a Cancel,
    /// Whether the operator allows the file even if it is a private key.
    pub(super) allows_key: bool,
}

impl DocumentReader<'_> {
    /// The document's text, or its bytes if it is mislabelled.
    pub(super) fn text(&self, permit: &FilePermit, file: CheckedFile) -> Result<Source, Fault> {
        match self.open(permit, file)? {
            (_, Ok(text)) => Ok(Source::Extracted(text)),
            (file, Err(fault)) if fault.extract_error() == Some(&ExtractError::OtherFormat) => {
                Ok(Source::Shared(file))
            }
            (_, Err(fault)) => Err(fault),
        }
    }

    /// The document's bytes, unless its text is a private key.
    pub(super) fn bytes(&self, permit: &FilePermit, file: CheckedFile) -> Result<Source, Fault> {
        match self.open(permit, file)? {
            (_, Err(fault)) if !is_lasting(&fault) => Err(fault),
            (file, _) => Ok(Source::Shared(file)),
        }
    }

    fn open(
        &self,
        permit: &FilePermit,
        file: CheckedFile,
    ) -> Result<(SharedFile, Result<Box<ExtractedText>, Fault>), Fault> {
        file.check_for_key()?;
        let (path, stamp) = (permit.path().to_owned(), *file.stamp());
        let file: SharedFile = Arc::new(Mutex::new(file));
        if stamp.size == 0 {
            return Ok((file, Err(ExtractError::OtherFormat.into())));
        }
        let mut text = Box::new(ExtractedText {
            remembered: self.extractors.recall(&path, &stamp),
            may_be_cached: stamp.is_settled(),
            extractors: self.extractors.clone(),
            memory: self.memory.clone(),
            cancel: self.cancel.clone(),
            file: file.clone(),
            stream: RefCell::new(None),
            path,
            stamp,
        });
        Ok((file, text.check_start(self.allows_key).map(|()| text)))
    }
}

/// Whether the same file would fail so again.
pub(super) fn is_lasting(fault: &Fault) -> bool {
    fault
        .extract_error()
        .is_some_and(|error| !matches!(error, ExtractError::Unavailable(_) | ExtractError::Stopped))
}

/// Whether a file that fails so would cost each query as much again. It is then skipped whole.
pub(super) fn is_costly(cause: &ExtractError) -> bool {
    matches!(cause, ExtractError::TooSlow | ExtractError::TooLarge)
}

pub(super) struct ExtractedText {
    path: String,
    stamp: Stamp,
    file: SharedFile,
    extractors: Arc<Extractors>,
    memory: QueryMemory,
    cancel: Cancel,
    remembered: Option<Arc<Remembered>>,
    may_be_cached: bool,
    /// None while the cache has had all that was asked for.
    stream: RefCell<Option<Stream>>,
}

/// An extraction, and the part of its text that is in hand.
struct Stream {
    run: Run,
    text: Vec<u8>,
    /// Where `text` starts in the whole.
    start: u64,
    ending: Option<Ending>,
    charge: QueryCharge,
}

impl Stream {
    /// Extracts until the text reaches `end`, or ends. What lies before `offset` may be dropped.
    fn reach(&mut self, offset: u64, end: u64) -> Result<(), Fault> {
        while self.ending.is_none() && self.end() < end {
            if self.text.len() > HELD_BYTES {
                let passed = offset.min(self.end()).saturating_sub(self.start + LOOK_BACK);
                self.text.drain(..passed as usize);
                self.start += passed;
            }
            let wanted = usize::try_from(end - self.end()).unwrap_or(usize::MAX);
            self.ending = self.run.read(&mut self.text, wanted)?;
            self.charge.grow_to(self.text.len())?;
        }
        Ok(())
    }

    fn end(&self) -> u64 {
        self.start + self.text.len() as u64
    }
}

impl ExtractedText {
    fn start_stream(&self) -> Result<Stream, Fault> {
        let extractors = self.extractors.in_turn_for(&self.path);
        let run = Run::start(extractors, self.file.clone(), &self.memory, &self.cancel)?;
        Ok(Stream { run, text: Vec::new(), start: 0, ending: None, charge: self.memory.charge() })
    }

    /// Fails unless the start of the text may be shown.
    fn check_start(&mut self, allows_key: bool) -> Result<(), Fault> {
        // The cache holds only what has passed these checks, and never a key.
        if let Some(remembered) = &self.remembered {
            return if remembered.text.is_empty() {
                remembered.ending.clone().unwrap_or(Ok(()))
            } else {
                Ok(())
            };
        }
        let mut stream = self.start_stream()?;
        stream.reach(0, START_BYTES as u64)?;
        if starts_as_private_key(&stream.text[..stream.text.len().min(KEY_HEAD_BYTES)]) {
            self.may_be_cached = false;
            if !allows_key {
                return Err(Fault::Denied(KEY_DENIAL.into()));
            }
        }
        let fault = match &stream.ending {
            _ if starts_as_archive(&stream.text) => Some(ExtractError::Archive.into()),
            Some(Err(fault)) if stream.text.len() < START_BYTES => Some(fault.clone()),
            _ => None,
        };
        if let Some(fault) = &fault {
            (stream.text, stream.ending) = (Vec::new(), Some(Err(fault.clone())));
        }
        *self.stream.get_mut() = Some(stream);
        fault.map_or(Ok(()), Err)
    }
}

/// tar's mark stands in its first header, after the name, the mode and the like. `ar` has no NUL in its headers,
/// and would otherwise pass for text.
fn starts_as_archive(text: &[u8]) -> bool {
    let is_tar = |mark: &[u8]| mark.starts_with(b"ustar\0") || mark.starts_with(b"ustar  \0");
    text.get(257..).is_some_and(is_tar) || text.starts_with(b"!<arch>\n")
}

impl ReadAt for ExtractedText {
    /// It is not known before the end, as for a virtual file.
    fn size(&self) -> u64 {
        0
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let end = offset.saturating_add(buffer.len() as u64);
        if let Some(known) = &self.remembered
            && (known.ending.is_some() || end <= known.text.len() as u64)
        {
            return copy_text(&known.text, known.ending.as_ref(), buffer, offset);
        }
        let mut slot = self.stream.borrow_mut();
        let stream = match slot.take().filter(|stream| stream.start <= offset) {
            Some(stream) => slot.insert(stream),
            None => slot.insert(self.start_stream()?),
        };
        stream.reach(offset, end)?;
        copy_text(&stream.text, stream.ending.as_ref(), buffer, offset - stream.start)
    }
}

/// It comes short only at the end of a whole text.
fn copy_text(text: &[u8], ending: Option<&Ending>, buffer: &mut [u8], offset: u64) -> Result<usize, Fault> {
    let rest = &text[offset.min(text.len() as u64) as usize..];
    let count = rest.len().min(buffer.len());
    if let Some(Err(fault)) = ending.filter(|_| count < buffer.len()) {
        return Err(fault.clone());
    }
    buffer[..count].copy_from_slice(&rest[..count]);
    Ok(count)
}

impl Drop for ExtractedText {
    fn drop(&mut self) {
        let Some(stream) = self.stream.get_mut().take().filter(|_| self.may_be_cached) else { return };
        let ending = stream.ending.filter(|ending| ending.as_ref().err().is_none_or(is_lasting));
        let cause = ending.as_ref().and_then(|ending| ending.as_ref().err()?.extract_error());
        let text = match cause {
            _ if stream.start == 0 && (ending.is_some() || stream.text.len() >= START_BYTES) => stream.text,
            Some(cause) if is_costly(cause) => Vec::new(),
            _ => return,
        };
        self.extractors.remember(std::mem::take(&mut self.path), self.stamp, text, ending);
    }
}
