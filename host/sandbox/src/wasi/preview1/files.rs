//! Reading, writing and seeking on an open descriptor. A file's position is kept in its descriptor,
//! and each read goes to the WASI 0.2 handle with that offset.

use wasmtime_wasi::p2::bindings::filesystem::types::HostDescriptor;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, StreamError};

use super::descriptors::Target;
use super::memory::Buffer;
use super::{Call, Errno, Result};
use crate::limits::READ_BYTES;

/// What `buffers` hold, up to the most that one read gives.
fn room(buffers: &[Buffer]) -> usize {
    buffers.iter().map(|&(_, length)| length as usize).sum::<usize>().min(READ_BYTES)
}

impl Call<'_> {
    fn position(&mut self, fd: u32) -> Result<&mut u64> {
        match &mut self.descriptors().get(fd)?.target {
            Target::File { position } => Ok(position),
            Target::Directory { .. } => Err(Errno::IsDirectory.into()),
            Target::Input | Target::Output => Err(Errno::InvalidSeek.into()),
        }
    }

    async fn read_file(&mut self, fd: u32, most: usize, offset: u64) -> Result<Vec<u8>> {
        let file = self.descriptors().get(fd)?.resource();
        Ok(self.files().read(file, most as u64, offset).await?.0)
    }

    async fn read_input(&mut self, fd: u32, most: usize) -> Result<Vec<u8>> {
        let descriptor = self.descriptors().get(fd)?;
        let (handle, is_nonblocking) = (descriptor.resource::<DynInputStream>(), descriptor.is_nonblocking);
        let input = self.files().table.get_mut(&handle)?;
        let read =
            if is_nonblocking || most == 0 { input.read(most) } else { input.blocking_read(most).await };
        match read {
            Ok(bytes) if bytes.is_empty() && most > 0 => Err(Errno::WouldBlock.into()),
            Err(StreamError::Closed) => Ok(Vec::new()),
            other => Ok(other?.into()),
        }
    }

    pub(super) async fn fd_read(&mut self, fd: u32, vectors: u32, count: u32, out: u32) -> Result<()> {
        let buffers = self.memory.buffers(vectors, count)?;
        let bytes = match self.descriptors().get(fd)?.target {
            Target::Input => self.read_input(fd, room(&buffers)).await?,
            Target::Output => return Err(Errno::BadDescriptor.into()),
            Target::Directory { .. } => return Err(Errno::IsDirectory.into()),
            Target::File { position } => {
                let bytes = self.read_file(fd, room(&buffers), position).await?;
                *self.position(fd)? += bytes.len() as u64;
                bytes
            }
        };
        self.memory.scatter(&buffers, &bytes)?;
        self.memory.write_size(out, bytes.len())
    }

    pub(super) async fn fd_pread(
        &mut self,
        fd: u32,
        vectors: u32,
        count: u32,
        offset: u64,
        out: u32,
    ) -> Result<()> {
        self.position(fd)?;
        let buffers = self.memory.buffers(vectors, count)?;
        let bytes = self.read_file(fd, room(&buffers), offset).await?;
        self.memory.scatter(&buffers, &bytes)?;
        self.memory.write_size(out, bytes.len())
    }

    pub(super) async fn fd_write(&mut self, fd: u32, vectors: u32, count: u32, out: u32) -> Result<()> {
        let descriptor = self.descriptors().get(fd)?;
        let handle = match descriptor.target {
            Target::Output => descriptor.resource::<DynOutputStream>(),
            Target::File { .. } => return Err(Errno::ReadOnly.into()),
            Target::Input | Target::Directory { .. } => return Err(Errno::BadDescriptor.into()),
        };
        let buffers = self.memory.buffers(vectors, count)?;
        let bytes = self.memory.gather(&buffers)?;
        let written = bytes.len();
        self.files().table.get_mut(&handle)?.blocking_write_and_flush(bytes.into()).await?;
        self.memory.write_size(out, written)
    }

    pub(super) async fn fd_seek(&mut self, fd: u32, offset: i64, whence: u32, out: u32) -> Result<()> {
        let current = *self.position(fd)?;
        let file = self.descriptors().get(fd)?.resource();
        let origin = match whence {
            0 => 0,
            1 => current,
            2 => self.files().stat(file).await?.size,
            _ => return Err(Errno::Invalid.into()),
        };
        let sought = origin.checked_add_signed(offset).filter(|&sought| i64::try_from(sought).is_ok());
        *self.position(fd)? = sought.ok_or(Errno::Invalid)?;
        self.fd_tell(fd, out)
    }

    pub(super) fn fd_tell(&mut self, fd: u32, out: u32) -> Result<()> {
        let position = *self.position(fd)?;
        self.memory.write(out, &position.to_le_bytes())
    }
}
