//! The few fields that a transport needs of a message: its id, its method, and the call that it
//! cancels or the tool that it calls. They are read without building the rest of the message.

use rmcp::model::RequestId;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MessageHeader {
    pub(super) id: Option<RequestId>,
    pub(super) method: String,
    pub(super) params: Option<Params>,
}

#[derive(Deserialize)]
pub(super) struct Params {
    #[serde(rename = "requestId")]
    pub(super) cancelled_id: Option<RequestId>,
    #[serde(rename = "name")]
    pub(super) tool: Option<String>,
}

impl MessageHeader {
    /// Empty for a faulty message, which is for rmcp to report.
    pub(super) fn of(message: &[u8]) -> Self {
        serde_json::from_slice(message).unwrap_or_default()
    }
}
