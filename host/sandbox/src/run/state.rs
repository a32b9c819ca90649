//! The data of a guest's store. Nothing is granted here but arguments, clocks, randomness and
//! three streams: no environment, no sockets, and no files until a run brings its view.

use std::sync::Arc;

use transom_fs::MemoryBudget;
use wasmtime::component::ResourceTable;
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::GuestCharge;
use super::memory::MemoryLimit;
use super::stdio::{Input, Output, Stdio, Stream};
use crate::Limits;
use crate::access::{Access, HasAccess};
use crate::embedder::Exchange;
use crate::limits::{CALL_BYTES, OTHER_HANDLES, RANDOM_BYTES};
use crate::parsers::OpenFile;
use crate::wasi::http::Http;
use crate::wasi::preview1::Preview1;

pub(crate) struct State {
    wasi: WasiCtx,
    pub(crate) table: ResourceTable,
    pub(crate) http: Http,
    pub(crate) preview1: Preview1,
    pub(super) access: Access,
    pub(crate) exchange: Exchange,
    /// Only an extractor has one.
    pub(crate) file: Option<Arc<OpenFile>>,
    pub(crate) memory: MemoryLimit,
    pub(super) stdio: Stdio,
}

impl State {
    /// At each tick of the epoch the guest yields, and whoever polls it decides whether it goes on.
    pub(crate) fn store(engine: &Engine, limits: &Limits, arguments: &[String]) -> Store<Self> {
        let stdio = Stdio::default();
        let wasi = WasiCtx::builder()
            .args(arguments)
            .initial_cwd("/")
            .stdin(Input(stdio.clone()))
            .stdout(Output(stdio.clone(), Stream::Stdout))
            .stderr(Output(stdio.clone(), Stream::Stderr))
            .max_random_size(RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let handles = limits.open_files.saturating_add(OTHER_HANDLES);
        let mut table = ResourceTable::new();
        table.set_max_capacity(handles);
        let memory = MemoryLimit::new(limits.memory);
        let mut store = Store::new(
            engine,
            Self {
                wasi,
                table,
                http: Http::default(),
                preview1: Preview1::default(),
                access: Access::none(limits.open_files),
                exchange: Exchange::default(),
                file: None,
                memory,
                stdio,
            },
        );
        store.limiter_async(|state| &mut state.memory);
        store.set_hostcall_fuel(CALL_BYTES);
        store.set_max_component_handles(handles);
        store.epoch_deadline_callback(|store| {
            store.data().access.freshness.note_event();
            Ok(UpdateDeadline::Yield(1))
        });
        store.set_epoch_deadline(1);
        store
    }

    /// Counts a new instance's memory against `budget` from now on, as kept state.
    pub(crate) fn count_as_kept(&mut self, budget: &MemoryBudget) {
        self.charge(budget);
    }

    /// Charges the instance to `budget` as a running guest. Whoever holds the result while the store
    /// is dropped keeps the memory counted until it is really free.
    pub(crate) fn count_as_running(&mut self, budget: &MemoryBudget) -> GuestCharge {
        let charge = self.charge(budget).clone();
        charge.set_running(self.memory.most);
        self.access.charge = Some(charge.clone());
        charge
    }

    fn charge(&mut self, budget: &MemoryBudget) -> &GuestCharge {
        self.memory.charge.get_or_insert_with(|| GuestCharge::new(budget))
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl HasAccess for State {
    fn access(&mut self) -> (&mut Access, &mut ResourceTable) {
        (&mut self.access, &mut self.table)
    }
}
