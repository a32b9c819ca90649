//! `wasi:filesystem/types` over a view.
//!
//! Each call that reads anything of the tree resolves its path through the view, from the root. Link
//! counts, directory sizes and times, inode numbers and listing order all come from what is visible
//! alone, so none of them moves with a hidden entry.

use std::ops::Deref;
use std::sync::Arc;

use transom_fs::{Error, Files, Kind, Metadata, Opening, ReadAhead};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntryStream,
    ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult, IoError};

use super::FileSystem;
use super::file_stream::{Failure, FileStream, READ_AHEAD, read_at};
use super::freshness::{RecentDir, RecentFile, RecentStat, Stamp};
use super::handles::{Opened, error_code, with_files};
use super::listing::Names;
use crate::access::Effort;

/// A file of up to this size is read as it is opened.
const SMALL_FILE_BYTES: u64 = 128 << 10;

type Handle = Resource<Descriptor>;

/// The bindings name the stock types, and the table holds ours. It checks the type at each use.
pub(super) fn retype<A: 'static, B: 'static>(handle: &Resource<A>) -> Resource<B> {
    Resource::new_own(handle.rep())
}

pub(super) fn descriptor_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Dir => DescriptorType::Directory,
        Kind::Symlink => DescriptorType::SymbolicLink,
        Kind::Other => DescriptorType::Unknown,
    }
}

fn stat_of(metadata: &Metadata) -> DescriptorStat {
    stat(metadata.kind, metadata.size, metadata.modified)
}

fn stat(kind: Kind, size: u64, modified: Option<i128>) -> DescriptorStat {
    let since_1970 = modified.and_then(|nanos| u128::try_from(nanos).ok());
    let modified = since_1970.map(|nanos| Datetime {
        seconds: (nanos / 1_000_000_000) as u64,
        nanoseconds: (nanos % 1_000_000_000) as u32,
    });
    DescriptorStat {
        type_: descriptor_type(kind),
        link_count: 1,
        size,
        // The real ones move when a hidden hard link is read or made.
        data_access_timestamp: modified,
        data_modification_timestamp: modified,
        status_change_timestamp: modified,
    }
}

/// The inode number that a guest sees: a hash of the real path.
pub(super) fn identity(path: &str) -> MetadataHashValue {
    let hash = blake3::hash(path.as_bytes());
    let words = hash.as_bytes().as_chunks().0;
    MetadataHashValue { lower: u64::from_le_bytes(words[0]), upper: u64::from_le_bytes(words[1]) }
}

/// The path of `name` in `dir`, where the root is `.`.
pub(super) fn join(dir: &str, name: &str) -> String {
    if dir == "." { name.into() } else { [dir, "/", name].concat() }
}

/// The root is its own parent.
pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(parent, _)| parent)
}

