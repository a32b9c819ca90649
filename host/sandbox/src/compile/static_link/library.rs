//! One core module, read into lists.

use std::collections::HashMap;

use wasmparser::{
    Data, Element, ExternalKind, FuncType, FunctionBody, Global, Import, MemoryType, Parser, Payload, TypeRef,
};

use super::Result;

#[derive(Default)]
pub(super) struct Library<'a> {
    pub(super) types: Vec<FuncType>,
    pub(super) imports: Vec<Import<'a>>,
    /// The type of each function that it defines.
    pub(super) function_types: Vec<u32>,
    pub(super) bodies: Vec<FunctionBody<'a>>,
    pub(super) globals: Vec<Global<'a>>,
    pub(super) memories: Vec<MemoryType>,
    pub(super) table_sizes: Vec<u64>,
    pub(super) exports: HashMap<&'a str, u32>,
    pub(super) elements: Vec<Element<'a>>,
    pub(super) data: Vec<Data<'a>>,
    pub(super) has_start: bool,
}

impl<'a> Library<'a> {
    pub(super) fn read(module: &'a [u8]) -> Result<Self> {
        fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> wasmparser::Result<Vec<T>> {
            items.into_iter().collect()
        }
        let mut this = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(types) => this.types = all(types.into_iter_err_on_gc_types())?,
                Payload::ImportSection(imports) => this.imports = all(imports.into_imports())?,
                Payload::FunctionSection(types) => this.function_types = all(types)?,
                Payload::CodeSectionEntry(body) => this.bodies.push(body),
                Payload::GlobalSection(globals) => this.globals = all(globals)?,
                Payload::MemorySection(memories) => this.memories = all(memories)?,
                Payload::TableSection(tables) => {
                    this.table_sizes = all(tables)?.iter().map(|table| table.ty.initial).collect();
                }
                Payload::ExportSection(exports) => {
                    this.exports = all(exports)?.iter().map(|export| (export.name, export.index)).collect();
                }
                Payload::ElementSection(elements) => this.elements = all(elements)?,
                Payload::DataSection(data) => this.data = all(data)?,
                Payload::StartSection { .. } => this.has_start = true,
                _ => {}
            }
        }
        Ok(this)
    }

    /// Its imports of one kind, which come first among the items of that kind.
    pub(super) fn imports_of(&self, kind: ExternalKind) -> impl Iterator<Item = &Import<'a>> {
        self.imports.iter().filter(move |import| {
            matches!(
                (import.ty, kind),
                (TypeRef::Func(_), ExternalKind::Func)
                    | (TypeRef::Global(_), ExternalKind::Global)
                    | (TypeRef::Table(_), ExternalKind::Table)
            )
        })
    }
}
