//! Makes a guest interruptible where wasmtime would not.
//!
//! Wasmtime looks at the clock on entry to a function or a loop, and before a bulk operation. A long
//! row of calls to the host has none of these. Nor has the way back out of a deep recursion, by
//! returning or by throwing, nor a row of allocations that each start a garbage collection. Any of
//! them could run for minutes past its deadline. An empty loop at each such point closes the gap.

use wasmparser::Operator;

use super::sections::{Result, Sections};

/// `loop end`, which is valid anywhere and changes no label.
const CHECKPOINT: &[u8] = &[0x03, 0x40, 0x0b];

pub(super) fn add(module: &mut Sections) -> Result<()> {
    module.map_instructions(|operator, bytes, code| {
        let parts = match operator {
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } => {
                [bytes, CHECKPOINT]
            }
            Operator::Throw { .. }
            | Operator::ThrowRef
            | Operator::StructNew { .. }
            | Operator::StructNewDefault { .. }
            | Operator::ArrayNew { .. }
            | Operator::ArrayNewDefault { .. }
            | Operator::ArrayNewFixed { .. }
            | Operator::ArrayNewData { .. }
            | Operator::ArrayNewElem { .. } => [CHECKPOINT, bytes],
            _ => [bytes, &[]],
        };
        parts.iter().for_each(|part| code.extend_from_slice(part));
    })
}
