//! A component of the world `transom:fs/extractor`, as an [`Extractor`].
//!
//! Each file gets a fresh instance, whose only imports of any use are that file's [`Extraction`]. The workspace
//! bounds how much text it may write. Its time and memory are bounded here, and both bounds grow with the
//! file, so that a large document is read and a small bomb is stopped soon.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bindings::Failure;
use transom_fs::{Cancel, Error, ExtractError, Extraction, Extractor, WorkspaceBuilder, compressed_glob};
use wasmtime::StoreContextMut;
use wasmtime::component::{InstancePre, Linker, WasmList};

use super::Parsers;
use super::engine::{Engine, Stop};
use crate::SandboxError;
use crate::embedded::{DECOMPRESSOR, DOCUMENTS, Embedded};
use crate::limits::READ_BYTES;
use crate::run::{State, describe_trap};

#[allow(unreachable_pub, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "extractor", exports: { default: async } });
}

const DOCUMENT_GLOB: &str = "*.{pdf,docx,docm,dotx,xlsx,xlsm,xltx,pptx,pptm,potx,ppsx}";

/// An instance may hold this many times its file's size, beyond a guest's usual memory.
const MEMORY_PER_BYTE: usize = 4;
/// It gets a second more for each 10 MB that it has read or written.
const NANOSECONDS_PER_BYTE: u64 = 100;

/// A sandboxed [`Extractor`], from [`Parsers::load_extractor`]. Clones are cheap.
#[derive(Clone)]
pub struct WasmExtractor {
    parsers: Parsers,
    code: Code,
    identity: Arc<str>,
}

#[derive(Clone)]
enum Code {
    BuiltIn(Embedded),
    /// The bytes are kept for a forked child, which has an engine of its own.
    Untrusted(blake3::Hash, Arc<[u8]>),
}

/// The file that an instance is extracting.
pub(crate) struct OpenFile {
    extraction: Mutex<Box<dyn Extraction>>,
    size: u64,
    bytes_read: AtomicU64,
    bytes_written: AtomicU64,
}

impl OpenFile {
    fn of<'a>(store: &'a StoreContextMut<'_, State>) -> wasmtime::Result<&'a Self> {
        store.data().file.as_deref().ok_or_else(|| wasmtime::format_err!("only an extractor is given a file"))
    }

    fn extraction(&self) -> MutexGuard<'_, Box<dyn Extraction>> {
        self.extraction.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reading the file again earns nothing.
    fn time_earned(&self) -> Duration {
        let bytes = self.bytes_read.load(Relaxed).min(self.size) + self.bytes_written.load(Relaxed);
        Duration::from_nanos(bytes.saturating_mul(NANOSECONDS_PER_BYTE))
    }
}

/// Provides the interface `extraction`. It is written out so that text is passed on with no copy.
pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut interface = linker.instance("transom:fs/extraction@0.1.0")?;
    interface.func_wrap("size", |store, (): ()| Ok((OpenFile::of(&store)?.size,)))?;
    interface.func_wrap("read", |store, (offset, length): (u64, u32)| {
        let file = OpenFile::of(&store)?;
        let length = file.size.saturating_sub(offset).min(length.into()) as usize;
        let mut bytes = vec![0; length.min(READ_BYTES)];
        if !bytes.is_empty() {
            let filled = file.extraction().read_at(&mut bytes, offset)?;
            bytes.truncate(filled);
        }
        file.bytes_read.fetch_add(bytes.len() as u64, Relaxed);
        Ok((bytes,))
    })?;
    interface.func_wrap("write", |store, (text,): (WasmList<u8>,)| {
        let file = OpenFile::of(&store)?;
        file.bytes_written.fetch_add(text.len() as u64, Relaxed);
        Ok(file.extraction().write(text.as_le_slice(&store))?)
    })
}

/// Gives a workspace the extractors that this build has.
pub(super) fn add_built_in(parsers: &Parsers, mut workspace: WorkspaceBuilder) -> WorkspaceBuilder {
    // Compressed archives are among them only so that a caller hears why they are not read.
    for (glob, embedded) in [(compressed_glob(), &DECOMPRESSOR), (DOCUMENT_GLOB.into(), &DOCUMENTS)] {
        if let Some(embedded) = *embedded {
            let extractor = WasmExtractor::new(parsers, Code::BuiltIn(embedded), embedded.hash.into());
            workspace = workspace.extractor([glob], extractor);
        }
    }
    workspace
}

