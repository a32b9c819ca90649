//! Preview 1's numbered descriptors. Each stands for a WASI 0.2 handle in the store's table, so the
//! limit on open files counts both alike. A guest starts with its three streams and the root.

use wasmtime::component::Resource;
use wasmtime_wasi::cli::WasiCliView;
use wasmtime_wasi::p2::bindings::cli::{stderr, stdin, stdout};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{HostDescriptor, HostDirectoryEntryStream};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream};

use super::memory::record;
use super::{Call, Errno, Result};
use crate::run::State;
use crate::wasi::file_system;

pub(super) const RIGHT_TO_WRITE: u64 = 1 << 6;
const RIGHT_TO_READ: u64 = 1 << 1;
const RIGHT_TO_POLL: u64 = 1 << 27;
/// To sync, read, seek, tell, advise, set flags and stat.
const FILE_RIGHTS: u64 = 0b1011_1111 | 1 << 21 | RIGHT_TO_POLL;
/// Every right but those on sockets. C libraries drop the rights that a directory does not pass on
/// from what they ask for, so with fewer an open for writing would seem to succeed.
const INHERITED_RIGHTS: u64 = (1 << 28) - 1;
/// All the rights that concern paths, listings and times.
const DIRECTORY_RIGHTS: u64 = INHERITED_RIGHTS & !(0b1_1111_1111 | 1 << 22 | RIGHT_TO_POLL);

const NONBLOCKING: u32 = 1 << 2;
const ROOT_NAME: &[u8] = b"/";

/// Preview 1's numbers for the kinds of file.
#[derive(Clone, Copy)]
pub(super) enum FileType {
    Unknown = 0,
    Directory = 3,
    RegularFile = 4,
    Symlink = 7,
}

pub(super) struct Descriptor {
    /// Where the handle is in the store's table.
    pub(super) handle: u32,
    pub(super) target: Target,
    pub(super) is_nonblocking: bool,
}

pub(super) enum Target {
    Input,
    Output,
    File {
        position: u64,
    },
    Directory {
        is_preopened: bool,
        /// The handle of the listing that is being read.
        listing: Option<u32>,
    },
}

impl Descriptor {
    pub(super) fn new<T: 'static>(handle: Resource<T>, target: Target) -> Self {
        Self { handle: handle.rep(), target, is_nonblocking: false }
    }

    pub(super) fn resource<T: 'static>(&self) -> Resource<T> {
        Resource::new_own(self.handle)
    }

    pub(super) fn set_flags(&mut self, flags: u32) {
        self.is_nonblocking = flags & NONBLOCKING != 0;
    }
}

#[derive(Default)]
pub(super) struct Descriptors(Vec<Option<Descriptor>>);

impl Descriptors {
    pub(super) fn initial(state: &mut State) -> wasmtime::Result<Self> {
        let streams = [
            Descriptor::new(stdin::Host::get_stdin(&mut state.cli())?, Target::Input),
            Descriptor::new(stdout::Host::get_stdout(&mut state.cli())?, Target::Output),
            Descriptor::new(stderr::Host::get_stderr(&mut state.cli())?, Target::Output),
        ];
        let root = preopens::Host::get_directories(&mut file_system(state))?
            .into_iter()
            .map(|(root, _)| Descriptor::new(root, Target::Directory { is_preopened: true, listing: None }));
        Ok(Self(streams.into_iter().chain(root).map(Some).collect()))
    }

    pub(super) fn get(&mut self, fd: u32) -> Result<&mut Descriptor> {
        Ok(self.0.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::BadDescriptor)?)
    }

    /// Gives it the lowest free number, as POSIX does.
    pub(super) fn insert(&mut self, descriptor: Descriptor) -> usize {
        let fd = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        self.0.resize_with(self.0.len().max(fd + 1), || None);
        self.0[fd] = Some(descriptor);
        fd
    }

    fn remove(&mut self, fd: u32) -> Result<Descriptor> {
        Ok(self.0.get_mut(fd as usize).and_then(Option::take).ok_or(Errno::BadDescriptor)?)
    }
}

