//! A repository's objects, loose and packed.
//!
//! [`Objects::find`] reads only headers, and gives an object's type and size. A blob that is stored whole is
//! then inflated straight into its reader's buffer, so it may have any size. Anything else is built in
//! memory, once its stated size has been checked and charged. A delta takes at most its base, its
//! instructions and its result at one time.

mod delta;
mod inflate;
mod pack;
mod pack_index;

use std::collections::BTreeSet;
use std::sync::Arc;

use delta::Delta;
use gix_hash::{ObjectId, Prefix};
pub(super) use gix_object::Kind as Type;
use inflate::{Inflaters, Stream, StreamId};
use pack::{Form, Pack, Packs};
use parking_lot::RwLock;

use super::dir::Dir;
use super::{corrupt, unreadable};
use crate::budget::cache::{Cache, charge};
use crate::fault::Fault;
use crate::limits::Limit;
use crate::view::store::found;
use crate::{Cancel, Charge, MemoryBudget};

const BLOB_BYTES: Limit = Limit::new("bytes in a file that git stores as a delta", 100 << 20);
const OTHER_BYTES: Limit = Limit::new("bytes in a git tree, commit or tag", 16 << 20);
/// The longest that git will write.
const DELTA_CHAIN: Limit = Limit::new("deltas in a chain of git objects", 4095);
/// The largest result must fit, or each read of a part of it would build it again.
const CACHED_BYTES: usize = BLOB_BYTES.value + (1 << 20);
/// Enough for a type and a size.
const LOOSE_HEADER_BYTES: usize = 32;
/// A short id that so many objects share is ambiguous, whatever they are.
const MOST_CANDIDATES: usize = 64;

pub(super) struct Objects {
    dir: Dir,
    hash: gix_hash::Kind,
    packs: Packs,
    inflaters: Inflaters,
    /// The bases and results of deltas.
    cache: Arc<Cache<StreamId, Content>>,
    /// The process's own, until the store is mounted.
    budget: RwLock<MemoryBudget>,
}

/// An object that has been found, and not yet read.
pub(super) struct Object {
    pub(super) kind: Type,
    pub(super) size: u64,
    /// The stream that holds the object, or else the base of its deltas.
    base: Stream,
    /// From the object's own to the one that applies to the base.
    deltas: Vec<Stream>,
}

impl Object {
    pub(super) fn of_type(self, wanted: Type) -> Result<Self, Fault> {
        match self.kind {
            kind if kind == wanted => Ok(self),
            kind => Err(corrupt(&format!("object, which is a {kind} in place of a {wanted}"))),
        }
    }
}

/// All the bytes of an object.
pub(super) struct Content {
    pub(super) bytes: Vec<u8>,
    charge: Charge,
}

impl AsRef<Charge> for Content {
    fn as_ref(&self) -> &Charge {
        &self.charge
    }
}

impl Objects {
    pub(super) fn open(git_dir: &Dir, hash: gix_hash::Kind) -> Result<Self, Fault> {
        let (dir, packs) = (git_dir.dir("objects")?, Packs::default());
        packs.list(&dir, hash)?;
        let (cache, budget) = (Cache::new(CACHED_BYTES), RwLock::new(MemoryBudget::for_process()));
        Ok(Self { dir, hash, packs, inflaters: Inflaters::default(), cache, budget })
    }

    pub(super) fn use_budget(&self, budget: &MemoryBudget) {
        self.cache.give_way_in(budget);
        *self.budget.write() = budget.clone();
    }

    pub(super) fn charge(&self, bytes: usize) -> Result<Charge, Fault> {
        charge(&self.budget.read(), bytes)
    }

    /// Checks and charges the size of something that goes into building `object`.
    fn make_room(&self, object: &Object, size: u64) -> Result<Charge, Fault> {
        let limit = if object.kind == Type::Blob { BLOB_BYTES } else { OTHER_BYTES };
        if size > limit.value as u64 { Err(Fault::TooLarge(limit)) } else { self.charge(size as usize) }
    }

    pub(super) fn find(&self, id: ObjectId, cancel: &Cancel) -> Result<Object, Fault> {
        if let Ok(Some((pack, offset))) = self.packs.last_listed().find(&id) {
            return self.packed(&pack, offset, cancel);
        }
        if let Some(object) = found(self.loose(id, cancel))? {
            return Ok(object);
        }
        let listed = self.packs.list(&self.dir, self.hash)?;
        match listed.find(&id)? {
            Some((pack, offset)) => self.packed(&pack, offset, cancel),
            None => Err(listed.fault.clone().unwrap_or_else(|| self.missing())),
        }
    }

