//! Opening, describing and listing entries. Every answer comes from the WASI 0.2 file system, and
//! is only laid out here as preview 1 has it.

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, DescriptorFlags, DescriptorStat, DescriptorType, HostDescriptor, HostDirectoryEntryStream,
    MetadataHashValue, OpenFlags, PathFlags,
};

use super::descriptors::{Descriptor, FileType, RIGHT_TO_WRITE, Target};
use super::memory::record;
use super::process::nanoseconds;
use super::{Call, Errno, Result};
use crate::wasi::descriptor::{descriptor_type, identity, join, parent};

/// The open flags, from preview 1's lowest bit up.
const OPEN_FLAGS: [OpenFlags; 4] =
    [OpenFlags::CREATE, OpenFlags::DIRECTORY, OpenFlags::EXCLUSIVE, OpenFlags::TRUNCATE];
/// A listing starts with `.` and `..`, which WASI 0.2 leaves out.
const DOTS: [&str; 2] = [".", ".."];
/// Every entry is on this one device.
const DEVICE: u64 = 1;

fn path_flags(lookup: u32) -> PathFlags {
    if lookup & 1 != 0 { PathFlags::SYMLINK_FOLLOW } else { PathFlags::empty() }
}

fn file_type(type_: DescriptorType) -> u64 {
    (match type_ {
        DescriptorType::Directory => FileType::Directory,
        DescriptorType::RegularFile => FileType::RegularFile,
        DescriptorType::SymbolicLink => FileType::Symlink,
        _ => FileType::Unknown,
    }) as u64
}

fn filestat(inode: MetadataHashValue, stat: DescriptorStat) -> Vec<u8> {
    let time = |time: Option<Datetime>| time.map_or(0, nanoseconds);
    record(&[
        DEVICE,
        inode.lower,
        file_type(stat.type_),
        stat.link_count,
        stat.size,
        time(stat.data_access_timestamp),
        time(stat.data_modification_timestamp),
        time(stat.status_change_timestamp),
    ])
}

/// `next` is the cookie that resumes after this entry.
fn dirent(next: u64, path: &str, type_: DescriptorType, name: &str) -> Vec<u8> {
    [&record(&[next, identity(path).lower, name.len() as u64 | file_type(type_) << 32]), name.as_bytes()]
        .concat()
}

