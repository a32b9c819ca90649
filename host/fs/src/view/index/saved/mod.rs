//! The index on disk, from which any process can start.
//!
//! A saved index is only a claim about the past: that a directory with some stamp had these names, and that a
//! file with some stamp had these signatures. A reader compares each stamp with the tree's before it believes
//! the claim, and judges each name by its own policy. So it does not matter who saved it, or when.
//!
//! The file is a run of [pieces], of which a query reads and checks only those that it needs:
//!
//! | Pieces | Hold |
//! |---|---|
//! | The header | The format, what the index is of, and how many blocks and directories it has |
//! | The table | Where each directory's record lies, by device and inode, so a moved directory keeps its own |
//! | The records | See [`record`] |
//! | The rows | For each bit of a signature, the blocks that have it |
//!
//! A piece that fails its check rules nothing out. It marks the index as damaged, and an indexer replaces it.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the file is the cache's")]

mod pieces;
mod record;
mod write;

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pieces::{CHECKSUM_BYTES, Fields};
pub(super) use record::{Record, is_worth_saving};
pub(super) use write::save;

use super::signature::BITS;
use crate::Cancel;
use crate::view::root_config::RootConfig;
use crate::view::store::{CacheDir, Identity, host};

/// The number changes with the layout, and with anything that decides a file's blocks or signatures.
const FORMAT: &[u8; 16] = b"transom index 4\n";
const HEADER_BYTES: usize = FORMAT.len() + 8 + 3 * 4 + 8;
const TABLE_ENTRY_BYTES: usize = 3 * 8 + 4;
/// Short rows share a piece of about this size.
const PIECE_BYTES: usize = 1 << 10;

/// Where one workspace's index is saved.
pub(in crate::view) struct Location {
    cache: CacheDir,
    name: PathBuf,
    /// Stands for the name and for this release, which may tell text from secrets otherwise than the last.
    key: u64,
    /// The digest of the workspace's extractors.
    extractors: u64,
}

impl Location {
    /// None if there is nothing to save, or if the cache is the very directory that is served, and so cannot
    /// be hidden.
    pub(in crate::view) fn of(cache: &CacheDir, config: &RootConfig) -> Option<Self> {
        let dirs: Vec<_> =
            config.mounts.iter().filter_map(|mount| Some((&mount.name, mount.host_top()?))).collect();
        let is_served = |cache: PathBuf| dirs.iter().any(|(_, dir)| *dir == cache);
        if dirs.is_empty() || host::real_locations(cache.path()).any(is_served) {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        // A file that one group may read is, to a process outside that group, a file to report as unreadable.
        let groups = rustix::process::getgroups().unwrap_or_default();
        (dirs, rustix::process::getegid(), groups).hash(&mut hasher);
        let name = format!("{:016x}.{}", hasher.finish(), CacheDir::INDEX).into();
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        Some(Self {
            cache: cache.clone(),
            name,
            key: hasher.finish(),
            extractors: config.extractors.digest(),
        })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.cache.path().join(&self.name)
    }

    /// None unless there is one that this release wrote, whose header and table are whole.
    pub(in crate::view) fn open(&self) -> Option<Arc<SavedIndex>> {
        let (file, metadata) = self.cache.open(&self.name)?;
        CacheDir::note_use(&file, &metadata);
        SavedIndex::read(file, metadata.len(), self)
    }
}

#[derive(Clone, Copy)]
struct Header {
    key: u64,
    /// Drawn for each file, and part of every other piece's checksum.
    salt: u32,
    /// Of a row, in words of 64 blocks.
    width: u32,
    dirs: u32,
    /// Of all the records, with their checksums.
    record_bytes: u64,
}

impl Header {
    fn encode(&self) -> Vec<u8> {
        let counts = [self.salt, self.width, self.dirs].map(u32::to_le_bytes);
        [&FORMAT[..], &self.key.to_le_bytes(), counts.as_flattened(), &self.record_bytes.to_le_bytes()]
            .concat()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes.strip_prefix(FORMAT)?);
        let (key, salt, width, dirs) = (fields.u64()?, fields.u32()?, fields.u32()?, fields.u32()?);
        let header = Self { key, salt, width, dirs, record_bytes: fields.u64()? };
        // Within these, no block's number and no offset overflows.
        (width < 1 << 25 && header.record_bytes < 1 << 60).then_some(header)
    }

