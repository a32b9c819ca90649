//! One directory as it is saved: its stamp, its entries' names, and each indexed file's stamp and blocks.
//!
//! A record holds no verdict and no text. Whoever reads it judges the names by its own policy.

use std::ops::Range;

use super::pieces::{Fields, put_counted};
use crate::view::config::stable_digest;
use crate::view::index::layout::Layout;
use crate::view::scope::{DirEntry, Scope};
use crate::view::store::Stamp;
use crate::view::tree::{BlockStart, Blocks, Content, FileState, Node};
use crate::{ExtractError, Kind};

const KINDS: [Kind; 4] = [Kind::File, Kind::Dir, Kind::Symlink, Kind::Other];
const IS_TEXT: u8 = 1;
const IS_UTF8: u8 = 2;
const IS_EXTRACTED: u8 = 4;
/// A document with no text. The place of its cause among [`CAUSES`] follows.
const HAS_CAUSE: u8 = 8;
static CAUSES: [ExtractError; 5] = [
    ExtractError::Encrypted,
    ExtractError::NoText,
    ExtractError::Archive,
    ExtractError::Damaged(String::new()),
    ExtractError::TooLarge,
];

/// Whether another process could trust what the index knows of a file, on seeing the same stamp.
pub(in crate::view::index) fn is_worth_saving(file: &FileState) -> bool {
    // A document may have been too slow only because the machine was busy.
    let was_too_slow = matches!(file.content, Content::NotExtracted(ExtractError::TooSlow));
    file.is_settled && file.stamp.has_fine_times() && file.was_checked() && !was_too_slow
}

/// Stands for all that decides which of a directory's files are documents, and what their text is.
fn reading_digest(path: &str, extractors: u64) -> [u8; DIGEST_BYTES] {
    stable_digest(extractors, path).to_le_bytes()
}

/// Both digests are as long as this.
const DIGEST_BYTES: usize = 8;

/// Stands for the rules that judged a directory's entries.
fn rules_digest(scope: &Scope) -> [u8; DIGEST_BYTES] {
    scope.rules_digest().unwrap_or(0).to_le_bytes()
}

/// Appends a directory's record, with its blocks numbered as `layout` has them.
pub(super) fn encode(node: &Node, layout: &Layout, extractors: u64, out: &mut Vec<u8>) {
    out.extend(reading_digest(node.scope().path(), extractors));
    out.extend(rules_digest(node.scope()));
    // A hidden name is not written down, so its directory is listed afresh by every reader.
    let is_saved = |entry: &DirEntry| !entry.is_hidden() && !entry.has_bad_name();
    let items = node.entries.items();
    let version = node.indexed().and_then(|indexed| indexed.version);
    let version = version.filter(|_| items.iter().all(|(entry, _)| is_saved(entry)));
    put_counted(out, |out| out.extend(version.iter().flat_map(|version| version.to_bytes())));
    for (entry, kept) in items.iter().filter(|(entry, _)| is_saved(entry)) {
        put_counted(out, |out| out.extend(entry.name().as_bytes()));
        out.push(KINDS.iter().position(|&kind| kind == entry.kind()).unwrap_or(KINDS.len() - 1) as u8);
        put_counted(out, |out| {
            kept.file()
                .filter(|file| entry.is_walked() && is_worth_saving(file))
                .inspect(|file| encode_file(file, layout, out));
        });
    }
}

fn encode_file(file: &FileState, layout: &Layout, out: &mut Vec<u8>) {
    if let Content::NotExtracted(cause) = &file.content {
        let Some(at) = CAUSES.iter().position(|known| known == cause) else { return };
        return out.extend(file.stamp.to_bytes().into_iter().chain([HAS_CAUSE, at as u8]));
    }
    let Content::Text(blocks) = &file.content else {
        return out.extend(file.stamp.to_bytes().into_iter().chain([0]));
    };
    let Some(range) = layout.moved(&blocks.range) else { return };
    out.extend(file.stamp.to_bytes());
    let flag_if = |condition, flag| if condition { flag } else { 0 };
    out.push(
        IS_TEXT | flag_if(blocks.is_utf8, IS_UTF8) | flag_if(blocks.extracted_bytes.is_some(), IS_EXTRACTED),
    );
    out.extend([range.start, range.end].map(u32::to_le_bytes).as_flattened());
    out.extend(blocks.extracted_bytes.into_iter().flat_map(u64::to_le_bytes));
    for start in &blocks.starts {
        out.extend([start.offset, start.line].map(u64::to_le_bytes).as_flattened());
    }
}

