//! Makes a component of a WASI preview 1 module, with the official adapter.
//!
//! The adapter needs an exported memory with room for itself, and reports every failure as exit
//! status 1. So the module is given the memory, and its `proc_exit` goes straight to the host.

use std::error::Error;

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as PREVIEW1, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER as ADAPTER,
};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{Encode, ExportKind, SectionId};
use wasmparser::{BinaryReader, ExportSectionReader, ImportSectionReader, MemorySectionReader};
use wasmtime::component::Linker;
use wasmtime_wasi::I32Exit;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

use super::sections::Sections;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EXIT: &str = "preview1-exit";
/// For the adapter's stack and its state.
const ADAPTER_PAGES: u64 = 2;
const MOST_PAGES: u64 = 1 << 16;
/// One memory, of no pages and with no maximum.
const EMPTY_MEMORY: [u8; 3] = [1, 0, 0];

pub(crate) fn add_exit_to_linker<T: 'static>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    linker.root().func_wrap(EXIT, |_, (status,): (u32,)| -> wasmtime::Result<()> {
        Err(I32Exit(status.min(u8::MAX.into()) as i32).into())
    })
}

pub(super) fn adapt(module: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let mut module = prepare(module).map_err(|error| error.to_string())?;
    let mut encode = || {
        let mut resolve = wit_parser::Resolve::new();
        let wit = format!("package transom:preview1; world exit {{ import {EXIT}: func(status: u32); }}");
        let package = resolve.push_str("exit.wit", &wit)?;
        let world = resolve.select_world(&[package], None)?;
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        ComponentEncoder::default().module(&module)?.adapter(PREVIEW1, ADAPTER)?.encode()
    };
    encode()
        .map_err(|error| format!("{error:#}; a module must export `_start`, and import only WASI preview 1"))
}

fn prepare(module: &[u8]) -> Result<Vec<u8>> {
    let mut sections = Sections::read(module)?;
    if sections.list.iter().all(|(id, _)| *id != SectionId::Memory as u8) {
        let later = [SectionId::Tag, SectionId::Global, SectionId::Export].map(|id| id as u8);
        if let Some(at) = sections.list.iter().position(|(id, _)| later.contains(id)) {
            sections.list.insert(at, (SectionId::Memory as u8, EMPTY_MEMORY.into()));
        }
    }
    for (id, contents) in &mut sections.list {
        let reader = BinaryReader::new(contents, 0);
        *contents = match *id {
            id if id == SectionId::Import as u8 => with_direct_exit(reader)?,
            id if id == SectionId::Memory as u8 => with_room(reader)?,
            id if id == SectionId::Export as u8 => with_memory(reader)?,
            _ => continue,
        };
    }
    Ok(sections.finish())
}

fn counted(items: Vec<Vec<u8>>) -> Vec<u8> {
    let mut contents = Vec::new();
    items.len().encode(&mut contents);
    contents.extend(items.concat());
    contents
}

fn encoded(parts: &[&dyn Encode]) -> Vec<u8> {
    let mut bytes = Vec::new();
    parts.iter().for_each(|part| part.encode(&mut bytes));
    bytes
}

fn with_direct_exit(section: BinaryReader<'_>) -> Result<Vec<u8>> {
    let imports = ImportSectionReader::new(section)?.into_imports().map(|import| {
        let import = import?;
        let (module, name) = match (import.module, import.name) {
            (PREVIEW1, "proc_exit") => ("$root", EXIT),
            other => other,
        };
        Ok(encoded(&[&module, &name, &RoundtripReencoder.entity_type(import.ty)?]))
    });
    imports.collect::<Result<_>>().map(counted)
}

fn with_room(section: BinaryReader<'_>) -> Result<Vec<u8>> {
    let memories = MemorySectionReader::new(section)?.into_iter().map(|memory| {
        let mut memory = RoundtripReencoder.memory_type(memory?)?;
        memory.maximum = memory.maximum.map(|pages| pages.saturating_add(ADAPTER_PAGES).min(MOST_PAGES));
        Ok(encoded(&[&memory]))
    });
    memories.collect::<Result<_>>().map(counted)
}

fn with_memory(section: BinaryReader<'_>) -> Result<Vec<u8>> {
    let exports = ExportSectionReader::new(section)?.into_iter().collect::<wasmparser::Result<Vec<_>>>()?;
    let is_missing = exports.iter().all(|export| export.name != "memory");
    let kept =
        exports.iter().map(|export| encoded(&[&export.name, &ExportKind::from(export.kind), &export.index]));
    Ok(counted(kept.chain(is_missing.then(|| encoded(&[&"memory", &ExportKind::Memory, &0u32]))).collect()))
}
