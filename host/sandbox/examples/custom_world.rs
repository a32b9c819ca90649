//! A host that runs wasmtime itself, with a world that mixes `transom:fs` with an import of its own.
//!
//!     cargo run -p transom --example custom_world -- ROOT REVIEWER.wasm WORD

use transom::embed::wasmtime::component::{Component, HasSelf, Linker, ResourceTable};
use transom::embed::wasmtime::{self, Engine, Store};
use transom::embed::wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use transom::embed::{self, Access, HasAccess};
use transom::{Cancel, Workspace};
use world::{Reviewer, ReviewerImports};

// The guest's world adds `import transom:fs/search@0.1.0`, which needs no bindings here.
#[allow(unreachable_pub, reason = "generated")]
mod world {
    use transom::embed::wasmtime;

    wasmtime::component::bindgen!({
        inline: "
        package example:review;
        world reviewer {
            import comment: func(path: string, line: u64, text: string);
            export review: func(word: string) -> result<_, string>;
        }",
        exports: { default: async },
    });
}

struct Host {
    wasi: WasiCtx,
    table: ResourceTable,
    access: Access,
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl HasAccess for Host {
    fn access(&mut self) -> (&mut Access, &mut ResourceTable) {
        (&mut self.access, &mut self.table)
    }
}

impl ReviewerImports for Host {
    fn comment(&mut self, path: String, line: u64, text: String) {
        println!("{path}:{line}: {text}");
    }
}

#[tokio::main]
async fn main() -> wasmtime::Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [root, wasm, word] = &args[..] else {
        wasmtime::bail!("usage: custom_world ROOT REVIEWER.wasm WORD")
    };
    let workspace = Workspace::builder(root).hide(["private/"]).open()?;

    let engine = Engine::default();
    let mut linker = Linker::new(&engine);
    embed::add_to_linker(&mut linker)?;
    embed::add_wasi_to_linker(&mut linker)?;
    Reviewer::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host)?;

    let access = Access::new(&workspace, Cancel::new());
    let host = Host { wasi: WasiCtx::builder().build(), table: ResourceTable::new(), access };
    let mut store = Store::new(&engine, host);
    let reviewer =
        Reviewer::instantiate_async(&mut store, &Component::from_file(&engine, wasm)?, &linker).await?;
    reviewer.call_review(&mut store, word).await?.map_err(wasmtime::Error::msg)
}
