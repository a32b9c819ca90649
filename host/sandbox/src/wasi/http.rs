//! `wasi:http`, with no network behind it.
//!
//! Toolchains import it whether or not a guest uses it, so it must link. A guest can build a request
//! with wasmtime's own types, and sending one fails with `HTTP-request-denied`. The library is built
//! without its client, so there is no code that could connect.
//!
//! The library would hold strings of any length for each of a guest's handles. Since no request is
//! ever sent, its parts are kept small, and its body and trailers are thrown away. What
//! remains counts toward the guest's memory: see `http_memory`.

use wasmtime::component::{ComponentNamedList, Lift, Linker, LinkerInstance, Lower, Resource};
use wasmtime_wasi::p2::pipe::SinkOutputStream;
use wasmtime_wasi_http::p2::HeaderResult;
use wasmtime_wasi_http::p2::bindings::http::outgoing_handler;
use wasmtime_wasi_http::p2::bindings::http::types::{
    self, HostFields, HostOutgoingBody, HostOutgoingRequest, HostOutgoingResponse, Method, OutgoingRequest,
};
use wasmtime_wasi_http::{
    Error, FieldMap, RequestOptions, WasiBody, WasiHttp, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

use super::http_memory::{HttpMemory, count_call};
use crate::run::State;

/// The interface as the library names it. Guests' imports of any 0.2 version match it.
const TYPES: &str = "wasi:http/types@0.2.12";
/// One set of headers, with the host's own overhead for each.
pub(crate) const HEADER_BYTES: usize = 8 << 10;
/// A request's method, its authority, and its path with the query.
const PART_BYTES: usize = 2 << 10;

/// A store's `wasi:http` state.
pub(crate) struct Http {
    context: WasiHttpCtx,
    hooks: NoClient,
    pub(super) memory: HttpMemory,
}

impl Default for Http {
    fn default() -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(HEADER_BYTES);
        Self { context, hooks: NoClient, memory: HttpMemory::default() }
    }
}

struct NoClient;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for NoClient {
    fn send_request(
        &mut self,
        _: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}

fn view(state: &mut State) -> WasiHttpCtxView<'_> {
    WasiHttpCtxView { hooks: &mut state.http.hooks, ctx: &mut state.http.context, table: &mut state.table }
}

pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    outgoing_handler::add_to_linker::<_, WasiHttp>(linker, view)?;
    types::add_to_linker::<_, WasiHttp>(linker, &Default::default(), view)?;
    linker.allow_shadowing(true);
    let types = &mut linker.instance(TYPES)?;
    bound_headers(types)?;
    bound_requests(types)?;
    bound_bodies(types)?;
    linker.allow_shadowing(false);
    Ok(())
}

/// Replaces a function with `call`, and counts what it may have added toward the guest's memory.
fn replace<Arguments, Answer>(
    types: &mut LinkerInstance<'_, State>,
    name: &str,
    call: fn(&mut WasiHttpCtxView<'_>, Arguments) -> wasmtime::Result<Answer>,
) -> wasmtime::Result<()>
where
    Arguments: ComponentNamedList + Lift + 'static,
    Answer: Lower + 'static,
{
    types.func_wrap_async(name, move |mut store, arguments| {
        Box::new(async move {
            let answer = call(&mut view(store.data_mut()), arguments)?;
            count_call(store.data_mut()).await?;
            Ok((answer,))
        })
    })
}

/// Separates the errors that a guest is told of from those that trap.
fn for_guest<T>(result: HeaderResult<T>) -> wasmtime::Result<Result<T, types::HeaderError>> {
    result.map(Ok).or_else(|error| error.downcast().map(Err))
}

/// Follows a change that may have removed headers. A map keeps their room, which cannot be measured.
fn shrink_to_fit(http: &mut WasiHttpCtxView<'_>, id: u32, change: HeaderResult<()>) -> HeaderResult<()> {
    change?;
    let fields = http.table.get_mut(&Resource::<FieldMap>::new_borrow(id))?;
    for (name, value) in std::mem::replace(fields, FieldMap::new_mutable(HEADER_BYTES)).iter() {
        fields.append_raw(name.clone(), value.clone())?;
    }
    Ok(())
}

fn bound_headers(types: &mut LinkerInstance<'_, State>) -> wasmtime::Result<()> {
    type Fields = Resource<FieldMap>;
    replace(types, "[static]fields.from-list", |http, (entries,)| for_guest(http.from_list(entries)))?;
    replace(types, "[method]fields.clone", |http, (fields,)| HostFields::clone(http, fields))?;
    replace(types, "[method]fields.append", |http, (fields, name, value)| {
        for_guest(http.append(fields, name, value))
    })?;
    replace(types, "[method]fields.set", |http, (fields, name, values): (Fields, _, _)| {
        let (id, change) = (fields.rep(), http.set(fields, name, values));
        for_guest(shrink_to_fit(http, id, change))
    })?;
    replace(types, "[method]fields.delete", |http, (fields, name): (Fields, _)| {
        let (id, change) = (fields.rep(), http.delete(fields, name));
        for_guest(shrink_to_fit(http, id, change))
    })
}

fn bound_requests(types: &mut LinkerInstance<'_, State>) -> wasmtime::Result<()> {
    fn is_long(part: &str) -> bool {
        part.len() > PART_BYTES
    }
    type Part = (Resource<OutgoingRequest>, Option<String>);
    replace(types, "[method]outgoing-request.set-method", |http, (request, method)| match &method {
        Method::Other(name) if is_long(name) => Ok(Err(())),
        _ => http.set_method(request, method),
    })?;
    replace(types, "[method]outgoing-request.set-authority", |http, (request, part): Part| {
        if part.as_deref().is_some_and(is_long) { Ok(Err(())) } else { http.set_authority(request, part) }
    })?;
    replace(types, "[method]outgoing-request.set-path-with-query", |http, (request, part): Part| {
        if part.as_deref().is_some_and(is_long) {
            Ok(Err(()))
        } else {
            http.set_path_with_query(request, part)
        }
    })
}

fn bound_bodies(types: &mut LinkerInstance<'_, State>) -> wasmtime::Result<()> {
    replace(types, "[method]outgoing-request.body", |http, (of,)| HostOutgoingRequest::body(http, of))?;
    replace(types, "[method]outgoing-response.body", |http, (of,)| HostOutgoingResponse::body(http, of))?;
    replace(types, "[method]outgoing-body.write", |http, (body,)| {
        let stream = http.write(body)?;
        if let Ok(stream) = &stream {
            *http.table.get_mut(stream)? = Box::new(SinkOutputStream);
        }
        Ok(stream)
    })?;
    replace(
        types,
        "[static]outgoing-body.finish",
        |http, (body, trailers): (_, Option<Resource<FieldMap>>)| {
            trailers.map(|trailers| http.table.delete(trailers)).transpose()?;
            http.finish(body, None).map(Ok).or_else(|error| error.downcast().map(Err))
        },
    )
}
