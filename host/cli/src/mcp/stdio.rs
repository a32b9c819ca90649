//! One client, on standard input and output.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio_util::sync::CancellationToken;

use super::glimpse::Glimpse;
use super::handler::Handler;
use crate::failure::Failure;
use crate::json::check_values;

/// How long calls may go on once the input has ended. It lets requests be piped in, and is less
/// than clients wait before they send a signal.
const GRACE: Duration = Duration::from_secs(1);
const LINE_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;

type Refusal = TxJsonRpcMessage<RoleServer>;

pub(super) async fn serve(handler: Arc<Handler>, stop: impl Future<Output = ()>) -> Result<(), Failure> {
    let ((input, output), gone) = (rmcp::transport::io::stdio_pipes(), CancellationToken::new());
    let ((passed, screened), (refuse, refusals)) = (tokio::io::duplex(BUFFER_BYTES), mpsc::channel(1));
    tokio::spawn(screen(input, passed, refuse));
    let inner = AsyncRwTransport::new_server(screened, output).with_max_line_length(LINE_BYTES);
    let transport = Watched { inner, refusals, gone: gone.clone() };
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

/// Passes lines on, but for those of too many values: rmcp would take a hundred times their size.
async fn screen(
    input: impl AsyncRead + Unpin,
    mut passed: DuplexStream,
    refuse: Sender<Refusal>,
) -> io::Result<()> {
    let (mut input, mut is_overlong) = (BufReader::with_capacity(BUFFER_BYTES, input), false);
    loop {
        let mut line = Vec::new();
        if (&mut input).take(LINE_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        // rmcp refuses an overlong line unparsed, so all its pieces pass.
        let is_whole = !std::mem::replace(&mut is_overlong, !line.ends_with(b"\n")) && !is_overlong;
        match check_values(&line) {
            Err(error) if is_whole => {
                let error = ErrorData::invalid_request(error.to_string(), None);
                _ = refuse.send(Refusal::error(error, Glimpse::of(&line).id)).await;
            }
            _ => passed.write_all(&line).await?,
        }
    }
}

/// A transport that also sends the screen's refusals, and tells when its client has gone.
struct Watched<T> {
    inner: T,
    refusals: Receiver<Refusal>,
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
        let message = loop {
            tokio::select! {
                biased;
                Some(refusal) = self.refusals.recv() => drop(tokio::spawn(self.send(refusal))),
                message = self.inner.receive() => break message,
            }
        };
        if message.is_none() {
            self.gone.cancel();
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
