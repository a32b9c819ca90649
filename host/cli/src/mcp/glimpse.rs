//! The little that a transport needs of a message, read without building the rest.

use rmcp::model::RequestId;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Glimpse {
    pub(super) id: Option<RequestId>,
    pub(super) method: String,
    pub(super) params: Option<Cancelled>,
}

#[derive(Deserialize)]
pub(super) struct Cancelled {
    #[serde(rename = "requestId")]
    pub(super) id: Option<RequestId>,
}

impl Glimpse {
    /// Empty for a faulty message, which is for rmcp to report.
    pub(super) fn of(message: &[u8]) -> Self {
        serde_json::from_slice(message).unwrap_or_default()
    }
}
