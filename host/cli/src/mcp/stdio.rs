//! One client, on standard input and output.

use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio_util::sync::CancellationToken;

use super::handler::Handler;
use crate::failure::Failure;

/// How long calls may go on once the input has ended. It lets requests be piped in, and is less
/// than clients wait before they send a signal.
const GRACE: Duration = Duration::from_secs(1);

pub(super) async fn serve(handler: Arc<Handler>, stop: impl Future<Output = ()>) -> Result<(), Failure> {
    let ((input, output), gone) = (rmcp::transport::io::stdio_pipes(), CancellationToken::new());
    let transport = Watched { inner: AsyncRwTransport::new_server(input, output), gone: gone.clone() };
    let session = async {
        match rmcp::serve_server(handler, transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(Failure::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Failure::other(format!("the handshake failed: {error}"))),
        }
    };
    let abandoned = async {
        gone.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        ended = session => ended,
        () = abandoned => Ok(()),
        () = stop => Ok(()),
    }
}

/// A transport that tells when its client has gone.
struct Watched<T> {
    inner: T,
    gone: CancellationToken,
}

impl<T: Transport<RoleServer> + 'static> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let (sending, gone) = (self.inner.send(message), self.gone.clone());
        async move { sending.await.inspect_err(|_| gone.cancel()) }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.inner.receive().await;
        if message.is_none() {
            self.gone.cancel();
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
