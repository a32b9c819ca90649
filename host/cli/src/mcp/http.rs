//! Streamable HTTP: the listener, its connections, and their draining.
//!
//! Each connection holds a descriptor, so their number is bounded, and by no more than leaves the
//! queries theirs. When a client is waiting for one, connections that are idle are asked to close.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Body;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::endpoint::Endpoint;
use super::handler::Handler;
use super::open_files::OpenFiles;
use super::token::Token;
use crate::args::HttpFlags;
use transom_tools::Failure;

/// Beyond those that have a request. More wait to be accepted.
const IDLE_CONNECTIONS: u32 = 512;
/// For the next request's headers. A load balancer should be the one to close an idle connection,
/// and most do so after a minute.
const IDLE_TIME: Duration = Duration::from_secs(75);
/// How long a connection may be idle while others wait for room, if its last request was served.
const CROWDED_IDLE_TIME: Duration = Duration::from_secs(5);
/// The same for one that has sent no request or was refused, as one with no token always is.
const CROWDED_UNSERVED_TIME: Duration = Duration::from_millis(500);
const HEADER_BYTES: usize = 64 << 10;
/// Added to the time limit of a call, for its answer to be sent.
const DRAIN_MARGIN: Duration = Duration::from_secs(2);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(super) async fn serve(
    handler: Arc<Handler>,
    address: SocketAddr,
    token: Token,
    flags: HttpFlags,
    open_files: OpenFiles,
    stop: impl Future<Output = ()>,
) -> Result<(), Failure> {
    let unusable = |error| Failure::other(format!("cannot listen on {address}: {error}"));
    let listener = TcpListener::bind(address).await.map_err(unusable)?;
    tracing::info!("listening on http://{}/mcp", listener.local_addr().map_err(unusable)?);
    if address.ip().is_unspecified() && flags.allow_host.is_empty() {
        tracing::warn!("only requests for a loopback name will be served; name others with --allow-host");
    }
    let drain_time = handler.calls.host().limits().timeout.saturating_add(DRAIN_MARGIN);
    let wanted = IDLE_CONNECTIONS + u32::from(flags.max_requests.get());
    let most = wanted.min(open_files.connections());
    if most < wanted {
        tracing::info!("the limit on open files (`ulimit -n`) leaves room for {most} connections at once");
    }
    let connections = Arc::new(Semaphore::new(most as usize));
    let server = Arc::new(Server {
        endpoint: Endpoint::new(handler, address.ip(), token, flags),
        draining: CancellationToken::new(),
        crowded: Notify::new(),
    });
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let (permit, server) = (server.make_room(&connections).await, server.clone());
                    tokio::spawn(async move { (server.serve_connection(stream).await, permit) });
                }
                Err(error) => {
                    tracing::warn!("a connection cannot be accepted: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    tracing::info!("finishing the requests under way");
    server.draining.cancel();
    _ = tokio::time::timeout(drain_time, connections.acquire_many(most)).await;
    Ok(())
}

/// What the connections share.
struct Server {
    endpoint: Endpoint,
    draining: CancellationToken,
    /// Notified again and again while a client waits for room.
    crowded: Notify,
}

impl Server {
    async fn make_room(&self, connections: &Arc<Semaphore>) -> Option<OwnedSemaphorePermit> {
        loop {
            match tokio::time::timeout(ACCEPT_PAUSE, connections.clone().acquire_owned()).await {
                Ok(permit) => return permit.ok(),
                Err(_) => self.crowded.notify_waiters(),
            }
        }
    }

    async fn serve_connection(&self, stream: TcpStream) {
        _ = stream.set_nodelay(true);
        // When it may be closed to make room. None while a request is under way.
        let expendable_at = Mutex::new(Some(Instant::now() + CROWDED_UNSERVED_TIME));
        let expendable_at = || expendable_at.lock().unwrap_or_else(PoisonError::into_inner);
        let service = service_fn(|request: hyper::Request<_>| async {
            *expendable_at() = None;
            let response = self.endpoint.answer(request.map(Body::new)).await;
            let idle_time =
                if response.status().is_success() { CROWDED_IDLE_TIME } else { CROWDED_UNSERVED_TIME };
            *expendable_at() = Some(Instant::now() + idle_time);
            Ok::<_, Infallible>(response)
        });
        let mut options = http1::Builder::new();
        options.timer(TokioTimer::new()).header_read_timeout(IDLE_TIME).max_buf_size(HEADER_BYTES);
        let mut connection = pin!(options.serve_connection(TokioIo::new(stream), service));
        loop {
            tokio::select! {
                biased;
                _ = &mut connection => return,
                () = self.draining.cancelled() => break,
                () = self.crowded.notified() => {
                    if expendable_at().is_some_and(|at| at <= Instant::now()) {
                        return;
                    }
                }
            }
        }
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
}
