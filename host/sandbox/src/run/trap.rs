//! Says what a trap was, and which limit if it was one.
//!
//! Wasmtime's own messages name neither our limits nor their values, so the ones that stand for a
//! limit are reworded. Any other is passed on, cut and escaped, since it may quote the guest.

use wasmtime::component::ResourceTableError;
use wasmtime::{ThrownException, Trap};
use wasmtime_wasi_http::FieldMapError;

use crate::limits::{CALL_BYTES, CORE_INSTANCES, MEMORIES, OTHER_HANDLES, RANDOM_BYTES, TABLES, WASM_STACK};
use crate::wasi::http::HEADER_BYTES;

pub(crate) fn describe(trap: &wasmtime::Error) -> String {
    let cause = trap.root_cause().to_string();
    match (trap.downcast_ref(), trap.downcast_ref()) {
        (Some(Trap::StackOverflow), _) => {
            format!("stack overflow: over the stack limit of {WASM_STACK} bytes")
        }
        (Some(Trap::AtomicWaitNonSharedMemory), _) => {
            "an atomic wait cannot block in a component, in a module with typed imports, in a `start` \
             function, or on a memory that is not shared"
                .into()
        }
        _ if trap.is::<FieldMapError>() => format!("over the limit of {HEADER_BYTES} bytes of HTTP headers"),
        _ if trap.is::<ThrownException>() => "it threw an exception that nothing caught".into(),
        (_, Some(ResourceTableError::Full)) => format!("over the limit of {OTHER_HANDLES} handles"),
        _ if let Some(refusal) = crate::engine::memory_refusal(trap) => refusal,
        // Wasmtime gives these no type.
        _ if cause.starts_with("too much data") => format!("over the limit of {CALL_BYTES} bytes in a call"),
        _ if cause.contains("memory count too high") => format!("over the limit of {MEMORIES} memories"),
        _ if cause.contains("table count too high") => format!("over the limit of {TABLES} tables"),
        _ if cause.contains("instance count too high") => {
            format!("over the limit of {CORE_INSTANCES} instances")
        }
        _ if cause.starts_with("requested len") => {
            format!("over the limit of {RANDOM_BYTES} random bytes in a call")
        }
        _ => transom_fs::escaped(&format!("{cause:.500}")).into_owned(),
    }
}
