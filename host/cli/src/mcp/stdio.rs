//! One client, on standard input and output.
//!
//! Lines pass through a filter before rmcp parses them. The session ends when the input does, after
//! a short time for the calls under way, or when the output can no longer be written.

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

use super::handler::Handler;
use super::header::MessageHeader;
use super::pipes::Copiers;
use transom_tools::Failure;
use transom_tools::check_values;

/// How long calls may go on once the input has ended. It lets requests be piped in, and is less
/// than clients wait before they send a signal.
const GRACE: Duration = Duration::from_secs(1);
const LINE_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;

type Refusal = TxJsonRpcMessage<RoleServer>;

pub(super) async fn serve(
    handler: Arc<Handler>,
    copiers: &mut Copiers,
    stop: impl Future<Output = ()>,
) -> Result<(), Failure> {
    let unusable = |error| Failure::other(format!("standard input and output cannot be served: {error}"));
    let ((input, output), gone) = (copiers.standard_streams().map_err(unusable)?, CancellationToken::new());
    let ((passed, filtered), (refuse, refusals)) = (tokio::io::duplex(BUFFER_BYTES), mpsc::channel(1));
    tokio::spawn(filter_lines(input, passed, refuse));
    let inner = AsyncRwTransport::new_server(filtered, output).with_max_line_length(LINE_BYTES);
    let transport = ClientTransport { inner, refusals, gone: gone.clone() };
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
async fn filter_lines(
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
                _ = refuse.send(Refusal::error(error, MessageHeader::of(&line).id)).await;
            }
            _ => passed.write_all(&line).await?,
        }
    }
}

/// A transport that also sends the filter's refusals, and tells when its client has gone.
struct ClientTransport<T> {
    inner: T,
    refusals: Receiver<Refusal>,
    gone: CancellationToken,
}

impl<T: Transport<RoleServer> + 'static> Transport<RoleServer> for ClientTransport<T> {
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