    /// The ids that start with `prefix`.
    pub(super) fn with_prefix(&self, prefix: Prefix) -> Result<BTreeSet<ObjectId>, Fault> {
        let mut ids = BTreeSet::new();
        let mut consider = |id: ObjectId| {
            ids.extend(prefix.cmp_oid(&id).is_eq().then_some(id));
            if ids.len() < MOST_CANDIDATES { Ok(()) } else { Err(unreadable("the short hash is ambiguous")) }
        };
        for pack in &self.packs.last_listed().packs {
            pack.index.ids_from(prefix.as_oid())?.into_iter().try_for_each(&mut consider)?;
        }
        let first = format!("{:02x}", prefix.as_oid().first_byte());
        if let Some(dir) = found(self.dir.dir(&first))? {
            dir.for_each_name(|rest| {
                let id = ObjectId::from_hex(format!("{first}{rest}").as_bytes()).ok();
                id.filter(|id| id.kind() == self.hash).map_or(Ok(()), &mut consider)
            })?;
        }
        Ok(ids)
    }

    /// Fills `buffer` from `offset`. False if the object is a delta, which must be [read](Self::read) whole.
    pub(super) fn read_part(
        &self,
        object: &Object,
        buffer: &mut [u8],
        offset: u64,
        cancel: &Cancel,
    ) -> Result<bool, Fault> {
        if !object.deltas.is_empty() {
            return Ok(false);
        }
        let cached = self.cache.get(&object.base.id);
        match cached.as_ref().and_then(|cached| cached.bytes.get(offset as usize..)?.get(..buffer.len())) {
            Some(part) => buffer.copy_from_slice(part),
            None => self.inflaters.read_exact(&object.base, buffer, offset, cancel)?,
        }
        Ok(true)
    }

    /// Builds the object from the nearest step of its chain that is cached.
    pub(super) fn read(&self, object: &Object, cancel: &Cancel) -> Result<Arc<Content>, Fault> {
        let mut chain = object.deltas.iter().chain([&object.base]).enumerate();
        let (steps, mut content) = match chain.find_map(|(at, step)| Some((at, self.cache.get(&step.id)?))) {
            Some(cached) => cached,
            None => (object.deltas.len(), Arc::new(self.inflate(object, &object.base, cancel)?)),
        };
        if steps > 0 && steps == object.deltas.len() {
            self.cache.insert(object.base.id, &content);
        }
        for step in object.deltas[..steps].iter().rev() {
            let instructions = self.inflate(object, step, cancel)?;
            let delta = Delta::parse(&instructions.bytes).ok_or_else(|| corrupt("delta"))?;
            let charge = self.make_room(object, delta.result_size)?;
            let bytes = delta.apply(&content.bytes).ok_or_else(|| corrupt("delta"))?;
            content = Arc::new(Content { bytes, charge });
            self.cache.insert(step.id, &content);
        }
        // The pack may have been written over since the object was found.
        if content.bytes.len() as u64 == object.size { Ok(content) } else { Err(corrupt("pack")) }
    }

    fn inflate(&self, object: &Object, stream: &Stream, cancel: &Cancel) -> Result<Content, Fault> {
        let charge = self.make_room(object, stream.size)?;
        let mut bytes = vec![0; stream.size as usize];
        self.inflaters.read_exact(stream, &mut bytes, 0, cancel)?;
        Ok(Content { bytes, charge })
    }

    fn packed(&self, pack: &Pack, mut offset: u64, cancel: &Cancel) -> Result<Object, Fault> {
        let mut deltas = Vec::new();
        let (kind, base) = loop {
            match pack.entry(offset)? {
                (Form::Whole(kind), base) => break (kind, base),
                _ if deltas.len() == DELTA_CHAIN.value => return Err(Fault::TooLarge(DELTA_CHAIN)),
                (Form::Delta(base_offset), delta) => {
                    deltas.push(delta);
                    offset = base_offset;
                }
            }
        };
        let size = match deltas.first() {
            None => base.size,
            Some(own) => {
                let header = &mut [0; delta::HEADER_BYTES];
                let delta = Delta::parse(self.inflaters.read_start(own, header, cancel)?);
                delta.ok_or_else(|| corrupt("delta"))?.result_size
            }
        };
        Ok(Object { kind, size, base, deltas })
    }

    fn loose(&self, id: ObjectId, cancel: &Cancel) -> Result<Object, Fault> {
        let hex = id.to_string();
        let (file, stamp) = self.dir.file(&format!("{}/{}", &hex[..2], &hex[2..]))?;
        let stream =
            Stream { id: StreamId::Loose(id, stamp.identity), file: file.into(), header: 0, size: 0 };
        let start = &mut [0; LOOSE_HEADER_BYTES];
        let start = self.inflaters.read_start(&stream, start, cancel)?;
        // gix takes the first space to come before the first NUL.
        let header = start.split_inclusive(|&byte| byte == 0).next().unwrap_or_default();
        let (kind, size, header) = gix_object::decode::loose_header(header).map_err(|_| corrupt("object"))?;
        Ok(Object { kind, size, base: Stream { header: header as u64, size, ..stream }, deltas: Vec::new() })
    }

    fn missing(&self) -> Fault {
        unreadable(match self.dir.file("info/alternates") {
            Ok(_) => "its git object is missing, and the alternates that may hold it are never read",
            Err(_) => "its git object is missing, as in a partial or shallow clone",
        })
    }
}