impl Call<'_> {
    pub(super) fn fd_close(&mut self, fd: u32) -> Result<()> {
        let descriptor = self.descriptors().remove(fd)?;
        if let Target::Directory { listing: Some(listing), .. } = descriptor.target {
            HostDirectoryEntryStream::drop(&mut self.files(), Resource::new_own(listing))?;
        }
        match descriptor.target {
            Target::Input => drop(self.files().table.delete::<DynInputStream>(descriptor.resource())?),
            Target::Output => drop(self.files().table.delete::<DynOutputStream>(descriptor.resource())?),
            Target::File { .. } | Target::Directory { .. } => {
                HostDescriptor::drop(&mut self.files(), descriptor.resource())?;
            }
        }
        Ok(())
    }

    pub(super) fn fd_renumber(&mut self, from: u32, to: u32) -> Result<()> {
        self.descriptors().get(from)?;
        if from != to {
            self.fd_close(to)?;
            self.descriptors().0.swap(from as usize, to as usize);
        }
        Ok(())
    }

    pub(super) fn fd_fdstat_get(&mut self, fd: u32, out: u32) -> Result<()> {
        let descriptor = self.descriptors().get(fd)?;
        let (file_type, rights, inherited) = match descriptor.target {
            Target::Input => (FileType::Unknown, RIGHT_TO_READ | RIGHT_TO_POLL, 0),
            Target::Output => (FileType::Unknown, RIGHT_TO_WRITE | RIGHT_TO_POLL, 0),
            Target::File { .. } => (FileType::RegularFile, FILE_RIGHTS, 0),
            Target::Directory { .. } => (FileType::Directory, DIRECTORY_RIGHTS, INHERITED_RIGHTS),
        };
        let flags = if descriptor.is_nonblocking { NONBLOCKING } else { 0 };
        self.memory.write(out, &record(&[file_type as u64 | u64::from(flags) << 16, rights, inherited]))
    }

    pub(super) fn fd_fdstat_set_flags(&mut self, fd: u32, flags: u32) -> Result<()> {
        self.descriptors().get(fd).map(|descriptor| descriptor.set_flags(flags))
    }

    fn check_preopened(&mut self, fd: u32) -> Result<()> {
        match self.descriptors().get(fd)?.target {
            Target::Directory { is_preopened: true, .. } => Ok(()),
            _ => Err(Errno::BadDescriptor.into()),
        }
    }

    pub(super) fn fd_prestat_get(&mut self, fd: u32, out: u32) -> Result<()> {
        self.check_preopened(fd)?;
        // The first half is a tag, which is zero for a directory.
        self.memory.write(out, &record(&[(ROOT_NAME.len() as u64) << 32]))
    }

    pub(super) fn fd_prestat_dir_name(&mut self, fd: u32, buffer: u32, length: u32) -> Result<()> {
        self.check_preopened(fd)?;
        if (length as usize) < ROOT_NAME.len() {
            return Err(Errno::NameTooLong.into());
        }
        self.memory.write(buffer, ROOT_NAME)
    }

    /// Advice and syncs have no effect on files that are only read.
    pub(super) fn do_nothing(&mut self, fd: u32) -> Result<()> {
        self.descriptors().get(fd).map(drop)
    }

    pub(super) fn refuse_write(&mut self, fd: u32) -> Result<()> {
        Err(match self.descriptors().get(fd)?.target {
            Target::Input | Target::Output => Errno::InvalidSeek.into(),
            Target::File { .. } => Errno::ReadOnly.into(),
            Target::Directory { .. } => Errno::BadDescriptor.into(),
        })
    }

    /// Preview 1 can only use a socket that it was started with, and a guest has none.
    pub(super) fn refuse_socket(&mut self, fd: u32) -> Result<()> {
        Err(match self.descriptors().get(fd)?.target {
            Target::Directory { .. } => Errno::BadDescriptor.into(),
            _ => Errno::NotSocket.into(),
        })
    }
}
