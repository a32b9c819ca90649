//! Refuses a guest that could never run here, before the long work of compiling it.
//!
//! Imports are checked by the real linker, so that this check cannot disagree with the later one. It
//! is given a copy of the guest that has the same imports and no code, which compiles at once.

use wasm_encoder::{ComponentSectionId, SectionId};
use wasmparser::types::{EntityType, TypesRef};
use wasmparser::{
    BinaryReader, ComponentExportSectionReader, ComponentImportSectionReader, FuncType, Validator,
};
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::sections::{Result, Sections, is_module};
use crate::linkers::Linkers;

/// A body with no locals that is only `unreachable`, and so is valid for any function.
const EMPTY_BODY: [u8; 3] = [0x00, 0x00, 0x0b];

/// WASI 0.3 is named first, or its refusal would be for one of the features that it rests on.
pub(super) fn check_wasi_version(component: &Sections) -> Result<()> {
    let mut names = export_names(component)?;
    for (id, contents) in &component.list {
        let section = BinaryReader::new(contents, 0);
        if *id == ComponentSectionId::Import as u8 {
            names.extend(
                ComponentImportSectionReader::new(section)?.into_iter().flatten().map(|one| one.name.name),
            );
        }
    }
    match names.iter().find(|name| name.starts_with("wasi:") && name.contains("@0.3.")) {
        None => Ok(()),
        Some(name) => Err(format!(
            "it uses WASI 0.3 (`{name}`), which is refused while wasmtime gives it no security releases; \
             build it for WASI 0.2 or preview 1"
        )
        .into()),
    }
}

/// Validates the author's own bytes, so that an error's offset is in them.
pub(super) fn validate(engine: &Engine, binary: &[u8]) -> Result<()> {
    let error = match Validator::new_with_features(engine.get_wasm_features()).validate_all(binary) {
        Ok(types) if is_module(binary) => return check_start(types.as_ref()),
        Ok(_) => return Ok(()),
        Err(error) => error,
    };
    let feature = error.missing_wasm_feature().and_then(|features| features.iter_names().next());
    Err(match feature {
        None => error.into(),
        Some((name, _)) => {
            let name = name.to_lowercase().replace('_', "-");
            format!("it uses the WebAssembly feature `{name}`, which is not supported: {error}").into()
        }
    })
}

fn check_start(module: TypesRef<'_>) -> Result<()> {
    let start = module.core_exports().into_iter().flatten().find(|(name, _)| *name == "_start");
    match start {
        Some((_, EntityType::Func(id))) if *module[id].unwrap_func() == FuncType::new([], []) => Ok(()),
        _ => Err(
            "it is not a command: a module must export a function `_start`, with no parameters or results"
                .into(),
        ),
    }
}

/// A guest is cached whatever it was loaded as, so any kind passes. Linking checks the export's type.
pub(super) fn check_exports(component: &Sections) -> Result<()> {
    let names = export_names(component)?;
    if names.iter().any(|name| name.starts_with("wasi:cli/run@") || matches!(*name, "fs-access" | "extract"))
    {
        return Ok(());
    }
    Err("it is not a `wasi:cli` command, which exports `wasi:cli/run@0.2`, not a `transom:fs/policy`, \
         which exports `fs-access`, and not a `transom:fs/extractor`, which exports `extract`"
        .into())
}

fn export_names(component: &Sections) -> Result<Vec<&str>> {
    let mut names = Vec::new();
    for (_, contents) in component.list.iter().filter(|(id, _)| *id == ComponentSectionId::Export as u8) {
        let exports = ComponentExportSectionReader::new(BinaryReader::new(contents, 0))?;
        names.extend(exports.into_iter().flatten().map(|one| one.name.name));
    }
    Ok(names)
}

pub(super) fn check_imports(linkers: &Linkers, guest: &Sections) -> Result<()> {
    let engine = linkers.engine();
    if guest.is_module() {
        let imports = guest.only(|_, id| id == SectionId::Type as u8 || id == SectionId::Import as u8);
        return Ok(linkers.link_module(&Module::from_binary(engine, &imports.finish())?).map(drop)?);
    }
    // An import's type may be defined in any earlier section, so all of those are kept.
    let last = guest.list.iter().rposition(|(id, _)| *id == ComponentSectionId::Import as u8);
    let mut imports = guest.only(|index, _| Some(index) <= last);
    imports.each_module(&|module| module.map_bodies(|_| Ok(EMPTY_BODY.into())))?;
    Ok(linkers.link_component(&Component::from_binary(engine, &imports.finish())?).map(drop)?)
}