impl Call<'_> {
    fn directory(&mut self, fd: u32) -> Result<Resource<types::Descriptor>> {
        let descriptor = self.descriptors().get(fd)?;
        let is_directory = matches!(descriptor.target, Target::Directory { .. });
        Ok(is_directory.then(|| descriptor.resource()).ok_or(Errno::NotDirectory)?)
    }

    #[expect(clippy::too_many_arguments, reason = "preview 1 has them")]
    pub(super) async fn path_open(
        &mut self,
        fd: u32,
        lookup: u32,
        path: u32,
        length: u32,
        how: u32,
        rights: u64,
        _inherited: u64,
        flags: u32,
        out: u32,
    ) -> Result<()> {
        let (dir, path) = (self.directory(fd)?, self.memory.path(path, length)?);
        // A descriptor that the guest could not be told of would never be closed.
        self.memory.write_size(out, 0)?;
        let asked = OPEN_FLAGS.into_iter().enumerate().filter(|(bit, _)| how >> bit & 1 != 0);
        let how = asked.fold(OpenFlags::empty(), |how, (_, flag)| how | flag);
        let access = match rights & RIGHT_TO_WRITE {
            0 => DescriptorFlags::READ,
            _ if how.contains(OpenFlags::DIRECTORY) => return Err(Errno::IsDirectory.into()),
            _ => DescriptorFlags::WRITE,
        };
        let opened = self.files().open_at(dir, path_flags(lookup), path, how, access).await?;
        let target = match self.files().opened(&opened)?.file {
            Some(_) => Target::File { position: 0 },
            None => Target::Directory { is_preopened: false, listing: None },
        };
        let mut descriptor = Descriptor::new(opened, target);
        descriptor.set_flags(flags);
        let fd = self.descriptors().insert(descriptor);
        self.memory.write_size(out, fd)
    }

    pub(super) async fn fd_filestat_get(&mut self, fd: u32, out: u32) -> Result<()> {
        let descriptor = self.descriptors().get(fd)?;
        if matches!(descriptor.target, Target::Input | Target::Output) {
            return self.memory.write(out, &record(&[0; 8]));
        }
        let handles = (descriptor.resource(), descriptor.resource());
        let stat =
            filestat(self.files().metadata_hash(handles.0).await?, self.files().stat(handles.1).await?);
        self.memory.write(out, &stat)
    }

    pub(super) async fn path_filestat_get(
        &mut self,
        fd: u32,
        lookup: u32,
        path: u32,
        length: u32,
        out: u32,
    ) -> Result<()> {
        let (dir, path) = (self.directory(fd)?, self.memory.path(path, length)?);
        let (inode, stat) = self.files().describe(&dir, &path, path_flags(lookup)).await?;
        self.memory.write(out, &filestat(inode, stat))
    }

    pub(super) async fn path_readlink(
        &mut self,
        fd: u32,
        path: u32,
        length: u32,
        buffer: u32,
        room: u32,
        out: u32,
    ) -> Result<()> {
        let (dir, path) = (self.directory(fd)?, self.memory.path(path, length)?);
        let target = self.files().readlink_at(dir, path).await?;
        let fitting = &target.as_bytes()[..target.len().min(room as usize)];
        self.memory.write(buffer, fitting)?;
        self.memory.write_size(out, fitting.len())
    }

    /// The listing that a directory's descriptor is reading. Going back to the start lists it again.
    async fn listing(&mut self, fd: u32, cookie: u64) -> Result<u32> {
        let dir = self.directory(fd)?;
        match self.replace_listing(fd, None)? {
            Some(listing) if cookie > 0 => return self.replace_listing(fd, Some(listing)).map(|_| listing),
            Some(listing) => HostDirectoryEntryStream::drop(&mut self.files(), Resource::new_own(listing))?,
            None => {}
        }
        let listing = self.files().read_directory(dir).await?.rep();
        self.replace_listing(fd, Some(listing)).map(|_| listing)
    }

    fn replace_listing(&mut self, fd: u32, new: Option<u32>) -> Result<Option<u32>> {
        match &mut self.descriptors().get(fd)?.target {
            Target::Directory { listing, .. } => Ok(std::mem::replace(listing, new)),
            _ => Err(Errno::NotDirectory.into()),
        }
    }

    /// A cookie is the number of entries before it. Only a buffer that comes back with room to spare
    /// marks the end, so the last entry is cut to fit.
    pub(super) async fn fd_readdir(
        &mut self,
        fd: u32,
        buffer: u32,
        length: u32,
        cookie: u64,
        out: u32,
    ) -> Result<()> {
        self.memory.bytes(buffer, length as usize)?;
        let handle = Resource::new_own(self.listing(fd, cookie).await?);
        let mut files = self.files();
        let listing = files.current_listing(&handle).await?;
        let dots = DOTS.into_iter().zip([&*listing.dir, parent(&listing.dir)]).zip(1..).skip(cookie as usize);
        let dots = dots.map(|((name, path), next)| dirent(next, path, DescriptorType::Directory, name));
        let entries = listing.entries_from((cookie as usize).saturating_sub(DOTS.len()));
        let entries = entries.map(|(index, name, kind)| {
            dirent((DOTS.len() + index + 1) as u64, &join(&listing.dir, name), descriptor_type(kind), name)
        });
        let bytes: Vec<u8> = dots.chain(entries).flatten().take(length as usize).collect();
        self.memory.write(buffer, &bytes)?;
        self.memory.write_size(out, bytes.len())
    }
}
