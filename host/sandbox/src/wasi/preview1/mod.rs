//! WASI preview 1, for core modules.
//!
//! Each function decodes its arguments from the guest's memory and calls our WASI 0.2, so the view,
//! the limits and the streams are the same for both. What is kept here is only what preview 1 adds:
//! numbered descriptors, and a position in each.
//!
//! The official adapter makes the same translation inside the guest, and keeps its state in the
//! guest's memory. Go and AssemblyScript take all of that memory for their heaps and overwrite the
//! state, so we translate on the host instead.

mod descriptors;
mod errno;
mod files;
mod memory;
mod paths;
mod poll;
mod process;

use wasmtime::{Caller, Extern, Func, InstancePre, Linker, Store};
use wasmtime_wasi::I32Exit;

use self::descriptors::Descriptors;
use self::errno::{Errno, Failure, Result};
use self::memory::GuestMemory;
use super::{FileSystem, file_system};
use crate::access::HasAccess;
use crate::compile::SLEEP_EXPORT;
use crate::run::State;

/// The module that a guest imports these functions from.
pub(crate) const MODULE: &str = "wasi_snapshot_preview1";

/// What `thread-spawn` gives. A program that was built for threads runs, and is told that it can start none.
pub(crate) const NO_THREAD: i32 = -(Errno::Unsupported as i32);

/// A store's preview 1 state. It stays empty for a component.
#[derive(Default)]
pub(crate) struct Preview1 {
    descriptors: Descriptors,
}

/// Runs a module's `_start` in a fresh instance.
pub(crate) async fn run(module: &InstancePre<State>, store: &mut Store<State>) -> wasmtime::Result<()> {
    store.data_mut().preview1.descriptors = Descriptors::initial(store.data_mut())?;
    let instance = module.instantiate_async(&mut *store).await?;
    // A `start` function has run by now, so a wait in one cannot sleep.
    if let Some(sleep) = instance.get_global(&mut *store, SLEEP_EXPORT) {
        let function = Func::wrap_async(&mut *store, |_, (nanoseconds,): (i64,)| {
            Box::new(poll::sleep(u64::try_from(nanoseconds).ok()))
        });
        sleep.set(&mut *store, function.into())?;
    }
    instance.get_typed_func::<(), ()>(&mut *store, "_start")?.call_async(store, ()).await
}

/// Ends the run. A status that a process could not report becomes 255, and never success.
pub(crate) fn exit(status: u32) -> wasmtime::Result<()> {
    Err(I32Exit(status.min(u8::MAX.into()) as i32).into())
}

/// One call of a guest's. Its methods are the functions of preview 1.
struct Call<'a> {
    memory: GuestMemory<'a>,
    state: &'a mut State,
}

impl<'a> Call<'a> {
    fn new(caller: &'a mut Caller<'_, State>) -> Self {
        let (memory, state) = match caller.get_export("memory") {
            Some(Extern::Memory(memory)) => memory.data_and_store_mut(caller),
            _ => (&mut [][..], caller.data_mut()),
        };
        state.access().0.freshness.note_event();
        Self { memory: GuestMemory(memory), state }
    }

    fn descriptors(&mut self) -> &mut Descriptors {
        &mut self.state.preview1.descriptors
    }

    fn files(&mut self) -> FileSystem<'_> {
        file_system(self.state)
    }
}

/// What the guest gets back: zero or an error's number, unless the call trapped.
fn status(result: Result<()>) -> wasmtime::Result<u32> {
    match result {
        Ok(()) => Ok(0),
        Err(Failure::Errno(errno)) => Ok(errno as u32),
        Err(Failure::Trap(trap)) => Err(trap),
    }
}

pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    /// Links the methods of [`Call`] that never wait.
    macro_rules! immediate {
        ($($name:ident($($argument:ident: $type:ty),*);)*) => {
            $(linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<'_, State>, $($argument: $type),*| {
                status(Call::new(&mut caller).$name($($argument),*))
            })?;)*
        };
    }
    /// Links the `async` methods of [`Call`].
    macro_rules! waiting {
        ($($name:ident($($argument:ident: $type:ty),*);)*) => {
            $(linker.func_wrap_async(MODULE, stringify!($name), |mut caller, ($($argument,)*): ($($type,)*)| {
                Box::new(async move { status(Call::new(&mut caller).$name($($argument),*).await) })
            })?;)*
        };
    }
    /// Links functions whose answer depends only on their first argument, a descriptor.
    macro_rules! by_descriptor {
        ($answer:ident => $($name:ident($($type:ty),*)),*) => {
            $(linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<'_, State>, fd: u32, $(_: $type),*| {
                status(Call::new(&mut caller).$answer(fd))
            })?;)*
        };
    }
    /// Links functions that fail without looking at their arguments.
    macro_rules! failing {
        ($errno:ident => $($name:ident($($type:ty),*)),*) => {
            $(linker.func_wrap(MODULE, stringify!($name), |$(_: $type),*| Errno::$errno as u32)?;)*
        };
    }
    immediate! {
        args_get(pointers: u32, strings: u32);
        args_sizes_get(count_out: u32, size_out: u32);
        environ_get(pointers: u32, strings: u32);
        environ_sizes_get(count_out: u32, size_out: u32);
        clock_res_get(clock: u32, out: u32);
        clock_time_get(clock: u32, precision: u64, out: u32);
        random_get(buffer: u32, length: u32);
        sched_yield();
        fd_close(fd: u32);
        fd_renumber(from: u32, to: u32);
        fd_fdstat_get(fd: u32, out: u32);
        fd_fdstat_set_flags(fd: u32, flags: u32);
        fd_prestat_get(fd: u32, out: u32);
        fd_prestat_dir_name(fd: u32, buffer: u32, length: u32);
        fd_tell(fd: u32, out: u32);
    }
    waiting! {
        fd_read(fd: u32, vectors: u32, count: u32, out: u32);
        fd_pread(fd: u32, vectors: u32, count: u32, offset: u64, out: u32);
        fd_write(fd: u32, vectors: u32, count: u32, out: u32);
        fd_seek(fd: u32, offset: i64, whence: u32, out: u32);
        fd_filestat_get(fd: u32, out: u32);
        fd_readdir(fd: u32, buffer: u32, length: u32, cookie: u64, out: u32);
        path_open(fd: u32, lookup: u32, path: u32, length: u32, how: u32, rights: u64, inherited: u64, flags: u32, out: u32);
        path_filestat_get(fd: u32, lookup: u32, path: u32, length: u32, out: u32);
        path_readlink(fd: u32, path: u32, length: u32, buffer: u32, room: u32, out: u32);
        poll_oneoff(subscriptions: u32, events: u32, count: u32, out: u32);
    }
    by_descriptor!(do_nothing => fd_advise(u64, u64, u32), fd_datasync(), fd_sync());
    by_descriptor!(refuse_write => fd_allocate(u64, u64), fd_filestat_set_size(u64), fd_pwrite(u32, u32, u64, u32));
    by_descriptor!(refuse_socket => sock_accept(u32, u32), sock_recv(u32, u32, u32, u32, u32));
    by_descriptor!(refuse_socket => sock_send(u32, u32, u32, u32), sock_shutdown(u32));
    failing!(ReadOnly => path_create_directory(u32, u32, u32), path_remove_directory(u32, u32, u32));
    failing!(ReadOnly => path_link(u32, u32, u32, u32, u32, u32, u32), path_symlink(u32, u32, u32, u32, u32));
    failing!(ReadOnly => path_rename(u32, u32, u32, u32, u32, u32), path_unlink_file(u32, u32, u32));
    failing!(ReadOnly => path_filestat_set_times(u32, u32, u32, u32, u64, u64, u32));
    failing!(ReadOnly => fd_filestat_set_times(u32, u64, u64, u32));
    failing!(Unsupported => fd_fdstat_set_rights(u32, u64, u64), proc_raise(u32));
    linker.func_wrap(MODULE, "proc_exit", exit)?;
    linker.func_wrap("wasi", "thread-spawn", |_: u32| NO_THREAD)?;
    Ok(())
}
