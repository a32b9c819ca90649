//! `wasi:filesystem/types` over a view. Link counts, directory sizes and times, inode numbers and
//! listing order all come from what is visible alone.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use transom_fs::{Error, Files, Kind, Metadata};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult, IoError};

use super::FileSystem;
use super::file_stream::{Failure, FileStream, READ_AHEAD, read_at};
use super::handles::{LastStat, Listing, Opened, error_code};
use crate::access::Effort;

type Handle = Resource<Descriptor>;

/// A listing that is read straight through is one answer, as a query's page is, and so are the two
/// halves of a `stat`. After a pause this long the policy may have changed, so it is asked again.
const PAUSE: Duration = Duration::from_micros(100);

/// The bindings name the stock types, and the table holds ours. It checks the type at each use.
fn retype<A: 'static, B: 'static>(handle: &Resource<A>) -> Resource<B> {
    Resource::new_own(handle.rep())
}

fn descriptor_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Dir => DescriptorType::Directory,
        Kind::Symlink => DescriptorType::SymbolicLink,
        Kind::Other => DescriptorType::Unknown,
    }
}

fn stat(metadata: Metadata) -> DescriptorStat {
    let since_1970 = metadata.modified.and_then(|nanos| u128::try_from(nanos).ok());
    let modified = since_1970.map(|nanos| Datetime {
        seconds: (nanos / 1_000_000_000) as u64,
        nanoseconds: (nanos % 1_000_000_000) as u32,
    });
    DescriptorStat {
        type_: descriptor_type(metadata.kind),
        link_count: 1,
        size: metadata.size,
        // The real ones move when a hidden hard link is read or made.
        data_access_timestamp: modified,
        data_modification_timestamp: modified,
        status_change_timestamp: modified,
    }
}

/// The inode number that a guest sees: a hash of the real path.
fn identity(path: &str) -> MetadataHashValue {
    let hash = blake3::hash(path.as_bytes());
    let words = hash.as_bytes().as_chunks().0;
    MetadataHashValue { lower: u64::from_le_bytes(words[0]), upper: u64::from_le_bytes(words[1]) }
}

