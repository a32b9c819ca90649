//! A pack's index, searched where it lies, since that of a long history has hundreds of megabytes.
//!
//! Ids are spread evenly, so an id's value tells nearly where it stands, and one short read usually finds it.
//! Each further read halves what is left.

use std::ops::Range;
use std::os::fd::OwnedFd;

use gix_hash::{ObjectId, oid};

use crate::fault::Fault;
use crate::view::store::FileBytes;
use crate::view::store::git::{corrupt, unreadable};

/// That of version 2, which git has written since 2008.
const SIGNATURE: &[u8] = b"\xfftOc\0\0\0\x02";
/// Where the sorted ids start, after the signature and the 256 counts.
const IDS: usize = SIGNATURE.len() + 256 * 4;
/// The ids that one read takes.
const WINDOW: u32 = 64;
const LONGEST_ID: usize = gix_hash::Kind::longest().len_in_bytes();
/// Marks an offset that is really a place in the table of 64-bit offsets.
const LARGE: u32 = 1 << 31;

pub(super) struct PackIndex {
    file: OwnedFd,
    id_bytes: usize,
    /// For each byte, how many ids start with it or a lower one.
    fanout: [u32; 256],
}

impl PackIndex {
    pub(super) fn open(file: OwnedFd, hash: gix_hash::Kind) -> Result<Self, Fault> {
        let header: [u8; IDS] = read_array(&file, 0)?;
        let counts = header.strip_prefix(SIGNATURE);
        let counts = counts.ok_or_else(|| unreadable("a pack's index is not of version 2"))?.as_chunks().0;
        let fanout = std::array::from_fn(|byte| u32::from_be_bytes(counts[byte]));
        if !fanout.is_sorted() {
            return Err(corrupt("pack index"));
        }
        Ok(Self { file, id_bytes: hash.len_in_bytes(), fanout })
    }

    pub(super) fn count(&self) -> u32 {
        self.fanout[255]
    }

    /// Where the object lies in the pack.
    pub(super) fn offset_of(&self, id: &oid) -> Result<Option<u64>, Fault> {
        let Ok(place) = self.search(id)? else { return Ok(None) };
        // A table of checksums stands between the ids and the offsets.
        let offsets = IDS as u64 + u64::from(self.count()) * (self.id_bytes as u64 + 4);
        let offset = u32::from_be_bytes(read_array(&self.file, offsets + 4 * u64::from(place))?);
        if offset & LARGE == 0 {
            return Ok(Some(offset.into()));
        }
        let at = offsets + 4 * u64::from(self.count()) + 8 * u64::from(offset & !LARGE);
        Ok(Some(u64::from_be_bytes(read_array(&self.file, at)?)))
    }

    /// The first few ids that are not below `id`.
    pub(super) fn ids_from(&self, id: &oid) -> Result<Vec<ObjectId>, Fault> {
        let (Ok(place) | Err(place)) = self.search(id)?;
        let mut buffer = [0; WINDOW as usize * LONGEST_ID];
        let ids = self.read_ids(place..place.saturating_add(WINDOW).min(self.count()), &mut buffer)?;
        Ok(ids.chunks_exact(self.id_bytes).flat_map(ObjectId::try_from).collect())
    }

    /// The id's place among the ids, or else the place where it would stand.
    fn search(&self, id: &oid) -> Result<Result<u32, u32>, Fault> {
        let (id, first) = (id.as_bytes(), usize::from(id.first_byte()));
        let (mut low, mut high) =
            (first.checked_sub(1).map_or(0, |byte| self.fanout[byte]), self.fanout[first]);
        let fraction = u64::from(u16::from_be_bytes([id[1], id[2]]));
        let mut guess = low + ((u64::from(high - low) * fraction) >> 16) as u32;
        let mut buffer = [0; WINDOW as usize * LONGEST_ID];
        while low < high {
            let start = guess.saturating_sub(WINDOW / 2).max(low);
            let end = start.saturating_add(WINDOW).min(high);
            let mut ids = self.read_ids(start..end, &mut buffer)?.chunks_exact(self.id_bytes).zip(start..end);
            match ids.find(|(other, _)| *other >= id) {
                Some((other, place)) if other == id => return Ok(Ok(place)),
                Some((_, place)) if place > start => return Ok(Err(place)),
                Some(_) => high = start,
                None => low = end,
            }
            guess = low.midpoint(high);
        }
        Ok(Err(low))
    }

    fn read_ids<'a>(&self, places: Range<u32>, buffer: &'a mut [u8]) -> Result<&'a [u8], Fault> {
        let buffer = &mut buffer[..places.len() * self.id_bytes];
        read_exact(&self.file, buffer, IDS as u64 + u64::from(places.start) * self.id_bytes as u64)?;
        Ok(buffer)
    }
}

fn read_array<const N: usize>(file: &OwnedFd, offset: u64) -> Result<[u8; N], Fault> {
    let mut bytes = [0; N];
    read_exact(file, &mut bytes, offset).map(|()| bytes)
}

fn read_exact(file: &OwnedFd, buffer: &mut [u8], offset: u64) -> Result<(), Fault> {
    if file.read_at(buffer, offset)? == buffer.len() { Ok(()) } else { Err(corrupt("pack index")) }
}