/// A directory's record, whose checksum held.
pub(in crate::view::index) struct Record {
    pub(super) bytes: Vec<u8>,
    /// How many blocks the saved index has.
    pub(super) blocks: u32,
    /// The digest of its reader's extractors.
    pub(super) extractors: u64,
}

/// One entry of a [`Record`].
pub(in crate::view::index) struct SavedEntry<'a> {
    pub(in crate::view::index) name: &'a [u8],
    kind: u8,
    /// Empty unless it is an indexed file.
    state: &'a [u8],
    blocks: u32,
}

impl Record {
    /// Whether it was saved under this path, and with its reader's extractors.
    pub(in crate::view::index) fn was_read_alike(&self, path: &str) -> bool {
        self.bytes.starts_with(&reading_digest(path, self.extractors))
    }

    /// Whether, besides that, the rules of `scope` judged it. Each file that it has was allowed and not ignored.
    pub(in crate::view::index) fn was_judged_alike(&self, scope: &Scope) -> bool {
        let saved = self.bytes.get(DIGEST_BYTES..2 * DIGEST_BYTES);
        scope.rules_digest().is_some()
            && saved == Some(&rules_digest(scope))
            && self.was_read_alike(scope.path())
    }

    /// From the version on.
    fn fields(&self) -> Fields<'_> {
        Fields(self.bytes.get(2 * DIGEST_BYTES..).unwrap_or_default())
    }

    /// The names, if the directory had this version when they were listed.
    pub(in crate::view::index) fn listing(&self, version: &Stamp) -> Option<Vec<DirEntry>> {
        self.fields().counted().filter(|saved| *saved == version.to_bytes())?;
        let mut listed = Vec::with_capacity(self.bytes.len() / 64);
        let mut last: &[u8] = &[];
        for SavedEntry { name, kind, .. } in self.entries() {
            // A name goes into system calls, so it must be one that a directory can hold.
            let is_plain = !matches!(name, b"." | b"..") && !name.iter().any(|byte| matches!(byte, b'/' | 0));
            if !is_plain || std::mem::replace(&mut last, name) >= name {
                return None;
            }
            listed.push(DirEntry::unjudged(name, *KINDS.get(usize::from(kind))?));
        }
        Some(listed)
    }

    /// In byte order.
    pub(in crate::view::index) fn entries(&self) -> impl Iterator<Item = SavedEntry<'_>> {
        let mut fields = self.fields();
        fields.counted();
        std::iter::from_fn(move || {
            let (name, kind, state) = (fields.counted()?, fields.u8()?, fields.counted()?);
            Some(SavedEntry { name, kind, state, blocks: self.blocks })
        })
    }
}

impl SavedEntry<'_> {
    /// None unless it is an indexed file.
    #[inline]
    pub(in crate::view::index) fn file(&self) -> Option<FileState> {
        self.decode(usize::MAX)
    }

    /// The same without the places of its blocks, which would take an allocation.
    #[inline]
    pub(in crate::view::index) fn uncut_file(&self) -> Option<FileState> {
        self.decode(0)
    }

    #[inline]
    fn decode(&self, most_starts: usize) -> Option<FileState> {
        let mut fields = Fields(self.state);
        let (stamp, flags) = (Stamp::of_saved_file(fields.array()?), fields.u8()?);
        let content = match flags & IS_TEXT {
            0 if flags & HAS_CAUSE != 0 => {
                Content::NotExtracted(CAUSES.get(usize::from(fields.u8()?))?.clone())
            }
            0 => Content::Binary,
            _ => {
                let range = fields.u32()?..fields.u32()?;
                let extracted_bytes = if flags & IS_EXTRACTED != 0 { Some(fields.u64()?) } else { None };
                let start = || Some(BlockStart { offset: fields.u64()?, line: fields.u64()? });
                let starts: Box<[_]> = std::iter::from_fn(start).take(most_starts).collect();
                (range.start <= range.end && range.end <= self.blocks).then_some(())?;
                can_be_starts(&starts, &range, stamp.size).then_some(())?;
                Content::Text(Blocks {
                    range,
                    starts,
                    is_utf8: flags & IS_UTF8 != 0,
                    extracted_bytes,
                    text: None,
                })
            }
        };
        Some(FileState { stamp, is_settled: true, may_be_open: false, content })
    }
}

/// Whether a search can cut a file of `size` bytes at these places.
fn can_be_starts(starts: &[BlockStart], blocks: &Range<u32>, size: u64) -> bool {
    let is_within = |start: &BlockStart| start.offset < size && (1..=start.offset + 1).contains(&start.line);
    starts.is_empty()
        || (starts.len() == blocks.len()
            && starts.iter().all(is_within)
            && starts.is_sorted_by(|a, b| a.offset < b.offset && a.line < b.line))
}
