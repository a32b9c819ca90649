//! Reads a file in windows of whole lines, as UTF-8 whatever its encoding.
//!
//! A window is about 128 KiB, and grows only to fit a longer line, so memory does not depend on the file's
//! size. Windows overlap by the lines of context that were asked for. Each row can then take its context from
//! its own window, and no row has to wait for the next one. The reader also decides that a file is binary or
//! that a line is too long, and charges its buffer to the query's memory.

use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding};

use super::binary::is_binary;
use super::lines_back;
use crate::QueryCharge;
use crate::fault::Fault;
use crate::limits::LINE_BYTES;

/// Small enough to stay in the processor's cache between the read and the search.
const CHUNK: usize = 128 << 10;
pub(super) const BINARY_SNIFF: usize = 8000;

#[derive(Debug)]
pub(crate) enum TextError {
    Binary,
    TooLarge,
    Fault(Fault),
}

impl From<Fault> for TextError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// The bytes of a file.
pub(crate) trait ReadAt {
    /// As of opening. Some virtual files have content and a size of 0.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`, and comes short only at the end of the file.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Fault>;
}

/// Whole lines of a file.
pub(crate) struct Span {
    pub(crate) bytes: Range<u64>,
    pub(crate) first_line: u64,
}

/// Room that one thread reuses for each file that it reads.
#[derive(Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    charge: Option<QueryCharge>,
}

impl Buffer {
    pub(crate) fn charged_to(charge: QueryCharge) -> Self {
        Self { bytes: Vec::new(), charge: Some(charge) }
    }
}

/// Whole lines. Those in `fresh` were in no earlier window, and the rest are their context.
pub(crate) struct Window<'a> {
    pub(crate) raw: &'a [u8],
    pub(crate) fresh: Range<usize>,
    pub(crate) is_last: bool,
}

impl<'a> Window<'a> {
    pub(crate) fn lines(&self) -> &'a [u8] {
        &self.raw[self.fresh.clone()]
    }
}

pub(crate) struct Reader<'a> {
    file: &'a dyn ReadAt,
    /// What is left of the file to read.
    unread: Range<u64>,
    encoding: Option<&'static Encoding>,
    decoder: Option<Decoder>,
    /// Its length only grows, so that it is zeroed once. The text is its first `filled` bytes.
    buffer: &'a mut Vec<u8>,
    charge: Option<&'a mut QueryCharge>,
    filled: usize,
    delivered: usize,
    context: (usize, usize),
    /// The length of the byte-order mark.
    mark: u64,
}

impl<'a> Reader<'a> {
    /// Reads whole lines of a file that is known to be UTF-8 text.
    pub(crate) fn part(file: &'a dyn ReadAt, buffer: &'a mut Buffer, bytes: Range<u64>) -> Self {
        let (buffer, charge) = (&mut buffer.bytes, buffer.charge.as_mut());
        if buffer.len() > 16 * CHUNK {
            *buffer = Vec::new();
        }
        Self {
            file,
            unread: bytes,
            encoding: None,
            decoder: None,
            buffer,
            charge,
            filled: 0,
            delivered: 0,
            context: (0, 0),
            mark: 0,
        }
    }

    /// Reads a whole file, unless it is binary. Its byte-order mark overrides `encoding`, and None is UTF-8.
    pub(crate) fn whole(
        file: &'a dyn ReadAt,
        buffer: &'a mut Buffer,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self, TextError> {
        let reader = Self::whole_as_text(file, buffer, encoding)?;
        if is_binary(&reader.buffer[..reader.filled.min(BINARY_SNIFF)]) {
            Err(TextError::Binary)
        } else {
            Ok(reader)
        }
    }

    /// As [`Self::whole`], for a file that a request says is text, whatever NULs it holds.
    pub(crate) fn whole_as_text(
        file: &'a dyn ReadAt,
        buffer: &'a mut Buffer,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self, TextError> {
        // Some virtual files have content and no size.
        let all = 0..if file.size() == 0 { u64::MAX } else { file.size() };
        let mut reader = Self::part(file, buffer, all.clone());
        reader.fill(CHUNK)?;
        let (found, mark) = Encoding::for_bom(&reader.buffer[..reader.filled]).unzip();
        reader.mark = mark.unwrap_or(0) as u64;
        reader.encoding = found.or(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8);
        if reader.mark > 0 || reader.encoding.is_some() {
            reader.decoder = reader.encoding.map(Encoding::new_decoder_without_bom_handling);
            (reader.unread, reader.filled) = (reader.mark..all.end, 0);
            reader.fill(CHUNK)?;
        }
        Ok(reader)
    }

    /// Makes each window hold so many lines before and after its fresh ones, where the file does.
    pub(crate) fn with_context(self, before: usize, after: usize) -> Self {
        Self { context: (before, after), ..self }
    }