impl FileSystem<'_> {
    pub(super) fn opened(&self, handle: &Handle) -> FsResult<&Opened> {
        Ok(self.table.get(&retype(handle))?)
    }

    /// The path from the root of `path` under a directory.
    ///
    /// A C library turns an absolute path into one under the root that it was given, so such a path is made
    /// absolute again: a script may mean it as the host's. An interpreter starts a relative one with `./`.
    fn under(&self, dir: &Handle, path: &str) -> FsResult<String> {
        match self.opened(dir)? {
            Opened { file: Some(_), .. } => Err(ErrorCode::NotDirectory.into()),
            _ if path.is_empty() => Err(ErrorCode::NoEntry.into()),
            _ if path.starts_with('/') => Err(ErrorCode::NotPermitted.into()),
            Opened { share: None, .. } if !path.starts_with("./") => Ok(format!("/{path}")),
            dir => Ok(join(&dir.path, path)),
        }
    }

    async fn files<T: Send + 'static>(
        &mut self,
        effort: Effort,
        path: impl Deref<Target = str> + Send + 'static,
        operate: impl FnOnce(&mut Files, &str) -> Result<T, Error> + Send + 'static,
    ) -> FsResult<T> {
        let freshness = self.access.freshness.clone();
        Ok(self
            .access
            .ask(effort, move |view| with_files(view, &freshness, &path, operate))
            .await
            .map_err(error_code)?)
    }

    pub(super) fn stamp(&self) -> Stamp {
        Stamp { events: self.access.freshness.events(), refreshes: self.access.refreshes() }
    }

    /// As [`Self::files`], with the stamp under which the answer holds.
    pub(super) async fn ask_stamped<T: Send + 'static>(
        &mut self,
        effort: Effort,
        path: impl Deref<Target = str> + Send + 'static,
        operate: impl FnOnce(&mut Files, &str) -> Result<T, Error> + Send + 'static,
    ) -> FsResult<(T, Stamp)> {
        // A refresh during the asking may have come too late for it. The asking is itself an event.
        let refreshes = self.access.refreshes();
        let answer = self.files(effort, path, operate).await?;
        Ok((answer, Stamp { events: self.access.freshness.events(), refreshes }))
    }

    /// An entry's inode number and the rest of its `stat`, which is kept as the most recent.
    async fn metadata(
        &mut self,
        path: String,
        flags: PathFlags,
    ) -> FsResult<(MetadataHashValue, DescriptorStat)> {
        // A spare interpreter has no view yet, and sets its working directory to the root.
        if path.split('/').all(|name| name == ".") && !self.access.has_view() {
            return Ok((identity("."), stat(Kind::Dir, 0, None)));
        }
        let effort = effort(&path);
        // All that is told of a directory follows from its real location.
        let (plain, now) = (path.trim_start_matches("./"), self.stamp());
        if effort == Effort::Slight && self.access.freshness.recent().has_subdir(plain, now) {
            return Ok((identity(plain), stat(Kind::Dir, 0, None)));
        }
        let follow = flags.contains(PathFlags::SYMLINK_FOLLOW);
        let ask = move |files: &mut Files, path: &str| {
            Ok((files.metadata(path, follow)?, files.last_policy_digest()))
        };
        let ((metadata, parent_policy), stamp) = self.ask_stamped(effort, path.clone(), ask).await?;
        let answer = (identity(&metadata.path), stat_of(&metadata));
        self.access.freshness.recent().stat =
            Some(RecentStat { stamp, asked: Some(path), followed_links: follow, metadata, parent_policy });
        Ok(answer)
    }

    pub(super) async fn describe(
        &mut self,
        dir: &Handle,
        path: &str,
        flags: PathFlags,
    ) -> FsResult<(MetadataHashValue, DescriptorStat)> {
        self.metadata(self.under(dir, path)?, flags).await
    }

    /// libc's `stat` is two calls: for the inode number, with no link followed, and then for the rest.
    /// Unless the entry is a link, the first has found all that the second needs.
    fn second_half_of_stat(&self, path: &str, flags: PathFlags) -> Option<DescriptorStat> {
        let (now, mut recent) = (self.stamp(), self.access.freshness.recent());
        let first = recent.stat.as_mut().filter(|first| first.stamp == now)?;
        let is_same_entry = first.followed_links == flags.contains(PathFlags::SYMLINK_FOLLOW)
            || (!first.followed_links && first.metadata.kind != Kind::Symlink);
        (first.asked.take()? == path && is_same_entry).then(|| stat_of(&first.metadata))
    }
}

/// A long path takes many steps, and a name that is not ASCII may take a listing.
pub(super) fn effort(path: &str) -> Effort {
    if path.len() < 512 && path.is_ascii() { Effort::Slight } else { Effort::Unbounded }
}

impl preopens::Host for FileSystem<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        let root = self.table.push(Opened { path: ".".into(), file: None, share: None })?;
        Ok(vec![(retype(&root), "/".into())])
    }
}

impl types::Host for FileSystem<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<IoError>) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().map(|Failure(code)| *code))
    }
}

/// Functions that only refuse. None looks at its target, so each fails alike whatever is there.
macro_rules! read_only {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        $(async fn $name(&mut self, _: Handle, $(_: $argument),*) -> FsResult<$result> {
            Err(ErrorCode::ReadOnly.into())
        })*
    };
}

