//! The import `outline`, and its answer in WIT's form.

use transom_fs::{OutlineResult, Symbol};

use super::answers::HeapSize;
use super::bindings::transom::fs::symbols;
use super::wit;
use crate::access::Access;

impl symbols::Host for Access {
    async fn outline(
        &mut self,
        request: symbols::OutlineRequest,
    ) -> Result<symbols::OutlineResult, wit::Error> {
        self.query(|view| view.outline(&request.into()), Into::into).await
    }
}

impl From<Symbol> for symbols::Symbol {
    fn from(Symbol { path, name, kind, parent, line, end_line, signature }: Symbol) -> Self {
        Self { path: path.to_string(), name, kind, parent, line, end_line, signature }
    }
}

impl From<OutlineResult> for symbols::OutlineResult {
    fn from(OutlineResult { symbols, page }: OutlineResult) -> Self {
        Self { symbols: symbols.into_iter().map(Into::into).collect(), page: page.into() }
    }
}

impl HeapSize for OutlineResult {
    fn heap_bytes(&self) -> usize {
        self.symbols.iter().map(|row| size_of_val(row) + row.text_bytes()).sum()
    }
}
