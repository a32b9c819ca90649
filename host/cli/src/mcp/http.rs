//! Streamable HTTP: the listener, its connections, and their draining.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::gate::Gate;
use super::handler::Handler;
use super::token::Token;
use crate::args::HttpFlags;
use crate::failure::Failure;

/// Beyond those that have a request. More wait to be accepted, so that queries keep their descriptors.
const IDLE_CONNECTIONS: u32 = 512;
/// For the next request's headers. A load balancer should be the one to close an idle connection,
/// and most do so after a minute.
const IDLE_TIME: Duration = Duration::from_secs(75);
const HEADER_BYTES: usize = 64 << 10;
/// Added to the time limit of a call, for its answer to be sent.
const DRAIN_MARGIN: Duration = Duration::from_secs(2);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(super) async fn serve(
    handler: Arc<Handler>,
    address: SocketAddr,
    token: Token,
    flags: HttpFlags,
    stop: impl Future<Output = ()>,
) -> Result<(), Failure> {
    let unusable = |error| Failure::other(format!("cannot listen on {address}: {error}"));
    let listener = TcpListener::bind(address).await.map_err(unusable)?;
    tracing::info!("listening on http://{}/mcp", listener.local_addr().map_err(unusable)?);
    if address.ip().is_unspecified() && flags.allow_host.is_empty() {
        tracing::warn!("only requests for a loopback name will be served; name others with --allow-host");
    }
    let drain_time = handler.host.limits.timeout.saturating_add(DRAIN_MARGIN);
    let most = IDLE_CONNECTIONS + u32::from(flags.max_requests.get());
    let (connections, draining) = (Arc::new(Semaphore::new(most as usize)), CancellationToken::new());
    let gate = Arc::new(Gate::new(handler, address.ip(), token, flags));
    let accept = async {
        while let Ok(place) = connections.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let conversation = converse(stream, gate.clone(), draining.clone());
                    tokio::spawn(async move { (conversation.await, place) });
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
    draining.cancel();
    _ = tokio::time::timeout(drain_time, connections.acquire_many(most)).await;
    Ok(())
}

async fn converse(stream: TcpStream, gate: Arc<Gate>, draining: CancellationToken) {
    _ = stream.set_nodelay(true);
    let service = service_fn(|request: hyper::Request<_>| async {
        Ok::<_, Infallible>(gate.answer(request.map(Body::new)).await)
    });
    let mut options = http1::Builder::new();
    options.timer(TokioTimer::new()).header_read_timeout(IDLE_TIME).max_buf_size(HEADER_BYTES);
    let mut connection = pin!(options.serve_connection(TokioIo::new(stream), service));
    if draining.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
}