impl WasmExtractor {
    pub(super) fn load(parsers: &Parsers, wasm: Vec<u8>) -> Result<Self, SandboxError> {
        let hash = crate::compile::key(&wasm);
        let this = Self::new(parsers, Code::Untrusted(hash, wasm.into()), hash);
        let unavailable = |error: Error| SandboxError::Unavailable(error.to_string());
        let (_, linked) = this.linked(&Cancel::new()).map_err(unavailable)?;
        match bindings::ExtractorPre::new(linked?) {
            Ok(_) => Ok(this),
            Err(cause) => {
                Err(SandboxError::invalid(format!("it is not a `transom:fs/extractor`: {cause:#}")))
            }
        }
    }

    /// The limits are part of its identity, since a file that is too slow under one has text under another.
    fn new(parsers: &Parsers, code: Code, hash: blake3::Hash) -> Self {
        let identity = format!("{hash} {:?} {}", parsers.extract_time, parsers.memory).into();
        Self { parsers: parsers.clone(), code, identity }
    }

    fn linked(
        &self,
        cancel: &Cancel,
    ) -> Result<(&'static Engine, Result<InstancePre<State>, SandboxError>), Error> {
        let engine = self.parsers.engine()?;
        let linked = match &self.code {
            Code::BuiltIn(embedded) => Ok(engine.built_in(Some(*embedded), "documents", cancel)?),
            Code::Untrusted(hash, wasm) => engine.untrusted(*hash, wasm, cancel)?,
        };
        Ok((engine, linked))
    }
}

impl Extractor for WasmExtractor {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn extract(&self, file: Box<dyn Extraction>) -> Result<(), ExtractError> {
        let (cancel, size) = (file.cancel().clone(), file.size());
        let unavailable = |cause: &dyn std::fmt::Display| match cancel.check() {
            Ok(()) => ExtractError::Unavailable(cause.to_string()),
            Err(_) => ExtractError::Stopped,
        };
        let (engine, linked) = self.linked(&cancel).map_err(|error| unavailable(&error))?;
        let linked = linked.map_err(|error| unavailable(&error))?;
        let extractor = bindings::ExtractorPre::new(linked).map_err(|error| unavailable(&error))?;

        let file = Arc::new(OpenFile {
            extraction: file.into(),
            size,
            bytes_read: 0.into(),
            bytes_written: 0.into(),
        });
        let for_file = usize::try_from(size).unwrap_or(usize::MAX).saturating_mul(MEMORY_PER_BYTE);
        let charged = file.clone();
        let mut store = engine.store_charged_by(
            move |total| charged.extraction().reserve_memory(total).map_err(|_| Error::Cancelled),
            self.parsers.memory.saturating_add(for_file),
        );
        store.data_mut().file = Some(file.clone());

        let time = || self.parsers.extract_time.saturating_add(file.time_earned());
        let call = async { extractor.instantiate_async(&mut store).await?.call_extract(&mut store).await };
        let result = engine.finish_within(&cancel, time, call);
        let memory = &store.data().memory;
        Err(match result {
            Ok(Ok(())) => return Ok(()),
            Err(Stop::Query(_)) => ExtractError::Stopped,
            Err(Stop::Slow) => ExtractError::TooSlow,
            Err(Stop::Trap(trap)) if let Some(refusal) = crate::engine::memory_refusal(&trap) => {
                unavailable(&refusal)
            }
            // A parser that is refused memory may crash, or may blame the file.
            Ok(Err(Failure::Damaged(_))) | Err(Stop::Trap(_))
                if let Some(why) = memory.describe_shortage() =>
            {
                if memory.is_over_own_limit() {
                    ExtractError::TooLarge
                } else {
                    unavailable(&why)
                }
            }
            Err(Stop::Trap(trap)) => {
                ExtractError::Damaged(format!("its extractor crashed: {}", describe_trap(&trap)))
            }
            Ok(Err(Failure::OtherFormat)) => ExtractError::OtherFormat,
            Ok(Err(Failure::Encrypted)) => ExtractError::Encrypted,
            Ok(Err(Failure::NoText)) => ExtractError::NoText,
            Ok(Err(Failure::Archive)) => ExtractError::Archive,
            Ok(Err(Failure::Damaged(why))) => ExtractError::Damaged(format!("{why:.500}")),
        })
    }
}
