//! An object with `list` and `read` as a provider. The TypeScript has checked the types of its answers.

use serde_json::json;
use transom::{ProviderEntry, ProviderError};

use crate::bridge::Callback;

pub(crate) struct Provider {
    pub(crate) list: Callback,
    pub(crate) read: Callback,
    pub(crate) concurrency: usize,
}

impl transom::Provider for Provider {
    fn list(&self, dir: &str) -> Result<Vec<ProviderEntry>, ProviderError> {
        let entries: Vec<(String, String, f64)> =
            serde_json::from_slice(&self.list.call(json!(dir).to_string(), None)?)?;
        let entry = |(name, kind, modified_ms): (String, String, f64)| {
            Ok(transom_tools::provider_entry(&name, &kind, modified_ms / 1e3)?)
        };
        entries.into_iter().map(entry).collect()
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProviderError> {
        Ok(self.read.call(json!(path).to_string(), None)?)
    }

    fn concurrency(&self) -> usize {
        self.concurrency
    }
}