impl FileSystem<'_> {
    fn opened(&self, handle: &Handle) -> FsResult<&Opened> {
        Ok(self.table.get(&retype(handle))?)
    }

    fn last_stat(&mut self, dir: &Handle) -> FsResult<&mut Option<LastStat>> {
        Ok(&mut self.table.get_mut::<Opened>(&retype(dir))?.last_stat)
    }

    /// The path from the root of `path` under a directory.
    fn under(&self, dir: &Handle, path: &str) -> FsResult<String> {
        match self.opened(dir)? {
            Opened { file: Some(_), .. } => Err(ErrorCode::NotDirectory.into()),
            _ if path.is_empty() => Err(ErrorCode::NoEntry.into()),
            _ if path.starts_with('/') => Err(ErrorCode::NotPermitted.into()),
            dir if &*dir.path == "." => Ok(path.into()),
            dir => Ok(format!("{}/{path}", dir.path)),
        }
    }

    async fn files<T: Send + 'static>(
        &mut self,
        effort: Effort,
        operate: impl FnOnce(&mut Files) -> Result<T, Error> + Send + 'static,
    ) -> FsResult<T> {
        Ok(self.access.ask(effort, |view| view.with_files(operate)).await.map_err(error_code)?)
    }

    async fn metadata(&mut self, path: String, flags: PathFlags) -> FsResult<Metadata> {
        self.files(effort(&path), move |files| {
            files.metadata(&path, flags.contains(PathFlags::SYMLINK_FOLLOW))
        })
        .await
    }

    async fn next_visible(&mut self, handle: &Resource<Listing>) -> FsResult<Option<(String, Kind)>> {
        loop {
            let (listing, now) = (self.table.get_mut(handle)?, Instant::now());
            listing.last_read = listing.last_read.filter(|&last| now - last < PAUSE).map(|_| now);
            let (name, _) = match listing.names.next() {
                Some(entry) if listing.last_read.is_none() => entry,
                current => return Ok(current),
            };
            let path = format!("{}/{name}", listing.dir);
            match self.metadata(path, PathFlags::empty()).await {
                Ok(metadata) => return Ok(Some((name, metadata.kind))),
                Err(error) if error.downcast_ref() == Some(&ErrorCode::NoEntry) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

/// A long path takes many steps, and a name that is not ASCII may take a listing.
fn effort(path: &str) -> Effort {
    if path.len() < 512 && path.is_ascii() { Effort::Slight } else { Effort::Unbounded }
}

impl preopens::Host for FileSystem<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        let root = self.table.push(Opened::new(".", None, None))?;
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
        let effort = effort(&path);
        let open = move |files: &mut Files| {
            files.open(&path, lookup.contains(PathFlags::SYMLINK_FOLLOW), how.contains(OpenFlags::DIRECTORY))
        };
        let (path, file) = self.files(effort, open).await?;
        let share = self.access.allowance.take(path.len())?;
        Ok(retype(&self.table.push(Opened::new(&path, file, Some(share)))?))
    }

    async fn read(&mut self, handle: Handle, most: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let Opened { path, file, .. } = self.opened(&handle)?;
        let read = read_at(
            path.clone(),
            file.ok_or(ErrorCode::IsDirectory)?,
            offset,
            most.try_into().unwrap_or(usize::MAX),
        );
        let bytes = self.access.ask(Effort::Slight, read).await.map_err(error_code)?;
        let is_at_end = bytes.is_empty() && most > 0;
        Ok((bytes, is_at_end))
    }

    fn read_via_stream(&mut self, handle: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let Opened { path, file, .. } = self.opened(&handle)?;
        let (path, file) = (path.clone(), file.ok_or(ErrorCode::IsDirectory)?);
        let _share = self.access.allowance.take(path.len() + READ_AHEAD)?;
        let stream: DynInputStream =
            Box::new(FileStream { access: self.access.clone(), path, file, offset, fetched: None, _share });
        Ok(self.table.push(stream)?)
    }

    async fn read_directory(&mut self, handle: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let (path, last_listed) = (self.under(&handle, ".")?, self.opened(&handle)?.last_listed.clone());
        let names = self.files(Effort::Unbounded, move |files| files.read_dir(&path)).await?;
        let dir = self.opened(&handle)?.path.clone();
        let bytes: usize = names.iter().map(|(name, _)| name.len() + 32).sum();
        let _share = self.access.allowance.take(dir.len() + bytes)?;
        Ok(retype(&self.table.push(Listing {
            dir,
            names: names.into_iter(),
            last_read: Some(Instant::now()),
            last_listed,
            _share,
        })?))
    }

    async fn readlink_at(&mut self, dir: Handle, path: String) -> FsResult<String> {
        let path = self.under(&dir, &path)?;
        Ok(self.files(effort(&path), move |files| files.read_link(&path)).await?.ok_or(ErrorCode::Invalid)?)
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        let path = self.opened(&handle)?.path.to_string();
        self.metadata(path, PathFlags::empty()).await.map(stat)
    }

    async fn stat_at(&mut self, dir: Handle, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        match self.last_stat(&dir)?.take() {
            Some(last) if last.at.elapsed() < PAUSE && last.path == blake3::hash(path.as_bytes()) => {
                Ok(last.stat)
            }
            _ => self.metadata(self.under(&dir, &path)?, flags).await.map(stat),
        }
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
        let whole = self.under(&dir, &path)?;
        // libc asks about each name as it lists it, and gives up the listing at one error.
        let was_just_listed =
            *self.opened(&dir)?.last_listed.lock().unwrap_or_else(PoisonError::into_inner) == path;
        if was_just_listed && !flags.contains(PathFlags::SYMLINK_FOLLOW) {
            return Ok(identity(&whole));
        }
        let metadata = self.metadata(whole, flags).await?;
        let inode = identity(&metadata.path);
        if !flags.contains(PathFlags::SYMLINK_FOLLOW) && metadata.kind != Kind::Symlink {
            let (path, at) = (blake3::hash(path.as_bytes()), Instant::now());
            *self.last_stat(&dir)? = Some(LastStat { path, stat: stat(metadata), at });
        }
        Ok(inode)
    }

    async fn is_same_object(&mut self, a: Handle, b: Handle) -> wasmtime::Result<bool> {
        Ok(self.table.get::<Opened>(&retype(&a))?.path == self.table.get::<Opened>(&retype(&b))?.path)
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Opened>(retype(&handle)).map(drop)?)
    }
}

impl types::HostDirectoryEntryStream for FileSystem<'_> {
    async fn read_directory_entry(
        &mut self,
        handle: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let entry = self.next_visible(&retype(&handle)).await?;
        let entry = entry.map(|(name, kind)| DirectoryEntry { type_: descriptor_type(kind), name });
        let listing = self.table.get::<Listing>(&retype(&handle))?;
        let mut last_listed = listing.last_listed.lock().unwrap_or_else(PoisonError::into_inner);
        last_listed.clear();
        last_listed.extend(entry.as_ref().map(|entry| &*entry.name));
        Ok(entry)
    }

    fn drop(&mut self, handle: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Listing>(retype(&handle)).map(drop)?)
    }
}
