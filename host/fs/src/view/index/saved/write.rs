//! Writes a tree's directories on disk, and their signatures, as a saved index.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;

use super::pieces::{CHECKSUM_BYTES, PieceWriter};
use super::{Header, Location, SavedIndex, record};
use crate::Cancel;
use crate::view::index::Snapshot;
use crate::view::index::layout::Layout;
use crate::view::index::signature::BITS;

/// Replaces the index at `location`, and opens the new one. `layout` has the blocks of the files on disk.
///
/// Nothing waits for the disk, since a piece that a crash loses only fails its check.
pub(in crate::view::index) fn save(
    tree: &Snapshot,
    layout: &Layout,
    location: &Location,
    stop: &Cancel,
) -> io::Result<Arc<SavedIndex>> {
    let mut dirs = Vec::new();
    tree.root.for_each_dir(&mut |dir| dirs.extend(tree.is_on_disk(dir).then_some(dir)));
    // A record is encoded once for its length and once to be written, so that only one is ever held.
    let (mut table, mut record_bytes, mut bytes) = (Vec::new(), 0, Vec::new());
    for dir in &dirs {
        bytes.clear();
        record::encode(dir, layout, location.extractors, &mut bytes);
        let length = u32::try_from(bytes.len()).map_err(|_| io::Error::other("a directory is too large"))?;
        table.push((dir.scope().id().identity, record_bytes, length));
        record_bytes += (bytes.len() + CHECKSUM_BYTES) as u64;
    }
    table.sort_unstable();
    let (salt, width) = (RandomState::new().hash_one(0) as u32, layout.width() as u32);
    let header = Header { key: location.key, salt, width, dirs: table.len() as u32, record_bytes };

    location.cache.prepare(&location.name, header.file_bytes())?;
    let file = location.cache.replace(&location.name, |file| {
        let mut out = PieceWriter::new(file);
        out.push(0, &header.encode())?;
        bytes.clear();
        for &((device, inode), start, length) in &table {
            bytes.extend([device, inode, start].map(u64::to_le_bytes).as_flattened());
            bytes.extend(length.to_le_bytes());
        }
        out.push(salt, &bytes)?;
        for dir in &dirs {
            bytes.clear();
            record::encode(dir, layout, location.extractors, &mut bytes);
            out.push(salt, &bytes)?;
        }
        let mut rows = layout.rows(&tree.segments);
        for first in (0..BITS).step_by(header.rows_per_piece()) {
            stop.check().map_err(io::Error::other)?;
            bytes.clear();
            for bit in first..first + header.rows_per_piece() {
                let row = rows.row(bit as u16).ok_or_else(|| io::Error::other("the last one is damaged"))?;
                bytes.extend(row.iter().flat_map(|word| word.to_le_bytes()));
            }
            out.push(salt, &bytes)?;
        }
        out.finish()
    })?;
    Ok(SavedIndex::new(file, header, table.into(), location))
}
