//! A repository's packs.
//!
//! Each is held open, so it stays readable when `git gc` deletes it. That also packs loose objects, so the
//! directory is listed again when an object is not found.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gix_hash::oid;
use gix_pack::data::entry::Header;
use parking_lot::Mutex;

use super::Type;
use super::inflate::{Stream, StreamId};
use super::pack_index::PackIndex;
use crate::fault::Fault;
use crate::view::store::git::dir::Dir;
use crate::view::store::git::{corrupt, unreadable};
use crate::view::store::{FileBytes, Stamp, found};

/// Each takes two descriptors. Git itself repacks at 50.
const MOST_PACKS: usize = 256;
/// Enough for a type, a size and the id of a base.
const ENTRY_HEADER_BYTES: usize = 48;

pub(super) struct Pack {
    name: String,
    /// No other pack in the process has it.
    serial: u64,
    file: Arc<OwnedFd>,
    hash: gix_hash::Kind,
    pub(super) index: PackIndex,
}

/// What an entry's stream holds.
pub(super) enum Form {
    Whole(Type),
    /// A delta against the entry at this offset of the same pack.
    Delta(u64),
}

impl Pack {
    fn open(dir: &Dir, name: String, hash: gix_hash::Kind) -> Result<Self, Fault> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let file = Arc::new(dir.file(&format!("{name}.pack"))?.0);
        let index = PackIndex::open(dir.file(&format!("{name}.idx"))?.0, hash)?;
        Ok(Self { name, serial: SERIALS.fetch_add(1, Ordering::Relaxed), file, hash, index })
    }

    pub(super) fn entry(&self, offset: u64) -> Result<(Form, Stream), Fault> {
        let mut header = [0; ENTRY_HEADER_BYTES];
        let count = if offset < i64::MAX as u64 { self.file.read_at(&mut header, offset)? } else { 0 };
        let entry = gix_pack::data::Entry::from_bytes(&header[..count], offset, self.hash);
        let entry = entry.map_err(|_| corrupt("pack"))?;
        let form = match entry.header {
            Header::OfsDelta { base_distance } => {
                entry.checked_base_pack_offset(base_distance).map(Form::Delta)
            }
            Header::RefDelta { base_id } => self.index.offset_of(&base_id)?.map(Form::Delta),
            whole => whole.as_kind().map(Form::Whole),
        };
        let id = StreamId::Packed { pack: self.serial, start: entry.data_offset };
        let stream = Stream { id, file: self.file.clone(), header: 0, size: entry.decompressed_size };
        Ok((form.ok_or_else(|| corrupt("pack, which lacks the base of a delta"))?, stream))
    }
}

/// The packs as they were last listed.
#[derive(Default)]
pub(super) struct PackList {
    /// With the largest first.
    pub(super) packs: Vec<Arc<Pack>>,
    /// Why some pack could not be opened. It matters only once an object is missed.
    pub(super) fault: Option<Fault>,
    /// The directory's stamp, if a new pack must change it.
    version: Option<Stamp>,
}

impl PackList {
    /// The pack that holds the object, and where. A broken pack does not hide a copy in another.
    pub(super) fn find(&self, id: &oid) -> Result<Option<(Arc<Pack>, u64)>, Fault> {
        let mut missed = Ok(None);
        for pack in &self.packs {
            match pack.index.offset_of(id) {
                Ok(Some(offset)) => return Ok(Some((pack.clone(), offset))),
                Ok(None) => {}
                Err(fault) => missed = Err(fault),
            }
        }
        missed
    }
}

#[derive(Default)]
pub(super) struct Packs(Mutex<Arc<PackList>>);

impl Packs {
    pub(super) fn last_listed(&self) -> Arc<PackList> {
        self.0.lock().clone()
    }

    /// The packs that `objects` now has, and as many as there is room for of those that it has lost.
    pub(super) fn list(&self, objects: &Dir, hash: gix_hash::Kind) -> Result<Arc<PackList>, Fault> {
        let mut last = self.0.lock();
        let Some(dir) = found(objects.dir("pack"))? else { return Ok(last.clone()) };
        let version = Some(dir.stamp()?).filter(Stamp::is_settled);
        if version.is_some() && version == last.version {
            return Ok(last.clone());
        }
        let (mut packs, mut fault, mut lost) = (Vec::new(), None, last.packs.clone());
        for name in pack_names(&dir)? {
            match lost.iter().position(|pack| pack.name == name) {
                Some(at) => packs.push(lost.remove(at)),
                None => match found(Pack::open(&dir, name, hash)) {
                    Ok(pack) => packs.extend(pack.map(Arc::new)),
                    Err(failure) => fault = Some(failure),
                },
            }
        }
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.index.count()));
        packs.extend(lost.into_iter().take(MOST_PACKS - packs.len()));
        *last = Arc::new(PackList { packs, version: version.filter(|_| fault.is_none()), fault });
        Ok(last.clone())
    }
}

fn pack_names(dir: &Dir) -> Result<Vec<String>, Fault> {
    let mut names = Vec::new();
    dir.for_each_name(|name| {
        names.extend(name.strip_suffix(".idx").map(String::from));
        match names.len() {
            ..=MOST_PACKS => Ok(()),
            _ => Err(unreadable(format!("the repository has over {MOST_PACKS} packs; run `git gc` in it"))),
        }
    })?;
    Ok(names)
}
