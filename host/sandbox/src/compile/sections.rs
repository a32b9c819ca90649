//! Rewrites a valid module or component as a list of sections, changing a few and copying the rest.
//!
//! No rewrite here moves an existing function, type or global to another index. New ones are only
//! appended, so most of a guest's code can be copied without being encoded again.

use wasm_encoder::{ComponentSectionId, Encode, SectionId, TypeSection, ValType};
use wasmparser::{BinaryReader, CodeSectionReader, FunctionBody, Operator, Validator, WasmFeatures};

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// How a core module starts, as against a component.
const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

/// The order in which a module must have its sections.
const ORDER: [SectionId; 13] = {
    use SectionId::*;
    [Type, Import, Function, Table, Memory, Tag, Global, Export, Start, Element, DataCount, Code, Data]
};

pub(super) fn is_module(binary: &[u8]) -> bool {
    binary.starts_with(MODULE_HEADER)
}

pub(super) struct Sections {
    header: Vec<u8>,
    /// Each section's id and contents.
    pub(super) list: Vec<(u8, Vec<u8>)>,
}

/// How many of each a module has, imports included. That is the index of the next to be appended.
pub(super) struct Counts {
    pub(super) types: u32,
    pub(super) functions: u32,
    pub(super) globals: u32,
}

impl Sections {
    pub(super) fn read(binary: &[u8]) -> Result<Self> {
        let mut reader = BinaryReader::new(binary, 0);
        let (header, mut list) = (reader.read_bytes(MODULE_HEADER.len())?.into(), Vec::new());
        while !reader.eof() {
            let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
            list.push((id, reader.read_bytes(size as usize)?.into()));
        }
        Ok(Self { header, list })
    }

    pub(super) fn finish(&self) -> Vec<u8> {
        let mut binary = self.header.clone();
        for (id, contents) in &self.list {
            binary.push(*id);
            contents.encode(&mut binary);
        }
        binary
    }

    pub(super) fn is_module(&self) -> bool {
        is_module(&self.header)
    }

    /// A copy with only the sections that `keep` chooses by position and id.
    pub(super) fn only(&self, keep: impl Fn(usize, u8) -> bool) -> Self {
        let kept = self.list.iter().enumerate().filter(|(index, section)| keep(*index, section.0));
        Self { header: self.header.clone(), list: kept.map(|(_, section)| section.clone()).collect() }
    }

    /// Calls `rewrite` on this module, or on each module inside this component.
    pub(super) fn each_module(&mut self, rewrite: &impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        if self.is_module() {
            return rewrite(self);
        }
        let nested = [ComponentSectionId::CoreModule as u8, ComponentSectionId::Component as u8];
        for (_, contents) in self.list.iter_mut().filter(|(id, _)| nested.contains(id)) {
            let mut inner = Self::read(contents)?;
            inner.each_module(rewrite)?;
            *contents = inner.finish();
        }
        Ok(())
    }

    /// A module's section, which reads as having no items if it is absent.
    pub(super) fn section(&self, id: SectionId) -> BinaryReader<'_> {
        let found = self.list.iter().find(|section| section.0 == id as u8);
        BinaryReader::new(found.map_or(&[0], |(_, contents)| contents), 0)
    }

    pub(super) fn counts(&self) -> Result<Counts> {
        let validated = Validator::new_with_features(WasmFeatures::all()).validate_all(&self.finish())?;
        let module = validated.as_ref();
        Ok(Counts {
            types: module.core_type_count_in_module(),
            functions: module.function_count(),
            globals: module.global_count(),
        })
    }

    fn set(&mut self, id: SectionId, contents: Vec<u8>) {
        let rank = |id: u8| ORDER.iter().position(|&known| known as u8 == id);
        let at = self.list.iter().position(|section| rank(section.0) >= rank(id as u8));
        match at {
            Some(at) if self.list[at].0 == id as u8 => self.list[at].1 = contents,
            _ => self.list.insert(at.unwrap_or(self.list.len()), (id as u8, contents)),
        }
    }

    /// Replaces the items of a module's section with these encoded ones.
    pub(super) fn replace(&mut self, id: SectionId, items: &[Vec<u8>]) {
        self.set(id, [encoded(&[&items.len()]), items.concat()].concat());
    }

    /// Adds encoded items to the end of a module's section.
    pub(super) fn append(&mut self, id: SectionId, items: &[Vec<u8>]) -> Result<()> {
        let mut old = self.section(id);
        let count = encoded(&[&(old.read_var_u32()? as usize + items.len())]);
        let contents = [&count, old.read_bytes(old.bytes_remaining())?, &items.concat()].concat();
        self.set(id, contents);
        Ok(())
    }

    /// Replaces each function's body, locals included, with what `rewrite` gives.
    pub(super) fn map_bodies(
        &mut self,
        mut rewrite: impl FnMut(FunctionBody<'_>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let bodies = CodeSectionReader::new(self.section(SectionId::Code))?.into_iter();
        let bodies =
            bodies.map(|body| Ok(encoded(&[&rewrite(body?)?.as_slice()]))).collect::<Result<Vec<_>>>()?;
        self.replace(SectionId::Code, &bodies);
        Ok(())
    }

    /// Calls `rewrite` with each instruction, its bytes, and the code so far, to which it adds what
    /// is to stand in that instruction's place.
    pub(super) fn map_instructions(
        &mut self,
        mut rewrite: impl FnMut(Operator<'_>, &[u8], &mut Vec<u8>),
    ) -> Result<()> {
        self.map_bodies(|body| {
            let (bytes, start, mut operators) =
                (body.as_bytes(), body.range().start, body.get_operators_reader()?);
            let mut code = bytes[..operators.original_position() - start].to_vec();
            while !operators.eof() {
                let (operator, from) = operators.read_with_offset()?;
                rewrite(operator, &bytes[from - start..operators.original_position() - start], &mut code);
            }
            Ok(code)
        })
    }
}

pub(super) fn encoded(parts: &[&dyn Encode]) -> Vec<u8> {
    let mut bytes = Vec::new();
    parts.iter().for_each(|part| part.encode(&mut bytes));
    bytes
}

pub(super) fn function_type(parameters: &[ValType], results: &[ValType]) -> Result<Vec<u8>> {
    let mut section = TypeSection::new();
    section.ty().function(parameters.iter().copied(), results.iter().copied());
    // The library encodes a type only inside a section, after the section's size and count.
    let section = encoded(&[&section]);
    let mut reader = BinaryReader::new(&section, 0);
    let (_size, _count) = (reader.read_var_u32()?, reader.read_var_u32()?);
    Ok(reader.read_bytes(reader.bytes_remaining())?.into())
}
