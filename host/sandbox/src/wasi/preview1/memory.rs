//! A guest's memory, through the addresses that it passes. Each access is checked, and an address
//! outside the memory is an error that the guest gets back.

use super::{Errno, Result};
use crate::limits::CALL_BYTES;

/// The most buffers in one read or write, as `IOV_MAX` is on Linux.
const MOST_BUFFERS: u32 = 1024;

pub(super) struct GuestMemory<'a>(pub(super) &'a mut [u8]);

/// An address and a length.
pub(super) type Buffer = (u32, u32);

impl GuestMemory<'_> {
    pub(super) fn bytes(&mut self, address: u32, length: usize) -> Result<&mut [u8]> {
        let bytes = self.0.get_mut(address as usize..).and_then(|rest| rest.get_mut(..length));
        Ok(bytes.ok_or(Errno::BadAddress)?)
    }

    pub(super) fn write(&mut self, address: u32, bytes: &[u8]) -> Result<()> {
        self.bytes(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// Writes a count or a descriptor, which is 32 bits wide.
    pub(super) fn write_size(&mut self, address: u32, size: usize) -> Result<()> {
        self.write(address, &u32::try_from(size).map_err(|_| Errno::Invalid)?.to_le_bytes())
    }

    pub(super) fn path(&mut self, address: u32, length: u32) -> Result<String> {
        if length as usize > CALL_BYTES {
            return Err(Errno::NameTooLong.into());
        }
        let path = str::from_utf8(self.bytes(address, length as usize)?);
        Ok(path.map_err(|_| Errno::IllegalByteSequence)?.into())
    }

    /// The buffers that an array of `iovec`s names, all of which lie in the memory.
    pub(super) fn buffers(&mut self, address: u32, count: u32) -> Result<Vec<Buffer>> {
        if count > MOST_BUFFERS {
            return Err(Errno::Invalid.into());
        }
        let vectors = self.bytes(address, count as usize * 8)?.chunks_exact(8);
        let buffers: Vec<_> = vectors.map(|vector| (u32_at(vector, 0), u32_at(vector, 4))).collect();
        buffers.iter().try_for_each(|&(address, length)| self.bytes(address, length as usize).map(drop))?;
        Ok(buffers)
    }

    /// The contents of `buffers`, up to what one call may pass.
    pub(super) fn gather(&mut self, buffers: &[Buffer]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for &(address, length) in buffers {
            let length = (length as usize).min(CALL_BYTES - bytes.len());
            bytes.extend_from_slice(self.bytes(address, length)?);
        }
        Ok(bytes)
    }

    /// Fills `buffers` in turn, until `bytes` runs out.
    pub(super) fn scatter(&mut self, buffers: &[Buffer], mut bytes: &[u8]) -> Result<()> {
        for &(address, length) in buffers {
            let (part, rest) = bytes.split_at(bytes.len().min(length as usize));
            self.write(address, part)?;
            bytes = rest;
        }
        Ok(())
    }
}

pub(super) fn u32_at(record: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|index| record[offset + index]))
}

pub(super) fn u64_at(record: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| record[offset + index]))
}

/// A record of 64-bit words. Preview 1 pads each narrower field that we write to such a word.
pub(super) fn record(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
