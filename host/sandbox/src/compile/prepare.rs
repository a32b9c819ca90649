//! The steps from a guest's bytes to native code: parse, check, rewrite and compile. They run in the
//! compiler's process, or in this one for bytes that the embedder trusts.

use std::borrow::Cow;

use wasm_encoder::{ExportKind, SectionId};
use wasmparser::ExportSectionReader;

use super::sections::{Result, Sections, encoded, is_module};
use super::{Origin, adapter, atomics, checkpoints, checks, static_link};
use crate::linkers::Linkers;

/// Takes a component, a WASI preview 1 module, or the text of either. An error says why it is no guest.
pub(super) fn precompile(linkers: &Linkers, bytes: &[u8], origin: Origin) -> Result<Vec<u8>> {
    let text;
    let mut binary = Cow::Borrowed(bytes);
    if !bytes.starts_with(b"\0asm") {
        (text, ..) = encoding_rs::UTF_8.decode(bytes);
        binary = wat::parse_str(&text)
            .map_err(|error| format!("it is neither WebAssembly nor its text format: {error}"))?
            .into();
    }
    with_own_threads(move || {
        if origin == Origin::Guest {
            binary = prepare(linkers, &binary)?.into();
        } else if !is_module(&binary)
            && let Some(linked) = static_link::link(&binary)?
        {
            binary = linked.into();
        }
        let compiled = match is_module(&binary) {
            true => linkers.engine().precompile_module(&binary),
            false => linkers.engine().precompile_component(&binary),
        };
        Ok(compiled.map_err(|error| format!("{error:#}"))?)
    })
}

fn prepare(linkers: &Linkers, binary: &[u8]) -> Result<Vec<u8>> {
    let mut guest = Sections::read(binary)?;
    if !guest.is_module() {
        checks::check_wasi_version(&guest)?;
    }
    checks::validate(linkers.engine(), binary)?;
    let is_whole_guest = guest.is_module();
    guest.each_module(&|module| atomics::unshare(module, is_whole_guest))?;
    if guest.is_module() {
        export_memory(&mut guest)?;
        if adapter::is_needed(&guest)? {
            guest = adapter::adapt(guest)?;
        }
    }
    checks::check_imports(linkers, &guest)?;
    if !guest.is_module() {
        checks::check_exports(&guest)?;
    }
    guest.each_module(&checkpoints::add)?;
    Ok(guest.finish())
}

/// Preview 1 reaches a module's memory as an export, which handwritten modules often leave out.
fn export_memory(module: &mut Sections) -> Result<()> {
    let exports = ExportSectionReader::new(module.section(SectionId::Export))?;
    let exports = exports.into_iter().collect::<wasmparser::Result<Vec<_>>>()?;
    let has_memory = module.section(SectionId::Memory).read_var_u32()? > 0;
    if has_memory && exports.iter().all(|export| export.name != "memory") {
        module.append(SectionId::Export, &[encoded(&[&"memory", &ExportKind::Memory, &0u32])])?;
    }
    Ok(())
}

/// Wasmtime compiles on the rayon pool that it is called in. The global one panics if the system
/// refuses it a thread, and does not survive a fork, so each compilation has its own.
fn with_own_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = rayon::ThreadPoolBuilder::new;
    match builder().build().or_else(|_| builder().num_threads(1).use_current_thread().build()) {
        Ok(pool) => pool.install(work),
        // This thread is still the pool of an earlier call.
        Err(_) => work(),
    }
}
