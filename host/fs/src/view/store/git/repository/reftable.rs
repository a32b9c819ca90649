//! Finds a reference in a stack of reftables, which gix does not read.
//!
//! A table starts with blocks of records, each of which shares the start of its name with the one before.
//! Only a few references are ever looked up, so the blocks are scanned and the table's indexes go unused.

use gix_hash::ObjectId;

use super::refs::{FILE_BYTES, Target};
use crate::fault::Fault;
use crate::view::store::git::dir::Dir;
use crate::view::store::git::{corrupt, unreadable};

/// Room for a thousand tables. Git merges them so that there are rarely more than a dozen.
const LIST_BYTES: usize = 64 << 10;
const REF_BLOCK: u8 = b'r';

/// What one table says of a name.
enum Record {
    Absent,
    Deleted,
    Holds(Target),
}

/// The newest table that has the name decides.
pub(super) fn find(git_dir: &Dir, name: &str, hash: gix_hash::Kind) -> Result<Option<Target>, Fault> {
    let tables = git_dir.read_text("reftable/tables.list", LIST_BYTES)?.unwrap_or_default();
    for table in tables.lines().rev() {
        let table = git_dir.read(&format!("reftable/{table}"), FILE_BYTES)?;
        let table = table.ok_or_else(|| unreadable("a reftable is missing, as while git merges them"))?;
        match find_in_table(&table, name.as_bytes(), hash).ok_or_else(|| corrupt("reftable"))? {
            Record::Absent => {}
            Record::Deleted => return Ok(None),
            Record::Holds(target) => return Ok(Some(target)),
        }
    }
    Ok(None)
}

/// None if the table is corrupt.
fn find_in_table(table: &[u8], wanted: &[u8], hash: gix_hash::Kind) -> Option<Record> {
    let mut at = match table.strip_prefix(b"REFT")?.first()? {
        1 => 24,
        2 => 28,
        _ => return None,
    };
    // The length of the first block counts the table's header too.
    let mut start = 0;
    while let [REF_BLOCK, a, b, c] = *table.get(at..at + 4)? {
        let end = start + u32::from_be_bytes([0, a, b, c]) as usize;
        // A block ends with offsets of three bytes each, and their number.
        let (body, restarts) = table.get(at + 4..end)?.split_last_chunk()?;
        let mut records =
            body.get(..body.len().checked_sub(3 * usize::from(u16::from_be_bytes(*restarts)))?)?;
        let mut name = Vec::new();
        while !records.is_empty() {
            let record = take_record(&mut records, &mut name, hash)?;
            if name == wanted {
                return Some(record);
            }
        }
        start = end + table[end..].iter().position(|&padding| padding != 0)?;
        at = start;
    }
    Some(Record::Absent)
}

/// `name` comes as that of the record before, and leaves as this one's.
fn take_record(bytes: &mut &[u8], name: &mut Vec<u8>, hash: gix_hash::Kind) -> Option<Record> {
    name.truncate(take_number(bytes)?);
    let length_and_type = take_number(bytes)?;
    name.extend_from_slice(bytes.split_off(..length_and_type >> 3)?);
    let _update_index = take_number(bytes)?;
    Some(match length_and_type & 7 {
        0 => Record::Deleted,
        // The second id is what a tag leads to.
        ids @ (1 | 2) => {
            let id = &bytes.split_off(..ids * hash.len_in_bytes())?[..hash.len_in_bytes()];
            Record::Holds(Target::Object(ObjectId::try_from(id).ok()?))
        }
        3 => {
            let length = take_number(bytes)?;
            Record::Holds(Target::Symbolic(String::from_utf8_lossy(bytes.split_off(..length)?).into()))
        }
        _ => return None,
    })
}

/// Seven bits a byte, from the highest. Each byte that has a next also adds one.
fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0usize;
    loop {
        let byte = *bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
