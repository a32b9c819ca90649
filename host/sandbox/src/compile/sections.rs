//! A module or component as a list of sections, to change a few and copy the rest.

use wasm_encoder::Encode;
use wasmparser::BinaryReader;

/// How a core module starts, as against a component.
pub(super) const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

pub(super) struct Sections {
    header: Vec<u8>,
    /// Each section's id and contents.
    pub(super) list: Vec<(u8, Vec<u8>)>,
}

impl Sections {
    pub(super) fn read(binary: &[u8]) -> wasmparser::Result<Self> {
        let mut reader = BinaryReader::new(binary, 0);
        let (header, mut list) = (reader.read_bytes(MODULE_HEADER.len())?.into(), Vec::new());
        while !reader.eof() {
            let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
            list.push((id, reader.read_bytes(size as usize)?.into()));
        }
        Ok(Self { header, list })
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let mut binary = self.header;
        for (id, contents) in self.list {
            binary.push(id);
            contents.encode(&mut binary);
        }
        binary
    }
}
