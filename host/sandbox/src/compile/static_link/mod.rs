//! Links an interpreter's shared libraries into one module.
//!
//! The Python interpreter comes as position-independent libraries, which the component connects each time
//! that it is instantiated. So every static address costs two loads and an addition, every call of the C
//! library goes through an import, and each instance resolves some 2,000 imports and fills a table of 5,000
//! functions. Its snapshot has fixed all those addresses, so that work can be done once, here.
//!
//! `graph` finds what each import is connected to, and `merge` writes the one module. A component is then
//! made of that again, with the same world.

mod graph;
mod library;
mod merge;

use wit_component::{ComponentEncoder, DecodedWasm, StringEncoding, embed_component_metadata};

use super::sections::Result;

/// None if the component has no shared libraries.
pub(super) fn link(component: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some(graph) = graph::Graph::read(component)? else { return Ok(None) };
    let mut module = merge::merge(&graph)?;
    let mut encode = || {
        let DecodedWasm::Component(resolve, world) = wit_component::decode(component)? else {
            return Ok(None);
        };
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        ComponentEncoder::default().module(&module)?.encode().map(Some)
    };
    Ok(encode().map_err(|error| format!("{error:#}"))?)
}