    fn table(&self) -> (u64, usize) {
        ((HEADER_BYTES + CHECKSUM_BYTES) as u64, self.dirs as usize * TABLE_ENTRY_BYTES)
    }

    fn records_start(&self) -> u64 {
        let (start, length) = self.table();
        start + (length + CHECKSUM_BYTES) as u64
    }

    fn row_bytes(&self) -> usize {
        self.width as usize * 8
    }

    /// It is a power of two, so every piece is full.
    fn rows_per_piece(&self) -> usize {
        (PIECE_BYTES / self.row_bytes().max(1)).next_power_of_two()
    }

    fn row_piece(&self, number: usize) -> (u64, usize) {
        let length = self.rows_per_piece() * self.row_bytes();
        (self.records_start() + self.record_bytes + number as u64 * (length + CHECKSUM_BYTES) as u64, length)
    }

    fn file_bytes(&self) -> u64 {
        self.row_piece(BITS / self.rows_per_piece()).0
    }
}

/// A saved index, open for reading. It stays whole if the file is replaced or removed.
pub(in crate::view) struct SavedIndex {
    file: File,
    header: Header,
    /// Each directory, with the place and length of its record among the records, in order of identity.
    table: Box<[(Identity, u64, u32)]>,
    /// The digest of its reader's extractors.
    extractors: u64,
    is_damaged: AtomicBool,
}

impl SavedIndex {
    fn read(file: File, size: u64, location: &Location) -> Option<Arc<Self>> {
        let buffer = &mut Vec::new();
        let header = Header::decode(pieces::read(&file, 0, (0, HEADER_BYTES), buffer)?)?;
        if header.key != location.key || header.file_bytes() != size {
            return None;
        }
        let mut fields = Fields(pieces::read(&file, header.salt, header.table(), buffer)?);
        let entry = || Some(((fields.u64()?, fields.u64()?), fields.u64()?, fields.u32()?));
        let table: Box<[_]> = std::iter::from_fn(entry).collect();
        let fits = |&(_, start, length): &(_, u64, u32)| start.saturating_add(length.into()) <= size;
        table.iter().all(fits).then(|| Self::new(file, header, table, location))
    }

    fn new(file: File, header: Header, table: Box<[(Identity, u64, u32)]>, location: &Location) -> Arc<Self> {
        Arc::new(Self { file, header, table, extractors: location.extractors, is_damaged: false.into() })
    }

    pub(super) fn blocks(&self) -> u32 {
        self.header.width * 64
    }

    pub(super) fn file_bytes(&self) -> u64 {
        self.header.file_bytes()
    }

    /// Whether any piece has failed its check so far.
    pub(super) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    fn piece<'a>(&self, place: (u64, usize), buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let piece = pieces::read(&self.file, self.header.salt, place, buffer);
        if piece.is_none() {
            self.is_damaged.store(true, Ordering::Relaxed);
        }
        piece
    }

    pub(super) fn record(&self, dir: Identity) -> Option<Record> {
        let (_, start, length) = self.table[self.table.binary_search_by_key(&dir, |entry| entry.0).ok()?];
        let mut bytes = Vec::new();
        self.piece((self.header.records_start() + start, length as usize), &mut bytes)?;
        bytes.truncate(length as usize);
        Some(Record { bytes, blocks: self.blocks(), extractors: self.extractors })
    }

    /// The blocks that have a bit, as little-endian words. None if the row is damaged.
    pub(super) fn row<'a>(&self, bit: u16, last: &'a mut LastPiece) -> Option<&'a [u8]> {
        let (per_piece, row_bytes) = (self.header.rows_per_piece(), self.header.row_bytes());
        let number = usize::from(bit) / per_piece;
        if last.number != Some(number) {
            last.number = None;
            self.piece(self.header.row_piece(number), &mut last.bytes)?;
            last.number = Some(number);
        }
        Some(&last.bytes[usize::from(bit) % per_piece * row_bytes..][..row_bytes])
    }

    /// Reads every piece, so that damage is found now and not by some later query.
    pub(super) fn check(&self, stop: &Cancel) {
        let last = &mut LastPiece::default();
        _ = self.table.iter().all(|&(dir, ..)| self.record(dir).is_some())
            && (0..BITS as u16).all(|bit| stop.check().is_ok() && self.row(bit, last).is_some());
    }
}

/// The piece of rows that was read last, from one saved index.
#[derive(Default)]
pub(super) struct LastPiece {
    number: Option<usize>,
    bytes: Vec<u8>,
}
