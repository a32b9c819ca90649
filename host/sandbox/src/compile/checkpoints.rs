//! Makes a guest interruptible after every call.
//!
//! Wasmtime looks at the clock on entry to a function or a loop, and before a bulk operation. A long
//! row of calls to the host has none of these, and nor has the way back out of a deep recursion, so
//! either could run for minutes past its deadline. An empty loop after each call closes the gap.

use wasm_encoder::{ComponentSectionId, Encode, SectionId};
use wasmparser::{BinaryReader, CodeSectionReader, FunctionBody, Operator};

use super::sections::{MODULE_HEADER, Sections};

/// `loop end`, which is valid anywhere and changes no label.
const CHECKPOINT: [u8; 3] = [0x03, 0x40, 0x0b];

/// Takes a module or a component.
pub(super) fn add(binary: &[u8]) -> wasmparser::Result<Vec<u8>> {
    let nested = [ComponentSectionId::CoreModule as u8, ComponentSectionId::Component as u8];
    let mut sections = Sections::read(binary)?;
    for (id, contents) in &mut sections.list {
        match binary.starts_with(MODULE_HEADER) {
            true if *id == SectionId::Code as u8 => *contents = add_to_code(contents)?,
            false if nested.contains(id) => *contents = add(contents)?,
            _ => {}
        }
    }
    Ok(sections.finish())
}

fn add_to_code(section: &[u8]) -> wasmparser::Result<Vec<u8>> {
    let (bodies, mut code) = (CodeSectionReader::new(BinaryReader::new(section, 0))?, Vec::new());
    bodies.count().encode(&mut code);
    for body in bodies {
        add_to_body(section, &body?)?.encode(&mut code);
    }
    Ok(code)
}

fn add_to_body(section: &[u8], body: &FunctionBody<'_>) -> wasmparser::Result<Vec<u8>> {
    let (mut operators, mut copied, mut checked) =
        (body.get_operators_reader()?, body.range().start, Vec::new());
    while !operators.eof() {
        if let Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } =
            operators.read()?
        {
            let end = operators.original_position();
            checked.extend_from_slice(&section[copied..end]);
            checked.extend(CHECKPOINT);
            copied = end;
        }
    }
    checked.extend_from_slice(&section[copied..body.range().end]);
    Ok(checked)
}
