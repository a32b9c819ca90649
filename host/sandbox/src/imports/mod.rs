//! The `transom:fs` imports. WIT types become requests and answers here, and nowhere else.
//!
//! Each import converts its request (`requests`), asks the guest's view, and converts the answer to
//! records (`answers`) or to `columns`. A query's error goes back to the guest as a value.

mod answers;
mod columns;
mod requests;

use transom_fs::{Error, View};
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
    search::add_to_linker::<T, HasSelf<Access>>(linker, |data| data.access().0)
}

impl Access {
    async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&View) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, wit::Error> {
        Ok(self.ask(Effort::Unbounded, query).await?)
    }
}

impl wit::Host for Access {}

impl search::Host for Access {
    async fn glob(&mut self, request: wit::GlobRequest) -> Result<wit::GlobResult, wit::Error> {
        self.query(|view| view.glob(&request.into()).map(Into::into)).await
    }

    async fn grep(&mut self, request: wit::GrepRequest) -> Result<wit::GrepResult, wit::Error> {
        self.query(|view| view.grep(&request.into()).map(Into::into)).await
    }

    async fn list_directories(&mut self, request: wit::ListRequest) -> Result<Vec<wit::Listing>, wit::Error> {
        self.query(|view| Ok(view.list(&request.into())?.listings.into_iter().map(Into::into).collect()))
            .await
    }

    async fn read(&mut self, request: wit::ReadRequest) -> Result<wit::ReadResult, wit::Error> {
        self.query(|view| view.read(&request.into()).map(Into::into)).await
    }
}
