//! The standard streams, the clock and random numbers, straight from WASI.
//!
//! None of these can be used before the snapshot is taken, so none leaves state in it.

use std::cell::{OnceCell, RefCell};

use fastrand::Rng;
use rquickjs::{Ctx, Exception, Object, Result, TypedArray};
use wasip2::cli::{stderr, stdin, stdout};
use wasip2::clocks::monotonic_clock;
use wasip2::io::streams::{OutputStream, StreamError};

use crate::bytes::Bytes;
use crate::runtime::define;

/// The most that WASI writes in one blocking call.
const WRITE_BYTES: usize = 4096;
const READ_BYTES: u64 = 64 << 10;
const NANOSECONDS_PER_MS: f64 = 1e6;

thread_local! {
    static STDOUT: OnceCell<OutputStream> = const { OnceCell::new() };
    static STDERR: OnceCell<OutputStream> = const { OnceCell::new() };
    static RANDOM: RefCell<Option<Rng>> = const { RefCell::new(None) };
}

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "write", write)?;
    define(engine, "readInput", read_input)?;
    define(engine, "nowMs", || monotonic_clock::now() as f64 / NANOSECONDS_PER_MS)?;
    define(engine, "sleep", sleep)?;
    define(engine, "random", random)
}

/// Nothing is buffered, so what was printed survives a timeout.
fn write(ctx: Ctx, descriptor: u8, Bytes(bytes): Bytes) -> Result<()> {
    let write_to = |stream: &OutputStream| {
        bytes.chunks(WRITE_BYTES).try_for_each(|chunk| stream.blocking_write_and_flush(chunk))
    };
    let written = match descriptor {
        1 => STDOUT.with(|stream| write_to(stream.get_or_init(stdout::get_stdout))),
        _ => STDERR.with(|stream| write_to(stream.get_or_init(stderr::get_stderr))),
    };
    written.map_err(|error| Exception::throw_message(&ctx, &format!("the output failed: {error}")))
}

/// All that is left of standard input.
fn read_input(ctx: Ctx) -> Result<TypedArray<u8>> {
    let (stream, mut input) = (stdin::get_stdin(), Vec::new());
    loop {
        match stream.blocking_read(READ_BYTES) {
            Ok(bytes) => input.extend(bytes),
            Err(StreamError::Closed) => return TypedArray::new_copy(ctx, input),
            Err(error) => return Err(Exception::throw_message(&ctx, &format!("the input failed: {error}"))),
        }
    }
}

fn sleep(ms: f64) {
    monotonic_clock::subscribe_duration((ms * NANOSECONDS_PER_MS).ceil() as u64).block();
}

/// Stands in for `Math.random`, whose seed would be the snapshot's in every run.
fn random() -> f64 {
    let seeded = || Rng::with_seed(wasip2::random::random::get_random_u64());
    RANDOM.with_borrow_mut(|random| random.get_or_insert_with(seeded).f64())
}
