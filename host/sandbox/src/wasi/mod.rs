//! WASI, with our own read-only `wasi:filesystem` over a view.
//!
//! The file logic is written once, for WASI 0.2, in `descriptor` and `listing`. `preview1` translates
//! a core module's calls to it. The other interfaces of 0.2 are wasmtime's, and are added one by one,
//! so the stock file system is never in the linker and no mismatch of versions can route a guest to it.

mod descriptor;
mod file_stream;
mod freshness;
mod handles;
pub(crate) mod http;
mod http_memory;
mod listing;
pub(crate) mod preview1;

use wasmtime::component::{HasData, Linker, ResourceTable};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView};
use wasmtime_wasi::p2::bindings::{cli, clocks, filesystem, io, random, sockets};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsView};

pub(crate) use self::freshness::Freshness;
use crate::access::{Access, HasAccess};

struct HasTable;

impl HasData for HasTable {
    type Data<'a> = &'a mut ResourceTable;
}

struct FileSystem<'a> {
    access: &'a Access,
    table: &'a mut ResourceTable,
}

struct HasFileSystem;

impl HasData for HasFileSystem {
    type Data<'a> = FileSystem<'a>;
}

fn file_system<T: HasAccess>(data: &mut T) -> FileSystem<'_> {
    let (access, table) = data.access();
    FileSystem { access, table }
}

/// Marks a call by which the guest could learn of the world outside.
pub(crate) fn as_event<T: HasAccess>(data: &mut T) -> &mut T {
    data.access().0.freshness.note_event();
    data
}

pub(crate) fn add_to_linker<T: HasAccess + WasiView>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    macro_rules! add {
        ($data:ty, $get:expr => $($($interface:ident)::+),+) => {
            $($($interface)::+::add_to_linker::<T, $data>(linker, $get)?;)+
        };
    }
    add!(HasFileSystem, file_system => filesystem::types, filesystem::preopens);
    add!(HasTable, |data| as_event(data).ctx().table => io::error, io::poll, io::streams);
    add!(WasiClocks, |data| as_event(data).clocks() => clocks::wall_clock, clocks::monotonic_clock);
    add!(WasiRandom, T::random => random::random, random::insecure, random::insecure_seed);
    add!(WasiCli, T::cli => cli::exit, cli::environment, cli::stdin, cli::stdout, cli::stderr);
    add!(WasiCli, T::cli => cli::terminal_input, cli::terminal_output);
    add!(WasiCli, T::cli => cli::terminal_stdin, cli::terminal_stdout, cli::terminal_stderr);
    // Toolchains import sockets whether or not a guest uses them. The context refuses every one.
    add!(WasiSockets, T::sockets => sockets::instance_network, sockets::ip_name_lookup);
    add!(WasiSockets, T::sockets => sockets::tcp, sockets::tcp_create_socket, sockets::udp, sockets::udp_create_socket);
    sockets::network::add_to_linker::<T, WasiSockets>(linker, &Default::default(), T::sockets)
}
