//! `wasi:http`, with no network behind it.
//!
//! Toolchains import it whether or not a guest uses it, so it must link. A guest can build a request
//! with wasmtime's own types, and sending one fails with `HTTP-request-denied`. The library is built
//! without its client, so there is no code that could connect.
//!
//! The library would hold strings of any length for each of a guest's handles. Since no request is
//! ever sent, its parts are kept small, and what is written to its body is thrown away.

use wasmtime::component::{Linker, LinkerInstance, Resource};
use wasmtime_wasi::p2::pipe::SinkOutputStream;
use wasmtime_wasi_http::p2::bindings::http::outgoing_handler;
use wasmtime_wasi_http::p2::bindings::http::types::{
    self, HostOutgoingBody, HostOutgoingRequest, Method, OutgoingBody, OutgoingRequest,
};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttp, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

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
}

impl Default for Http {
    fn default() -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(HEADER_BYTES);
        Self { context, hooks: NoClient }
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
    bound_requests(&mut linker.instance(TYPES)?)?;
    linker.allow_shadowing(false);
    Ok(())
}

/// Replaces the functions by which a guest could make the host hold much.
fn bound_requests(types: &mut LinkerInstance<'_, State>) -> wasmtime::Result<()> {
    type Request = Resource<OutgoingRequest>;
    let is_long = |part: &str| part.len() > PART_BYTES;
    types.func_wrap(
        "[method]outgoing-request.set-method",
        move |mut store, (request, method): (Request, Method)| {
            Ok((match &method {
                Method::Other(name) if is_long(name) => Err(()),
                _ => view(store.data_mut()).set_method(request, method)?,
            },))
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-authority",
        move |mut store, (request, part): (Request, Option<String>)| {
            Ok((match part.as_deref().is_some_and(is_long) {
                true => Err(()),
                false => view(store.data_mut()).set_authority(request, part)?,
            },))
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-path-with-query",
        move |mut store, (request, part): (Request, Option<String>)| {
            Ok((match part.as_deref().is_some_and(is_long) {
                true => Err(()),
                false => view(store.data_mut()).set_path_with_query(request, part)?,
            },))
        },
    )?;
    types.func_wrap("[method]outgoing-body.write", |mut store, (body,): (Resource<OutgoingBody>,)| {
        let stream = view(store.data_mut()).write(body)?;
        if let Ok(stream) = &stream {
            *store.data_mut().table.get_mut(stream)? = Box::new(SinkOutputStream);
        }
        Ok((stream,))
    })
}
