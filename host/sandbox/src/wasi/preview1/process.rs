//! Arguments, the environment, clocks and randomness, all from the store's WASI 0.2 context.

use wasmtime_wasi::cli::WasiCliView;
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::cli::environment;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::clocks::{monotonic_clock, wall_clock};
use wasmtime_wasi::p2::bindings::random::random;
use wasmtime_wasi::random::WasiRandomView;

use super::{Call, Errno, Result};

const WALL_CLOCK: u32 = 0;
/// The monotonic clock and the two that count processor time. All give the time since the guest
/// started, as C libraries for WASI do themselves for `clock`.
const ELAPSED_CLOCKS: std::ops::RangeInclusive<u32> = 1..=3;

pub(super) fn nanoseconds(time: Datetime) -> u64 {
    time.seconds.saturating_mul(1_000_000_000).saturating_add(time.nanoseconds.into())
}

impl Call<'_> {
    pub(super) fn args_sizes_get(&mut self, count_out: u32, size_out: u32) -> Result<()> {
        let arguments = environment::Host::get_arguments(&mut self.state.cli())?;
        self.memory.write_size(count_out, arguments.len())?;
        self.memory.write_size(size_out, arguments.iter().map(|argument| argument.len() + 1).sum())
    }

    pub(super) fn args_get(&mut self, pointers: u32, strings: u32) -> Result<()> {
        let (mut addresses, mut text) = (Vec::new(), Vec::new());
        for argument in environment::Host::get_arguments(&mut self.state.cli())? {
            addresses.extend(strings.wrapping_add(text.len() as u32).to_le_bytes());
            text.extend(argument.bytes().chain([0]));
        }
        self.memory.write(strings, &text)?;
        self.memory.write(pointers, &addresses)
    }

    /// A guest has no environment.
    pub(super) fn environ_sizes_get(&mut self, count_out: u32, size_out: u32) -> Result<()> {
        self.memory.write_size(count_out, 0)?;
        self.memory.write_size(size_out, 0)
    }

    pub(super) fn environ_get(&mut self, _pointers: u32, _strings: u32) -> Result<()> {
        Ok(())
    }

    pub(super) fn now(&mut self, clock: u32) -> Result<u64> {
        match clock {
            WALL_CLOCK => Ok(nanoseconds(wall_clock::Host::now(&mut self.state.clocks())?)),
            _ if ELAPSED_CLOCKS.contains(&clock) => Ok(monotonic_clock::Host::now(&mut self.state.clocks())?),
            _ => Err(Errno::Invalid.into()),
        }
    }

    pub(super) fn clock_time_get(&mut self, clock: u32, _precision: u64, out: u32) -> Result<()> {
        let now = self.now(clock)?;
        self.memory.write(out, &now.to_le_bytes())
    }

    pub(super) fn clock_res_get(&mut self, clock: u32, out: u32) -> Result<()> {
        let resolution = match clock {
            WALL_CLOCK => nanoseconds(wall_clock::Host::resolution(&mut self.state.clocks())?),
            _ if ELAPSED_CLOCKS.contains(&clock) => {
                monotonic_clock::Host::resolution(&mut self.state.clocks())?
            }
            _ => return Err(Errno::Invalid.into()),
        };
        self.memory.write(out, &resolution.to_le_bytes())
    }

    pub(super) fn random_get(&mut self, buffer: u32, length: u32) -> Result<()> {
        let bytes = random::Host::get_random_bytes(self.state.random(), length.into())?;
        self.memory.write(buffer, &bytes)
    }

    /// A guest has one thread, and gives way to other guests at each tick whether or not it asks.
    pub(super) fn sched_yield(&mut self) -> Result<()> {
        Ok(())
    }
}
