//! Starting and tearing down a fresh Rust guest, against bare wasmtime with stock WASI.

use std::path::Path;

use transom::{Run, Workspace};
use transom_tests::{guest, sandbox};
use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Store};
use wasmtime_wasi::p2::bindings::sync::CommandPre;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::timing::{header, median_ms, row};

struct Bare(WasiCtx, ResourceTable);

impl WasiView for Bare {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

/// Wasmtime at its fastest: pooled, linked beforehand, synchronous, and with no way to stop a guest.
fn bare_ms(wasm: &[u8]) -> f64 {
    let mut pool = PoolingAllocationConfig::new();
    pool.linear_memory_keep_resident(2 << 20).table_keep_resident(64 << 10).pagemap_scan(Enabled::Auto);
    let engine = Engine::new(Config::new().allocation_strategy(pool).macos_use_mach_ports(false)).unwrap();
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker).unwrap();
    let command =
        CommandPre::new(linker.instantiate_pre(&Component::new(&engine, wasm).unwrap()).unwrap()).unwrap();
    median_ms(|| {
        let mut store = Store::new(&engine, Bare(WasiCtx::builder().build(), ResourceTable::new()));
        command.instantiate(&mut store).unwrap().wasi_cli_run().call_run(&mut store).unwrap().unwrap();
    })
}

pub(crate) fn run(tree: &Path) {
    let wasm = std::fs::read(guest("empty")).unwrap();
    let (sandbox, workspace) = (sandbox().build().unwrap(), Workspace::open(tree).unwrap());
    let guest = sandbox.block_on(sandbox.load(wasm.clone())).unwrap();
    let ours =
        median_ms(|| assert!(sandbox.block_on(guest.run(&workspace, Run::new())).unwrap().succeeded()));
    let bare = bare_ms(&wasm);
    header(&["", "bare wasmtime, µs", "transom, µs", "times as long"]);
    row("An empty Rust `main`", &[bare * 1e3, ours * 1e3, ours / bare]);
}
