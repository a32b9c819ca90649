//! Reads any part of a zlib stream in a file, in constant memory.
//!
//! A stream can only be inflated from its start. So a read leaves its inflater in a small pool, and the next
//! read of that stream goes on from there, even if the file was opened anew for it, as it is under WASI.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use gix_hash::ObjectId;
use gix_zlib::{Decompress, FlushDecompress, Status};
use parking_lot::Mutex;

use crate::Cancel;
use crate::fault::Fault;
use crate::view::store::git::corrupt;
use crate::view::store::{FileBytes, Identity};

const POOLED: usize = 16;
/// The most that is read from a file, or inflated only to be passed over, in one step.
const STEP: usize = 64 << 10;
/// Room for a stream's own tables, however little is wanted of it.
const LEAST_INPUT: usize = 512;

/// Tells a stream from every other of the repository.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StreamId {
    Packed { pack: u64, start: u64 },
    Loose(ObjectId, Identity),
}

/// Deflated bytes.
#[derive(Clone)]
pub(super) struct Stream {
    pub(super) id: StreamId,
    pub(super) file: Arc<OwnedFd>,
    /// The inflated bytes that come before the content, as a loose object's header does.
    pub(super) header: u64,
    /// The size that the content is said to have.
    pub(super) size: u64,
}

/// Inflaters that are not in use, with the least recently used first.
#[derive(Default)]
pub(super) struct Inflaters(Mutex<Vec<Inflater>>);

impl Inflaters {
    /// Fills `buffer` from `offset` in the content. A read up to the end also checks the stream's checksum.
    pub(super) fn read_exact(
        &self,
        stream: &Stream,
        buffer: &mut [u8],
        offset: u64,
        cancel: &Cancel,
    ) -> Result<(), Fault> {
        let mut inflater = self.take(stream.id, stream.header + offset);
        inflater.skip_to(stream.header + offset, &stream.file, cancel)?;
        let is_last = offset + buffer.len() as u64 == stream.size;
        if inflater.fill(buffer, &stream.file, cancel)? < buffer.len()
            || (is_last && inflater.fill(&mut [0], &stream.file, cancel)? > 0)
        {
            return Err(corrupt("object, which is not of the size that it states"));
        }
        self.0.lock().push(inflater);
        Ok(())
    }

    /// The first bytes of a stream, which may be fewer than `buffer` holds.
    pub(super) fn read_start<'a>(
        &self,
        stream: &Stream,
        buffer: &'a mut [u8],
        cancel: &Cancel,
    ) -> Result<&'a [u8], Fault> {
        let mut inflater = self.take(stream.id, 0);
        let count = inflater.fill(buffer, &stream.file, cancel)?;
        // Whoever reads the rest starts again, so it is free for any stream.
        inflater.stream = None;
        self.0.lock().push(inflater);
        Ok(&buffer[..count])
    }

    /// The inflater that is nearest before `position` in the stream, or else one at its start.
    fn take(&self, id: StreamId, position: u64) -> Inflater {
        let mut pool = self.0.lock();
        let before =
            pool.iter().enumerate().filter(|(_, it)| it.stream == Some(id) && it.position() <= position);
        if let Some((at, _)) = before.max_by_key(|(_, inflater)| inflater.position()) {
            return pool.remove(at);
        }
        let spare = pool.iter().rposition(|inflater| inflater.stream.is_none());
        let spare = spare.or((pool.len() >= POOLED).then_some(0)).map(|at| pool.remove(at));
        drop(pool);
        spare.unwrap_or_default().restarted(id)
    }
}

#[derive(Default)]
struct Inflater {
    /// None once the stream has ended.
    stream: Option<StreamId>,
    zlib: Decompress,
    input: Vec<u8>,
    /// The part of `input` that has yet to be inflated, and where the file goes on after it.
    pending: std::ops::Range<usize>,
    next_in_file: u64,
}

impl Inflater {
    fn restarted(mut self, id: StreamId) -> Self {
        self.zlib.reset();
        let next_in_file = if let StreamId::Packed { start, .. } = id { start } else { 0 };
        Self { stream: Some(id), pending: 0..0, next_in_file, ..self }
    }

    fn position(&self) -> u64 {
        self.zlib.total_out()
    }

    fn skip_to(&mut self, position: u64, file: &OwnedFd, cancel: &Cancel) -> Result<(), Fault> {
        let left = |this: &Self| (position - this.position()).min(STEP as u64) as usize;
        let mut passed = vec![0; left(self)];
        while self.position() < position && self.stream.is_some() {
            let count = left(self);
            self.fill(&mut passed[..count], file, cancel)?;
        }
        Ok(())
    }

    /// Comes short only at the end of the stream.
    fn fill(&mut self, buffer: &mut [u8], file: &OwnedFd, cancel: &Cancel) -> Result<usize, Fault> {
        let mut filled = 0;
        while filled < buffer.len() && self.stream.is_some() {
            let (was_read, was_written) = (self.zlib.total_in(), self.position());
            let input = &self.input[self.pending.clone()];
            let status = self.zlib.decompress(input, &mut buffer[filled..], FlushDecompress::None);
            let (read, written) = (self.zlib.total_in() - was_read, self.position() - was_written);
            self.pending.start += read as usize;
            filled += written as usize;
            match status {
                Ok(Status::StreamEnd) => self.stream = None,
                Ok(_) if filled == buffer.len() => {}
                Ok(_) if self.pending.is_empty() => self.read_input(buffer.len() - filled, file, cancel)?,
                Ok(_) if read + written > 0 => {}
                _ => return Err(corrupt("object, which does not inflate")),
            }
        }
        Ok(filled)
    }

    /// A pack does not say where a stream ends. Text deflates to less than half, so that much is read.
    fn read_input(&mut self, wanted: usize, file: &OwnedFd, cancel: &Cancel) -> Result<(), Fault> {
        cancel.check()?;
        self.input.resize(STEP, 0);
        let count = file.read_at(&mut self.input[..STEP.min(wanted / 2 + LEAST_INPUT)], self.next_in_file)?;
        self.pending = 0..count;
        self.next_in_file += count as u64;
        if count == 0 { Err(corrupt("object, which is cut short")) } else { Ok(()) }
    }
}
