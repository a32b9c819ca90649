//! The `transom:fs` imports. WIT types become requests and answers here, and nowhere else.
//!
//! Each import converts its request (`requests`), asks the guest's view, and converts the answer to
//! records (`answers`) or to `columns`. A query's error goes back to the guest as a value.

mod answers;
mod columns;
mod requests;
mod symbols;

use answers::HeapSize;
use transom_fs::{Error, Grep, ListResult, Read, View};
use wasmtime::component::{HasSelf, Linker};

use crate::access::{Access, Effort, HasAccess};

#[allow(unreachable_pub, reason = "generated")]
pub(crate) mod bindings {
    wasmtime::component::bindgen!({ path: "wit", world: "imports", imports: { default: async } });
}

use bindings::transom::fs::{search, types as wit};

pub(crate) fn add_to_linker<T: HasAccess>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wit::add_to_linker::<T, HasSelf<Access>>(linker, |data| data.access().0)?;
    columns::add_to_linker::<T, HasSelf<Access>>(linker, |data| data.access().0)?;
    bindings::transom::fs::symbols::add_to_linker::<T, HasSelf<Access>>(linker, |data| data.access().0)?;
    search::add_to_linker::<T, HasSelf<Access>>(linker, |data| data.access().0)
}

impl Access {
    /// Runs a query, and converts its answer on the same thread. The answer outlives the query while
    /// it is copied into the guest, which may have to wait for memory, so it is charged to the guest.
    async fn query<A: HeapSize + 'static, T: Send + 'static>(
        &self,
        query: impl FnOnce(&View) -> Result<A, Error> + Send + 'static,
        convert: fn(A) -> T,
    ) -> Result<T, wit::Error> {
        let hold = |bytes| self.charge.iter().for_each(|charge| charge.hold_answer(bytes));
        hold(0);
        let answer = move |view: &View| query(view).map(|answer| (answer.heap_bytes(), convert(answer)));
        let (bytes, converted) = self.ask(Effort::Unbounded, answer).await?;
        hold(bytes);
        Ok(converted)
    }
}

impl wit::Host for Access {}

impl search::Host for Access {
    async fn glob(&mut self, request: wit::GlobRequest) -> Result<wit::GlobResult, wit::Error> {
        self.query(|view| view.glob(&request.into()), Into::into).await
    }

    async fn grep(&mut self, request: wit::GrepRequest) -> Result<wit::GrepResult, wit::Error> {
        self.query(|view| view.grep(&request.into()), Into::into).await
    }

    async fn list_directories(&mut self, request: wit::ListRequest) -> Result<Vec<wit::Listing>, wit::Error> {
        let convert = |result: ListResult| result.listings.into_iter().map(Into::into).collect();
        self.query(|view| view.list(&request.into()), convert).await
    }

    async fn read(&mut self, request: wit::ReadRequest) -> Result<wit::ReadResult, wit::Error> {
        self.query(|view| view.read(&request.into()), Into::into).await
    }

    async fn grep_paths(
        &mut self,
        request: wit::GrepRequest,
        paths: Vec<String>,
    ) -> Result<wit::GrepResult, wit::Error> {
        self.query(|view| view.grep(&Grep { paths: Some(paths), ..request.into() }), Into::into).await
    }

    async fn read_tail(
        &mut self,
        request: wit::ReadRequest,
        lines: u64,
    ) -> Result<(u64, wit::ReadResult), wit::Error> {
        if lines == 0 {
            return Err(Error::invalid_request("lines", "a tail has 1 line or more").into());
        }
        let request = Read { tail: lines, ..request.into() };
        self.query(move |view| view.read(&request), |result| (result.first_line, result.into())).await
    }
}
