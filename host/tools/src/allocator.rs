//! Keeps the C allocator from holding on to what queries have freed.
//!
//! glibc gives threads their own arenas, up to eight for each core, and each may keep 64 MiB that is
//! no longer in use. That saves page faults, and is harmless under a large `total_memory`. Under a
//! small one, large queries that take turns on many threads would leave several times the total behind.

/// Lowers what each arena may keep, if together they could keep over a tenth of `total_memory`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn fit_to(total_memory: usize) {
    use std::ffi::c_int;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    const M_TRIM_THRESHOLD: c_int = -1;
    const M_MMAP_THRESHOLD: c_int = -3;
    const ARENAS_PER_CORE: usize = 8;
    /// Below this, ordinary buffers would each cost a system call.
    const LEAST_KEPT: usize = 512 << 10;
    /// The setting is the whole process's, so the smallest total decides it.
    static KEPT: AtomicUsize = AtomicUsize::new(64 << 20);

    // SAFETY: this is glibc's signature, and the function takes any values and locks for itself.
    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }

    let arenas = ARENAS_PER_CORE * std::thread::available_parallelism().map_or(1, usize::from);
    let kept = (total_memory / 10 / arenas).max(LEAST_KEPT);
    if kept < KEPT.fetch_min(kept, Relaxed) {
        // A block of over half that size is mapped by itself, and so is given back when it is freed.
        mallopt(M_TRIM_THRESHOLD, kept as c_int);
        mallopt(M_MMAP_THRESHOLD, (kept / 2) as c_int);
    }
}

/// The setting is glibc's own.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn fit_to(_total_memory: usize) {}
