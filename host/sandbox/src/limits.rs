//! Bounds on what a guest can take.
//!
//! [`Limits`] has those that an operator can set. The constants after it are fixed, and are set far
//! above what real programs need.

use std::time::Duration;

use transom_fs::MemoryBudget;

const MIB: usize = 1 << 20;

/// What a sandbox's guests may take. A [`Run`](crate::Run) can only lower them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The time for one run, its wait in the queue and its queries included. 30 s.
    pub timeout: Duration,
    /// All of one guest's memories and tables together, in bytes. 256 MiB.
    pub memory: usize,
    /// What guests, repls, queries and the index may hold together, in bytes. Half of what the
    /// process may use. See [`Sandbox::memory_budget`](crate::Sandbox::memory_budget).
    pub total_memory: usize,
    /// What is kept of standard output, of standard error, and of the value, in bytes. 16 MiB.
    pub output: usize,
    /// One run's calls of the embedder's functions. 100,000.
    pub function_calls: usize,
    /// The JSON of those calls' arguments and results together, in bytes. 64 MiB.
    pub function_bytes: usize,
    /// One guest's open files, directories and streams on them. 2,048.
    pub open_files: usize,
    /// Runs at once. 64.
    pub concurrency: usize,
    /// Runs that may wait for their turn, and likewise guests that wait to be compiled. 1,024.
    pub queue: usize,
    /// The size of a guest's bytes, a script's source, or a run's inputs. 128 MiB.
    pub guest_size: usize,
    /// The processor time to compile one guest, over all cores. 5 minutes.
    pub compile_time: Duration,
    /// The memory to compile one guest, in bytes. 4 GiB.
    pub compile_memory: usize,
    /// The size of the compile cache, in bytes. 1 GiB.
    pub cache_size: usize,
    /// Interpreters that keep their variables at once. 16.
    pub repls: usize,
    /// How long such an interpreter is kept unused. 30 minutes.
    pub repl_idle: Duration,
    /// The time for a policy component to give one verdict. 1 s.
    pub policy_time: Duration,
    /// The processor time to extract the text of one small file. A file gets a second more for each 10 MB that
    /// is read or written. 5 s.
    pub extract_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            memory: 256 * MIB,
            total_memory: MemoryBudget::default_limit(),
            output: 16 * MIB,
            function_calls: 100_000,
            function_bytes: 64 * MIB,
            open_files: 2048,
            concurrency: 64,
            queue: 1024,
            guest_size: 128 * MIB,
            compile_time: Duration::from_secs(5 * 60),
            compile_memory: 4096 * MIB,
            cache_size: 1024 * MIB,
            repls: 16,
            repl_idle: Duration::from_secs(30 * 60),
            policy_time: Duration::from_secs(1),
            extract_time: Duration::from_secs(5),
        }
    }
}

/// Enough for an interpreter to notice deep recursion itself.
pub(crate) const WASM_STACK: usize = 32 * MIB;
/// Our own code runs on the guest's stack too, and overflowing it would abort the process.
pub(crate) const HOST_STACK: usize = 4 * MIB;
pub(crate) const MEMORIES: usize = 4;
pub(crate) const TABLES: usize = 8;
pub(crate) const TABLE_ELEMENTS: usize = 1 << 18;
pub(crate) const CORE_INSTANCES: usize = 256;
/// Instances of policy components that are alive at once.
pub(crate) const POLICY_INSTANCES: usize = 32;
/// Handles other than files: timers, standard streams and the guest's own resources.
pub(crate) const OTHER_HANDLES: usize = 16_384;
/// What one guest's open files may hold on the host, in paths and listings.
pub(crate) const OPEN_FILE_BYTES: usize = 64 * MIB;
/// What one call may pass to the host.
pub(crate) const CALL_BYTES: usize = 16 * MIB;
/// How deep a guest's JSON may nest. Common parsers stop at 128, and a front end adds a few levels.
pub(crate) const JSON_DEPTH: usize = 100;
pub(crate) const RANDOM_BYTES: u64 = 4 * MIB as u64;
pub(crate) const READ_BYTES: usize = MIB;

/// What a guest of `size` bytes may compile to. A few bytes can declare a vast image of a memory or
/// a table, which the host would hold and the cache keep. Real programs stay under a quarter of this.
pub(crate) fn compiled_bytes(size: usize) -> u64 {
    8 * MIB as u64 + 32 * size as u64
}
