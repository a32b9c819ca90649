//! Makes a component of a preview 1 module that also uses typed imports, such as `transom:fs`.
//!
//! Only a component can have typed imports, and the host cannot reach a component's memory. So such
//! a module's preview 1 calls go through the official adapter. That is safe here, because generated
//! bindings export `cabi_realloc`, and the adapter then takes its memory from the guest's own allocator.
//!
//! Two things are done around the adapter. Its form for commands would allocate before `_start`,
//! when Go cannot yet run any code, so we use its form for libraries and export `run` ourselves. And
//! it reports every failure as exit status 1, so `proc_exit` goes straight to the host. So does
//! `thread-spawn`, which the adapter does not have.

use wasi_preview1_component_adapter_provider::WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as ADAPTER;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{ExportKind, Function, SectionId, ValType};
use wasmparser::{ExportSectionReader, ImportSectionReader};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

use super::sections::{Result, Sections, encoded, function_type};
use crate::wasi::preview1::MODULE as PREVIEW1;

/// The import that takes the place of `proc_exit`.
pub(crate) const EXIT_IMPORT: &str = "preview1-exit";
/// The import that takes the place of `thread-spawn`.
pub(crate) const SPAWN_IMPORT: &str = "preview1-thread-spawn";

/// Whether a module imports from a WIT interface, whose name has a namespace.
pub(super) fn is_needed(module: &Sections) -> Result<bool> {
    let mut imports = ImportSectionReader::new(module.section(SectionId::Import))?.into_imports();
    Ok(imports.any(|import| import.is_ok_and(|import| import.module.contains(':'))))
}

pub(super) fn adapt(mut module: Sections) -> Result<Sections> {
    redirect_imports(&mut module)?;
    export_run(&mut module)?;
    let mut module = module.finish();
    let mut encode = || {
        // With our own WIT added here, a guest needs no tool but its bindings' generator.
        let mut resolve = wit_parser::Resolve::new();
        resolve.push_str("transom.wit", &transom_wit())?;
        let world = format!(
            "package transom:preview1;
            world guest {{
                include transom:fs/imports@0.1.0;
                include transom:fs/column-imports@0.1.0;
                include transom:fs/embedder-imports@0.1.0;
                import {EXIT_IMPORT}: func(status: u32);
                import {SPAWN_IMPORT}: func(argument: u32) -> s32;
                export wasi:cli/run@0.2.0;
            }}
            package wasi:cli@0.2.0 {{ interface run {{ run: func() -> result; }} }}"
        );
        let package = resolve.push_str("guest.wit", &world)?;
        let world = resolve.select_world(&[package], None)?;
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        ComponentEncoder::default().module(&module)?.adapter(PREVIEW1, ADAPTER)?.encode()
    };
    Sections::read(&encode().map_err(|error| format!("{error:#}"))?)
}

/// The package's files as one, which may name the package only once.
fn transom_wit() -> String {
    let others = [
        include_str!("../../wit/columns.wit"),
        include_str!("../../wit/embedder.wit"),
        include_str!("../../wit/outline.wit"),
    ];
    let others = others.into_iter().flat_map(str::lines).filter(|line| !line.starts_with("package "));
    [include_str!("../../wit/fs.wit")].into_iter().chain(others).collect::<Vec<_>>().join("\n")
}

/// Adds a function that calls `_start` and then reports success.
fn export_run(module: &mut Sections) -> Result<()> {
    let exports = ExportSectionReader::new(module.section(SectionId::Export))?;
    let start =
        exports.into_iter().flatten().find(|export| export.name == "_start").ok_or("it has no `_start`")?;
    let (counts, mut run) = (module.counts()?, Function::new([]));
    run.instructions().call(start.index).i32_const(0).end();
    module.append(SectionId::Type, &[function_type(&[], &[ValType::I32])?])?;
    module.append(SectionId::Function, &[encoded(&[&counts.types])])?;
    module.append(SectionId::Code, &[encoded(&[&run])])?;
    module.append(
        SectionId::Export,
        &[encoded(&[&"wasi:cli/run@0.2.0#run", &ExportKind::Func, &counts.functions])],
    )
}

fn redirect_imports(module: &mut Sections) -> Result<()> {
    let imports = ImportSectionReader::new(module.section(SectionId::Import))?.into_imports().map(|import| {
        let import = import?;
        let (module, name) = match (import.module, import.name) {
            (PREVIEW1, "proc_exit") => ("$root", EXIT_IMPORT),
            ("wasi", "thread-spawn") => ("$root", SPAWN_IMPORT),
            other => other,
        };
        Ok(encoded(&[&module, &name, &RoundtripReencoder.entity_type(import.ty)?]))
    });
    let imports = imports.collect::<Result<Vec<_>>>()?;
    module.replace(SectionId::Import, &imports);
    Ok(())
}
