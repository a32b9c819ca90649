//! The protocol's requests, whichever transport brings them.
//!
//! rmcp reads the messages and calls this. A failed call is a tool result, which the model sees and
//! can correct. Only an unknown tool or a fault of the host's is a protocol error.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use transom_tools::tools::Definition;
use transom_tools::{Dispatcher, Failure};

pub(super) struct Handler {
    pub(super) calls: Dispatcher,
    listed: Vec<Tool>,
}

impl Handler {
    pub(super) fn new(calls: Dispatcher) -> Self {
        let list = |Definition { name, description, input_schema, .. }| {
            let read_only = ToolAnnotations::new().read_only(true).open_world(false);
            Tool::new(name, description, input_schema).annotate(read_only)
        };
        Self { listed: calls.tools().definitions().into_iter().map(list).collect(), calls }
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
        if let Err(unknown) = self.calls.tools().check(&name).map_err(Failure::from) {
            self.calls.host().log_refusal(&name, &unknown);
            return Err(ErrorData::invalid_params(unknown.message(), None));
        }
        let call = context.ct.run_until_cancelled(self.calls.call(&name, arguments.unwrap_or_default()));
        let reply = call.await.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))?;
        let reply = reply.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let result = if reply.is_error { CallToolResult::error } else { CallToolResult::success };
        let image = reply.image.map(|image| ContentBlock::image(image.base64, image.mime_type));
        Ok(result(image.into_iter().chain([ContentBlock::text(reply.text)]).collect()).into())
    }
}
