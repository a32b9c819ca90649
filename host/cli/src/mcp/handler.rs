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
use transom::{Cancel, Error, Report, View};

use crate::failure::Failure;
use crate::host::Host;
use crate::job::Job;
use crate::tools::{Definition, Reply, Tools, Venue};

/// Calls of one kind that have a thread.
const CALLS: u32 = 128;

/// Runs and queries each have one, so that long runs cannot hold up a query.
struct Lane {
    threads: Arc<Semaphore>,
    /// For calls that have a thread or wait for one.
    places: Semaphore,
}

impl Lane {
    fn new(queue: usize) -> Self {
        let places = Semaphore::new(queue.saturating_add(CALLS as usize).min(Semaphore::MAX_PERMITS));
        Self { threads: Arc::new(Semaphore::new(CALLS as usize)), places }
    }
}

pub(super) struct Handler {
    pub(super) host: Arc<Host>,
    pub(super) tools: Tools,
    listed: Vec<Tool>,
    runs: Lane,
    queries: Lane,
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
            runs: Lane::new(host.limits.queue),
            queries: Lane::new(host.limits.queue),
            host: Arc::new(host),
            listed: tools.definitions().into_iter().map(list).collect(),
            tools,
            all_calls: Cancel::new(),
        }
    }

    /// Cancels every call, and waits for them to end.
    pub(super) async fn stop_calls(&self, patience: Duration) {
        self.all_calls.cancel();
        let all_ended = async {
            tokio::join!(self.runs.threads.acquire_many(CALLS), self.queries.threads.acquire_many(CALLS))
        };
        _ = tokio::time::timeout(patience, all_ended).await;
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
        let lane = if name == "run" { &self.runs } else { &self.queries };
        let Ok(_place) = lane.places.try_acquire() else {
            let busy = Failure::from(Error::LimitExceeded {
                limit: "waiting calls",
                value: self.host.limits.queue as u64,
            });
            self.host.log_refusal(&name, &busy);
            return Ok(CallToolResult::error(vec![ContentBlock::text(busy.to_string())]).into());
        };
        let stop = CancelOnDrop(self.all_calls.child());
        let (host, tools, cancel) = (self.host.clone(), self.tools.clone(), stop.0.clone());
        let call = async {
            let turn = lane.threads.clone().acquire_owned().await;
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
