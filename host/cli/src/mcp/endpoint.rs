//! What an HTTP request must pass before rmcp sees it: the token, the bound on requests at once,
//! and the limits on its body.
//!
//! Before protocol 2026-07-28, a client cancels with a second request that names the first by a
//! number, which other clients use too. So the handshake gives each a random label, as its session
//! id. Nothing is kept under a label but its calls under way, and any replica takes any label.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use rmcp::model::RequestId;
use rmcp::transport::common::server_side_http::session_id;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::handler::Handler;
use super::header::MessageHeader;
use super::token::Token;
use crate::args::HttpFlags;
use transom_tools::tools::NAMES;
use transom_tools::{Status, check_values};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const LABEL: &str = "mcp-session-id";
const CANCELLATION: &str = "notifications/cancelled";
/// What is read of a request while the server is full, in case it is one that may still pass.
const SMALL_REQUEST_BYTES: usize = 4 << 10;
/// Each tool's reserved places are this fraction of the requests at once.
const RESERVED_FRACTION: usize = 8;
const BODY_TIME: Duration = Duration::from_secs(30);

type CallName = (HeaderValue, RequestId);

pub(super) struct Endpoint {
    handler: Arc<Handler>,
    service: StreamableHttpService<Arc<Handler>, NeverSessionManager>,
    token: Token,
    body_bytes: usize,
    requests: Semaphore,
    /// A few places that are each tool's own, so that a flood of one tool cannot shut out the others.
    reserved: HashMap<&'static str, Semaphore>,
    under_way: Mutex<HashMap<CallName, CancellationToken>>,
}

impl Endpoint {
    pub(super) fn new(handler: Arc<Handler>, own_address: IpAddr, token: Token, flags: HttpFlags) -> Self {
        let own = Some(own_address).filter(|address| !address.is_unspecified()).map(|ip| ip.to_string());
        let hosts =
            flags.allow_host.iter().map(ToString::to_string).chain(own).chain(LOOPBACK.map(Into::into));
        let origins = flags.allow_origin.into_iter().chain(LOOPBACK.map(|host| format!("http://{host}:*")));
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_hosts(hosts)
            .with_allowed_origins(origins)
            .with_max_request_body_bytes(flags.max_body);
        let (shared, reserved) = (handler.clone(), usize::from(flags.max_requests.get()) / RESERVED_FRACTION);
        Self {
            handler,
            service: StreamableHttpService::new(move || Ok(shared.clone()), Arc::default(), config),
            token,
            body_bytes: flags.max_body,
            requests: Semaphore::new(flags.max_requests.get().into()),
            reserved: NAMES.map(|tool| (tool, Semaphore::new(reserved))).into(),
            under_way: Mutex::default(),
        }
    }

    pub(super) async fn answer(&self, request: Request) -> Response {
        match request.uri().path() {
            "/health" if matches!(*request.method(), Method::GET | Method::HEAD) => {
                let workspace = self.handler.calls.host().workspace();
                let mut health = json!({ "status": "ok", "index": workspace.index_status() });
                // The size of the tree is only for those who may search it.
                if self.token.is_in(request.headers())
                    && let Some(coverage) = Status::of(workspace).coverage
                {
                    health["coverage"] = json!(coverage);
                }
                ([(CONTENT_TYPE, "application/json")], health.to_string()).into_response()
            }
            _ if !self.token.is_in(request.headers()) => {
                let why = "the bearer token is missing or wrong\n";
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], why).into_response()
            }
            "/mcp" | "/mcp/" => self.admit(request).await,
            _ => (StatusCode::NOT_FOUND, "the endpoint is /mcp\n").into_response(),
        }
    }

    async fn admit(&self, request: Request) -> Response {
        let (permit, (head, body)) = (self.requests.try_acquire(), request.into_parts());
        let body = read(body, if permit.is_ok() { self.body_bytes } else { SMALL_REQUEST_BYTES }).await;
        let MessageHeader { id, method, params } = MessageHeader::of(body.as_deref().unwrap_or_default());
        // A call takes a reserved place even while there are others, so a tool that fills the server
        // has none left.
        let tool = params.as_ref().and_then(|params| params.tool.as_deref());
        let reserved = tool.and_then(|tool| self.reserved.get(tool)?.try_acquire().ok());
        if permit.is_err() && reserved.is_none() && (method != CANCELLATION || id.is_some()) {
            let why = "the server has all the requests that it takes at once; try again shortly\n";
            return (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], why).into_response();
        }
        let body = match body {
            Ok(body) => Body::from(body),
            Err(refusal) => return refusal.into_response(),
        };
        let label = head.headers.get(LABEL).cloned();
        let served = async { self.service.handle(Request::from_parts(head, body)).await.map(Body::new) };
        if let Some(name) = label.clone().zip(id) {
            let call = CancellableCall::new(self, name);
            return call
                .stop
                .run_until_cancelled(served)
                .await
                .unwrap_or(StatusCode::ACCEPTED.into_response());
        }
        let mut response = served.await;
        match &*method {
            _ if !response.status().is_success() => {}
            "initialize" if let Ok(label) = session_id().parse() => {
                _ = response.headers_mut().insert(LABEL, label)
            }
            CANCELLATION => {
                let name = label.zip(params.and_then(|params| params.cancelled_id));
                name.and_then(|name| self.under_way().remove(&name)).inspect(|stop| stop.cancel());
            }
            _ => {}
        }
        response
    }

    fn under_way(&self) -> MutexGuard<'_, HashMap<CallName, CancellationToken>> {
        self.under_way.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn read(body: Body, most: usize) -> Result<Bytes, (StatusCode, String)> {
    let too_large =
        || (StatusCode::PAYLOAD_TOO_LARGE, format!("over the limit of {most} bytes in a request\n"));
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    let too_slow = |_| (StatusCode::REQUEST_TIMEOUT, "the request's body took too long to arrive\n".into());
    let body = tokio::time::timeout(BODY_TIME, axum::body::to_bytes(body, most)).await.map_err(too_slow)?;
    let body = body.map_err(|_| too_large())?;
    check_values(&body).map_err(|error| (StatusCode::PAYLOAD_TOO_LARGE, format!("{error}\n")))?;
    Ok(body)
}

/// A call that can be cancelled by name until this is dropped.
struct CancellableCall<'a> {
    endpoint: &'a Endpoint,
    name: CallName,
    stop: CancellationToken,
}

impl<'a> CancellableCall<'a> {
    fn new(endpoint: &'a Endpoint, name: CallName) -> Self {
        let stop = endpoint.under_way().entry(name.clone()).or_default().clone();
        Self { endpoint, name, stop }
    }
}

impl Drop for CancellableCall<'_> {
    fn drop(&mut self) {
        self.endpoint.under_way().remove(&self.name);
    }
}
