//! How much memory this process may use.

use rustix::process::{Resource, getrlimit};

/// Assumed where the system does not say.
const MODEST: u64 = 8 << 30;

/// The least of the machine's memory, a container's limit and the process's own.
pub(crate) fn usable_memory() -> usize {
    #[cfg(target_os = "linux")]
    #[allow(clippy::unnecessary_cast, reason = "the field is narrower on 32-bit systems")]
    let machine = Some(rustix::system::sysinfo()).map(|info| info.totalram as u64 * u64::from(info.mem_unit));
    #[cfg(not(target_os = "linux"))]
    let machine = None;
    let container = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .map(|file| std::fs::read_to_string(file).ok().and_then(|limit| limit.trim().parse().ok()));
    let own = [Resource::Data, Resource::As].map(|resource| getrlimit(resource).current);
    let least = container.into_iter().chain(own).flatten().fold(machine.unwrap_or(MODEST), u64::min);
    usize::try_from(least).unwrap_or(usize::MAX)
}
