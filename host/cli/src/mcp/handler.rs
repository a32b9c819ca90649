//! The protocol's requests, whichever transport brings them.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;
use transom::{Cancel, Report, View};

use crate::failure::Failure;
use crate::host::Host;
use crate::job::Job;
use crate::tools::{Definition, Reply, Tools, Venue};

/// Calls that have a thread. The rest wait for one.
const CALLS: u32 = 256;

pub(super) struct Handler {
    pub(super) host: Arc<Host>,
    pub(super) tools: Tools,
    listed: Vec<Tool>,
    calls: Arc<Semaphore>,
    all_calls: Cancel,
}

impl Venue for Host {
    fn view(&self, cancel: &Cancel) -> View {
        self.view(cancel)
    }

    fn run(&self, job: Job, cancel: &Cancel) -> Result<Report, Failure> {
        self.sandbox()?.block_on(self.run(job, cancel, || {}))
    }

    fn refused(&self, tool: &str, failure: &Failure) {
        self.log_refusal(tool, failure);
    }
}

impl Handler {
    pub(super) fn new(host: Host, tools: Tools) -> Self {
        let list = |Definition { name, description, input_schema }| {
            let read_only = ToolAnnotations::new().read_only(true).open_world(false);
            Tool::new(name, description, input_schema).annotate(read_only)
        };
        Self {
            host: Arc::new(host),
            listed: tools.definitions().into_iter().map(list).collect(),
            tools,
            calls: Arc::new(Semaphore::new(CALLS as usize)),
            all_calls: Cancel::new(),
        }
    }

    /// Cancels every call, and waits for them to end.
    pub(super) async fn stop_calls(&self, patience: Duration) {
        self.all_calls.cancel();
        _ = tokio::time::timeout(patience, self.calls.acquire_many(CALLS)).await;
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("transom", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
            Some(_) => Err(ErrorData::invalid_params("the tools fit one page, so there is no cursor", None)),
            None => Ok(ListToolsResult::with_all_items(self.listed.clone())),
        }
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if let Err(unknown) = self.tools.check(&name).map_err(Failure::from) {
            self.host.log_refusal(&name, &unknown);
            return Err(ErrorData::invalid_params(unknown.message, None));
        }
        let stop = CancelOnDrop(self.all_calls.child());
        let (host, tools, cancel) = (self.host.clone(), self.tools.clone(), stop.0.clone());
        let call = async {
            let turn = self.calls.clone().acquire_owned().await;
            let work = move || {
                let _turn = turn;
                let reply = host
                    .if_logged(|| Ok(tools.call_at(&*host, &name, arguments.unwrap_or_default(), &cancel)));
                reply.unwrap_or_else(|failure| Reply { text: failure.message, is_error: true })
            };
            tokio::task::spawn_blocking(work).await
        };
        let failed = |why: &'static str| ErrorData::internal_error(why, None);
        let reply = context.ct.run_until_cancelled(call).await.ok_or(failed("the call was cancelled"))?;
        let reply = reply.map_err(|_| failed("the host failed; the operator's log has the details"))?;
        let result = if reply.is_error { CallToolResult::error } else { CallToolResult::success };
        Ok(result(vec![ContentBlock::text(reply.text)]).into())
    }
}