impl types::HostDescriptor for FileSystem<'_> {
    read_only! {
        create_directory_at(String) -> ();
        link_at(PathFlags, String, Handle, String) -> ();
        remove_directory_at(String) -> ();
        rename_at(String, Handle, String) -> ();
        set_size(u64) -> ();
        set_times(NewTimestamp, NewTimestamp) -> ();
        set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        symlink_at(String, String) -> ();
        unlink_file_at(String) -> ();
        write(Vec<u8>, u64) -> u64;
    }

    fn write_via_stream(&mut self, _: Handle, _: u64) -> FsResult<Resource<DynOutputStream>> {
        Err(ErrorCode::ReadOnly.into())
    }

    fn append_via_stream(&mut self, handle: Handle) -> FsResult<Resource<DynOutputStream>> {
        self.write_via_stream(handle, 0)
    }

    async fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    async fn sync(&mut self, _: Handle) -> FsResult<()> {
        Ok(())
    }

    async fn sync_data(&mut self, _: Handle) -> FsResult<()> {
        Ok(())
    }

    async fn get_flags(&mut self, _: Handle) -> FsResult<DescriptorFlags> {
        Ok(DescriptorFlags::READ)
    }

    async fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        Ok(descriptor_type(if self.opened(&handle)?.file.is_some() { Kind::File } else { Kind::Dir }))
    }

    async fn open_at(
        &mut self,
        dir: Handle,
        lookup: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        if how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE | OpenFlags::EXCLUSIVE)
            || flags.contains(DescriptorFlags::WRITE)
        {
            return Err(ErrorCode::ReadOnly.into());
        }
        let path = self.under(&dir, &path)?;
        let (follow, only_dir) =
            (lookup.contains(PathFlags::SYMLINK_FOLLOW), how.contains(OpenFlags::DIRECTORY));
        let names = {
            let mut recent = self.access.freshness.recent();
            // An unused listing gives its share back.
            recent.dir = None;
            // With `..`, a path can start in one view and name a directory of another.
            only_dir && std::mem::take(&mut recent.lists_what_it_opens) && !path.contains("..")
        };
        let effort = if names { Effort::Unbounded } else { effort(&path) };
        let file_bytes = if self.access.sees_every_event() { SMALL_FILE_BYTES } else { 0 };
        let open = move |files: &mut Files, path: &str| {
            let ahead = ReadAhead { file_bytes, names };
            let mut opening = files.open_and_read(path, follow, only_dir, ahead)?;
            let names = opening.names.take().map(|entries| Names::new(entries, files));
            Ok((opening, names))
        };
        let ((Opening { metadata, file, bytes, .. }, names), stamp) =
            self.ask_stamped(effort, path, open).await?;
        let path: Arc<str> = metadata.path.as_str().into();
        self.access.freshness.recent().file = Some(RecentFile { stamp, path: path.clone(), metadata, bytes });
        let share = self.access.allowance.take(path.len(), || self.access.memory_budget())?;
        if file.is_none() {
            let listing = names.and_then(|names| self.new_listing(path.clone(), names, stamp).ok());
            self.access.freshness.recent().dir = Some(RecentDir { stamp, path: path.clone(), listing });
        }
        Ok(retype(&self.table.push(Opened { path, file, share: Some(share) })?))
    }

    async fn read(&mut self, handle: Handle, most: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let Opened { path, file, .. } = self.opened(&handle)?;
        let (file, most) = (file.ok_or(ErrorCode::IsDirectory)?, most.try_into().unwrap_or(usize::MAX));
        let (now, read) = (self.stamp(), read_at(self.access, path.clone(), file, offset, most));
        let recent =
            self.access.freshness.recent().file_at(path, now).and_then(|file| file.read(offset, most));
        let bytes = match recent {
            Some(bytes) => bytes,
            None => self.access.ask(Effort::Slight, read).await.map_err(error_code)?,
        };
        let is_at_end = bytes.is_empty() && most > 0;
        Ok((bytes, is_at_end))
    }

    fn read_via_stream(&mut self, handle: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let Opened { path, file, .. } = self.opened(&handle)?;
        let (path, file) = (path.clone(), file.ok_or(ErrorCode::IsDirectory)?);
        let _share = self.access.allowance.take(path.len() + READ_AHEAD, || self.access.memory_budget())?;
        let stream: DynInputStream =
            Box::new(FileStream { access: self.access.clone(), path, file, offset, fetched: None, _share });
        Ok(self.table.push(stream)?)
    }

    async fn read_directory(&mut self, handle: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let Opened { path, file: None, .. } = self.opened(&handle)? else {
            return Err(ErrorCode::NotDirectory.into());
        };
        let listing = self.open_listing(path.clone()).await?;
        Ok(retype(&self.table.push(listing)?))
    }

    async fn readlink_at(&mut self, dir: Handle, path: String) -> FsResult<String> {
        let path = self.under(&dir, &path)?;
        Ok(self.files(effort(&path), path, Files::read_link).await?.ok_or(ErrorCode::Invalid)?)
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        let (path, now) = (&self.opened(&handle)?.path, self.stamp());
        if let Some(file) = self.access.freshness.recent().file_at(path, now) {
            return Ok(stat_of(&file.metadata));
        }
        Ok(self.metadata(path.to_string(), PathFlags::empty()).await?.1)
    }

    async fn stat_at(&mut self, dir: Handle, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let path = self.under(&dir, &path)?;
        if let Some(stat) = self.second_half_of_stat(&path, flags) {
            return Ok(stat);
        }
        let (_, stat) = self.metadata(path, flags).await?;
        // This was no first half, so the next `stat` must ask again.
        self.access.freshness.recent().stat.iter_mut().for_each(|recent| recent.asked = None);
        Ok(stat)
    }

    async fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        Ok(identity(&self.opened(&handle)?.path))
    }

    async fn metadata_hash_at(
        &mut self,
        dir: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        let path = self.under(&dir, &path)?;
        // libc asks about each name as it lists it, and gives up the listing at one error. The answer
        // is a hash of the name that it was just given, so it tells nothing more of the tree.
        let was_just_listed =
            self.access.freshness.recent().listed.take().is_some_and(|listed| listed == path);
        if was_just_listed && !flags.contains(PathFlags::SYMLINK_FOLLOW) {
            return Ok(identity(&path));
        }
        Ok(self.metadata(path, flags).await?.0)
    }

    async fn is_same_object(&mut self, a: Handle, b: Handle) -> wasmtime::Result<bool> {
        Ok(self.table.get::<Opened>(&retype(&a))?.path == self.table.get::<Opened>(&retype(&b))?.path)
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        let Opened { path, .. } = self.table.delete(retype(&handle))?;
        self.access.freshness.recent().dir.take_if(|dir| Arc::ptr_eq(&dir.path, &path));
        Ok(())
    }
}
