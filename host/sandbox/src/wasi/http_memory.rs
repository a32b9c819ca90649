//! Counts what a guest's HTTP resources hold on the host as part of the guest's own memory.
//!
//! Headers move between resources inside the library, where we cannot follow them. So the guest's
//! handles are measured afresh after every few calls that could have made them hold more. As with a
//! linear memory, the charge is the most that they have held so far.

use std::any::Any;

use wasmtime_wasi_http::FieldMap;
use wasmtime_wasi_http::p2::bindings::http::types::{
    Method, OutgoingBody, OutgoingRequest, OutgoingResponse,
};

use crate::run::State;

/// What a header takes beside its text, with its share of the map's spare room.
const HEADER_OVERHEAD: usize = 384;
/// The channel between a body and its request or response. Either end keeps it.
const BODY_BYTES: usize = 2 << 10;
/// The calls between two measurements. None can add more than one full set of headers.
const CALLS_UNMEASURED: usize = 16;
/// One more call goes unmeasured for each this many bytes, since measuring takes longer with more.
const BYTES_PER_FURTHER_CALL: usize = 512 << 10;

#[derive(Default)]
pub(super) struct HttpMemory {
    charged: usize,
    calls_unmeasured: usize,
}

/// Follows each call that can add to what is held. It fails if the guest has no memory left for that.
pub(super) async fn count_call(state: &mut State) -> wasmtime::Result<()> {
    let HttpMemory { charged, calls_unmeasured } = &mut state.http.memory;
    *calls_unmeasured += 1;
    if *calls_unmeasured < CALLS_UNMEASURED + *charged / BYTES_PER_FURTHER_CALL {
        return Ok(());
    }
    *calls_unmeasured = 0;
    let held: usize = state.table.iter_mut().map(|resource| resource_bytes(resource)).sum();
    if held > *charged {
        wasmtime::ensure!(state.memory.grow(held - *charged).await, "no memory is left for HTTP requests");
        *charged = held;
    }
    Ok(())
}

fn resource_bytes(resource: &dyn Any) -> usize {
    let body_bytes = |has_body: bool| if has_body { BODY_BYTES } else { 0 };
    if let Some(fields) = resource.downcast_ref::<FieldMap>() {
        header_bytes(fields)
    } else if let Some(request) = resource.downcast_ref::<OutgoingRequest>() {
        let method = if let Method::Other(name) = &request.method { Some(name) } else { None };
        let parts = [method, request.authority.as_ref(), request.path_with_query.as_ref()];
        let part_bytes: usize = parts.into_iter().flatten().map(String::len).sum();
        header_bytes(&request.headers) + part_bytes + body_bytes(request.body.is_some())
    } else if let Some(response) = resource.downcast_ref::<OutgoingResponse>() {
        header_bytes(&response.headers) + body_bytes(response.body.is_some())
    } else {
        body_bytes(resource.is::<OutgoingBody>())
    }
}

/// A clone counts in full while it still shares its map, since any change to it makes a copy.
fn header_bytes(fields: &FieldMap) -> usize {
    fields.iter().map(|(name, value)| name.as_str().len() + value.len() + HEADER_OVERHEAD).sum()
}