    /// Where the text starts in the file, if its bytes are the file's own.
    pub(crate) fn text_offset(&self) -> Option<u64> {
        self.encoding.is_none().then_some(self.mark)
    }

    /// Whether all the text decodes, up to any line that is too long. Call it before reading.
    pub(crate) fn is_utf8<E: From<TextError>>(
        &self,
        mut checkpoint: impl FnMut() -> Result<(), E>,
    ) -> Result<bool, E> {
        let is_utf8 = |raw| simdutf8::basic::from_utf8(raw).is_ok();
        if self.unread.is_empty() {
            return Ok(is_utf8(&self.buffer[..self.filled]));
        }
        let mut buffer = Buffer::default();
        let mut again = Reader::whole_as_text(self.file, &mut buffer, self.encoding)?;
        while let Ok(Some(window)) = again.next() {
            checkpoint()?;
            if simdutf8::basic::from_utf8(window.lines()).is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn next(&mut self) -> Result<Option<Window<'_>>, TextError> {
        let (before, after) = self.context;
        if self.delivered == self.filled && self.unread.is_empty() {
            return Ok(None);
        }
        let kept = lines_back(self.buffer, self.delivered, before);
        self.buffer.copy_within(kept..self.filled, 0);
        self.filled -= kept;
        let start = self.delivered - kept;
        loop {
            let pending = &self.buffer[start..self.filled];
            let whole_lines = memchr::memrchr(b'\n', pending).map_or(0, |end| end + 1);
            let is_last = self.unread.is_empty();
            if pending.len() - whole_lines > LINE_BYTES.value || start > LINE_BYTES.value {
                return Err(TextError::TooLarge);
            }
            let length = if is_last { pending.len() } else { lines_back(pending, whole_lines, after) };
            if length > 0 || is_last {
                self.delivered = start + length;
                let raw = &self.buffer[..if is_last { self.filled } else { start + whole_lines }];
                return Ok((length > 0).then_some(Window { raw, fresh: start..self.delivered, is_last }));
            }
            // Doubling keeps the time linear in a long line.
            match (LINE_BYTES.value + 1).saturating_sub(pending.len()) {
                0 => return Err(TextError::TooLarge),
                room => self.fill(self.filled.max(CHUNK).min(room))?,
            }
        }
    }

    /// The next piece of the text, which may end anywhere, so that no line is too long for it. It is empty
    /// at the end.
    pub(crate) fn next_piece(&mut self) -> Result<&[u8], Fault> {
        if self.delivered > 0 {
            self.filled = 0;
        }
        while self.filled == 0 && !self.unread.is_empty() {
            self.fill(CHUNK)?;
        }
        self.delivered = self.filled;
        Ok(&self.buffer[..self.filled])
    }

    /// All the text at once.
    pub(crate) fn all(mut self) -> Result<&'a [u8], TextError> {
        while self.file.size().max(self.filled as u64) <= LINE_BYTES.value as u64 {
            if self.unread.is_empty() {
                return Ok(&self.buffer[..self.filled]);
            }
            self.fill((self.file.size() as usize).max(self.filled.min(16 * CHUNK)).max(CHUNK))?;
        }
        Err(TextError::TooLarge)
    }

    fn reserve(&mut self, more: usize) -> Range<usize> {
        let end = self.filled + more;
        if self.buffer.len() < end {
            self.buffer.reserve_exact(end - self.buffer.len());
            self.buffer.resize(end, 0);
        }
        self.filled..end
    }

    fn fill(&mut self, most: usize) -> Result<(), Fault> {
        let wanted = (self.unread.end - self.unread.start).min(most as u64) as usize;
        self.charge.iter_mut().try_for_each(|charge| charge.grow_to(self.filled + wanted))?;
        let room = self.reserve(wanted);
        let count = self.file.read_at(&mut self.buffer[room.clone()], self.unread.start)?;
        self.unread.start = if count < wanted { self.unread.end } else { self.unread.start + count as u64 };
        match self.decoder.take() {
            None => self.filled += count,
            Some(mut decoder) => {
                let encoded = self.buffer[room][..count].to_vec();
                self.decode(&mut decoder, &encoded);
                self.decoder = Some(decoder);
            }
        }
        Ok(())
    }

    /// Bad input becomes a byte that is not UTF-8, so that it is reported like any other.
    fn decode(&mut self, decoder: &mut Decoder, mut encoded: &[u8]) {
        loop {
            let room = self.reserve(encoded.len().min(CHUNK) + 32);
            let room = &mut self.buffer[room.start..room.end - 1];
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(encoded, room, self.unread.is_empty());
            encoded = &encoded[read..];
            self.filled += written;
            match result {
                DecoderResult::InputEmpty => return,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => {
                    self.buffer[self.filled] = 0xff;
                    self.filled += 1;
                }
            }
        }
    }
}
