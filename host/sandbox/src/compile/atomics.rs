//! Lets a module that was built for threads run on one.
//!
//! Wasmtime gives shared memories no security fixes, and its limiter does not see them grow. So the
//! engine never makes one: each is rewritten as an ordinary memory, on which atomic instructions
//! work as well. Only `memory.atomic.wait` would trap there, so it becomes a call to a function that
//! does what a wait does when no other thread exists: it compares, and sleeps out its time.
//!
//! That function sleeps by calling the host through a global, since a new import would move every
//! function's index. The host cannot reach the globals inside a component. There the global stays
//! null, and a wait that would block traps, as it does on a browser's main thread.

use std::collections::HashMap;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    BlockType, ConstExpr, EntityType, ExportKind, Function, GlobalType, HeapType, InstructionSink, MemArg,
    RefType, SectionId, ValType,
};
use wasmparser::{ImportSectionReader, MemorySectionReader, Operator, TypeRef};

use super::sections::{Result, Sections, encoded, function_type};

/// The global that the host sets to a function that sleeps for some nanoseconds, or for ever if
/// they are negative.
pub(crate) const SLEEP_EXPORT: &str = "transom:sleep";

/// What a wait gives.
const NOT_EQUAL: i32 = 1;
const TIMED_OUT: i32 = 2;

/// `is_whole_guest` is false for a module inside a component.
pub(super) fn unshare(module: &mut Sections, is_whole_guest: bool) -> Result<()> {
    let (mut imports, mut memories, mut is_shared) = (Vec::new(), Vec::new(), false);
    let mut unshared = |memory: wasmparser::MemoryType| {
        is_shared |= memory.shared;
        RoundtripReencoder.memory_type(wasmparser::MemoryType { shared: false, ..memory })
    };
    for import in ImportSectionReader::new(module.section(SectionId::Import))?.into_imports() {
        let import = import?;
        let type_ = match import.ty {
            // A threaded program imports its memory, so that each thread's instance can be given the same.
            TypeRef::Memory(memory) if memory.shared && is_whole_guest => {
                memories.push(encoded(&[&unshared(memory)?]));
                continue;
            }
            TypeRef::Memory(memory) => EntityType::Memory(unshared(memory)?),
            other => RoundtripReencoder.entity_type(other)?,
        };
        imports.push(encoded(&[&import.module, &import.name, &type_]));
    }
    for memory in MemorySectionReader::new(module.section(SectionId::Memory))? {
        memories.push(encoded(&[&unshared(memory?)?]));
    }
    if !is_shared {
        return Ok(());
    }
    module.replace(SectionId::Import, &imports);
    module.replace(SectionId::Memory, &memories);
    replace_waits(module, is_whole_guest)
}

/// One form of the wait instruction. Its address's offset and memory are part of the instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Wait {
    is_64_bits: bool,
    offset: u64,
    memory: u32,
}

fn replace_waits(module: &mut Sections, is_whole_guest: bool) -> Result<()> {
    let counts = module.counts()?;
    let (sleep_type, sleep_global) = (counts.types, counts.globals);

    let (mut waits, mut indexes) = (Vec::new(), HashMap::new());
    module.map_instructions(|operator, bytes, code| {
        let (is_64_bits, memarg) = match operator {
            Operator::MemoryAtomicWait32 { memarg } => (false, memarg),
            Operator::MemoryAtomicWait64 { memarg } => (true, memarg),
            _ => return code.extend_from_slice(bytes),
        };
        let wait = Wait { is_64_bits, offset: memarg.offset, memory: memarg.memory };
        let index = *indexes.entry(wait).or_insert_with(|| {
            waits.push(wait);
            counts.functions + waits.len() as u32 - 1
        });
        InstructionSink::new(code).call(index);
    })?;

    let wait_type = |value| function_type(&[ValType::I32, value, ValType::I64], &[ValType::I32]);
    let types = [function_type(&[ValType::I64], &[])?, wait_type(ValType::I32)?, wait_type(ValType::I64)?];
    module.append(SectionId::Type, &types)?;
    let declared = waits.iter().map(|wait| encoded(&[&(sleep_type + 1 + u32::from(wait.is_64_bits))]));
    module.append(SectionId::Function, &declared.collect::<Vec<_>>())?;
    let bodies = waits.iter().map(|&wait| encoded(&[&wait_function(wait, sleep_type, sleep_global)]));
    module.append(SectionId::Code, &bodies.collect::<Vec<_>>())?;

    let heap_type = HeapType::Concrete(sleep_type);
    let global =
        GlobalType { val_type: RefType { nullable: true, heap_type }.into(), mutable: true, shared: false };
    module.append(SectionId::Global, &[encoded(&[&global, &ConstExpr::ref_null(heap_type)])])?;
    if is_whole_guest {
        module.append(SectionId::Export, &[encoded(&[&SLEEP_EXPORT, &ExportKind::Global, &sleep_global])])?;
    }
    Ok(())
}

fn wait_function(wait: Wait, sleep_type: u32, sleep_global: u32) -> Function {
    let (address, expected, timeout) = (0, 1, 2);
    let memarg =
        MemArg { offset: wait.offset, align: 2 + u32::from(wait.is_64_bits), memory_index: wait.memory };
    let mut function = Function::new([]);
    let mut code = function.instructions();

    code.local_get(expected).local_get(address);
    match wait.is_64_bits {
        true => code.i64_atomic_load(memarg).i64_ne(),
        false => code.i32_atomic_load(memarg).i32_ne(),
    };
    code.if_(BlockType::Empty).i32_const(NOT_EQUAL).return_().end();
    code.local_get(timeout).i64_eqz().if_(BlockType::Empty).i32_const(TIMED_OUT).return_().end();

    // With no way to sleep, the original instruction gives the trap that says what happened.
    code.global_get(sleep_global).ref_is_null().if_(BlockType::Empty);
    code.local_get(address).local_get(expected).local_get(timeout);
    match wait.is_64_bits {
        true => code.memory_atomic_wait64(memarg),
        false => code.memory_atomic_wait32(memarg),
    };
    code.return_().end();

    code.local_get(timeout).global_get(sleep_global).call_ref(sleep_type).i32_const(TIMED_OUT).end();
    function
}
