//! A file of pieces, each of which is checked as it is read.
//!
//! A piece is some bytes and their CRC-32. The checksum also covers the piece's place and a number drawn for
//! the file, so bytes of another file or from elsewhere in this one fail as well. Pieces are read with `pread`
//! rather than mapped. Processes share the kernel's pages all the same, and a file that is cut short gives a
//! failed read, where a mapping would give a signal.
#![allow(clippy::disallowed_types, reason = "the file is the cache's")]

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

pub(super) const CHECKSUM_BYTES: usize = 4;

fn checksum(salt: u32, offset: u64, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new_with_initial(salt ^ offset as u32);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

/// Reads the piece of `length` bytes at `offset`, through `buffer`. None if it is not as it was written.
pub(super) fn read<'a>(
    file: &File,
    salt: u32,
    (offset, length): (u64, usize),
    buffer: &'a mut Vec<u8>,
) -> Option<&'a [u8]> {
    buffer.resize(length + CHECKSUM_BYTES, 0);
    file.read_exact_at(buffer, offset).ok()?;
    let (bytes, recorded) = buffer.split_at(length);
    // A fuzzer would never get past the checksums to what reads the bytes.
    (cfg!(fuzzing) || recorded == checksum(salt, offset, bytes)).then_some(bytes)
}

/// Writes pieces one after another, from the start of a file.
pub(super) struct PieceWriter<'a> {
    out: BufWriter<&'a File>,
    offset: u64,
}

impl<'a> PieceWriter<'a> {
    pub(super) fn new(file: &'a File) -> Self {
        Self { out: BufWriter::with_capacity(256 << 10, file), offset: 0 }
    }

    pub(super) fn push(&mut self, salt: u32, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)?;
        self.out.write_all(&checksum(salt, self.offset, bytes))?;
        self.offset += (bytes.len() + CHECKSUM_BYTES) as u64;
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Takes fields from the front of some bytes. Each gives None if too few are left.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub(super) fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Option<&'a [u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    #[inline]
    pub(super) fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Option<u32> {
        self.array().copied().map(u32::from_le_bytes)
    }

    #[inline]
    pub(super) fn u64(&mut self) -> Option<u64> {
        self.array().copied().map(u64::from_le_bytes)
    }

    /// Bytes that follow their length.
    #[inline]
    pub(super) fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()?;
        self.bytes(length as usize)
    }
}

/// Appends what `write` does, as [`Fields::counted`] reads it.
pub(super) fn put_counted(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.extend([0; 4]);
    let start = out.len();
    write(out);
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_le_bytes());
}
