//! How much memory this process may use.
//!
//! That is the least of the machine's memory, the process's own limits, and the limit of each
//! control group from its own up to the top. A group's limit binds all the groups below it, so a
//! service in a limited slice is limited even though its own group says `max`.

use std::path::{Path, PathBuf};

use rustix::process::{Resource, getrlimit};

/// The most bytes that this process can hold.
pub(super) fn usable_memory() -> usize {
    #[allow(clippy::disallowed_methods, reason = "these are the kernel's files, not a workspace's")]
    let read = |file: &Path| Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned());
    let own = [Resource::Data, Resource::As].map(|resource| getrlimit(resource).current);
    let least = own.into_iter().chain([cgroup_limit(read)]).flatten().fold(machine_memory(), u64::min);
    usize::try_from(least).unwrap_or(usize::MAX)
}

#[cfg(target_os = "linux")]
fn machine_memory() -> u64 {
    let info = rustix::system::sysinfo();
    #[allow(clippy::unnecessary_cast, reason = "the field is narrower on 32-bit systems")]
    let units = info.totalram as u64;
    units * u64::from(info.mem_unit)
}

/// A modest machine is assumed where the system does not say.
#[cfg(not(target_os = "linux"))]
fn machine_memory() -> u64 {
    8 << 30
}

/// The two versions of control groups, which a machine may mount side by side.
#[derive(Clone, Copy)]
enum Version {
    One,
    Two,
}

impl Version {
    /// The process's group, from lines of the form `ID:CONTROLLERS:PATH`.
    fn group(self, memberships: &str) -> Option<&Path> {
        memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            let is_ours = match self {
                Self::One => names_memory(controllers),
                Self::Two => controllers.is_empty(),
            };
            is_ours.then_some(Path::new(group))
        })
    }

    /// For a line of `mountinfo` that mounts this version: the group at its top, and where it is.
    fn mount(self, line: &str) -> Option<(PathBuf, PathBuf)> {
        let (place, kind) = line.split_once(" - ")?;
        let is_ours = match (self, &kind.split(' ').collect::<Vec<_>>()[..]) {
            (Self::One, ["cgroup", _, options, ..]) => names_memory(options),
            (Self::Two, ["cgroup2", ..]) => true,
            _ => false,
        };
        let unescaped = |field: &str| PathBuf::from(field.replace("\\040", " ").replace("\\134", "\\"));
        let mut fields = place.split(' ').skip(3).map(unescaped);
        is_ours.then_some((fields.next()?, fields.next()?))
    }

    fn limit_file(self) -> &'static str {
        match self {
            Self::One => "memory.limit_in_bytes",
            Self::Two => "memory.max",
        }
    }
}

fn names_memory(list: &str) -> bool {
    list.split(',').any(|name| name == "memory")
}

/// The lowest memory limit among the process's control groups and their ancestors.
fn cgroup_limit(read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let memberships = read(Path::new("/proc/self/cgroup"))?;
    let mounts = read(Path::new("/proc/self/mountinfo"))?;
    let mut limits = Vec::new();
    for version in [Version::One, Version::Two] {
        let Some(group) = version.group(&memberships) else { continue };
        for (top, mount_point) in mounts.lines().filter_map(|line| version.mount(line)) {
            // A container mounts only its own part of the hierarchy.
            let Ok(below_top) = group.strip_prefix(top) else { continue };
            let files = below_top.ancestors().map(|dir| mount_point.join(dir).join(version.limit_file()));
            limits.extend(files.filter_map(|file| read(&file)?.trim().parse::<u64>().ok()));
            if let Version::One = version {
                // Version 1 also reports the limit of ancestors that are not mounted.
                let stat = read(&mount_point.join(below_top).join("memory.stat")).unwrap_or_default();
                let inherited = stat.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit "));
                limits.extend(inherited.and_then(|bytes| bytes.parse::<u64>().ok()));
            }
        }
    }
    limits.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(groups: &str, mounts: &str, files: &[(&str, &str)]) -> Option<u64> {
        let all = [&[("/proc/self/cgroup", groups), ("/proc/self/mountinfo", mounts)], files].concat();
        cgroup_limit(|file| all.iter().find(|(name, _)| Path::new(name) == file).map(|one| one.1.into()))
    }

    #[test]
    fn an_ancestors_limit_binds_in_version_2() {
        let mounts = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";
        let files = [
            ("/sys/fs/cgroup/a.slice/memory.max", "1000\n"),
            ("/sys/fs/cgroup/a.slice/b.slice/memory.max", "2000\n"),
            ("/sys/fs/cgroup/a.slice/b.slice/c:d.service/memory.max", "max\n"),
            ("/sys/fs/cgroup/other.slice/memory.max", "5\n"),
        ];
        assert_eq!(limit("0::/a.slice/b.slice/c:d.service\n", mounts, &files), Some(1000));
        assert_eq!(limit("0::/\n", mounts, &files), None);
    }

    #[test]
    fn version_1_is_read_below_the_part_that_a_container_mounts() {
        let mounts = "40 35 0:35 /docker/x /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu\n\
                      41 35 0:36 /docker/x /my\\040groups ro master:1 - cgroup cgroup rw,memory\n";
        let groups = "5:cpu:/docker/x\n4:memory:/docker/x/job\n0::/\n";
        let mut files = vec![
            ("/my groups/memory.limit_in_bytes", "9223372036854771712\n"),
            ("/my groups/job/memory.limit_in_bytes", "3000\n"),
        ];
        assert_eq!(limit(groups, mounts, &files), Some(3000));
        files.push(("/my groups/job/memory.stat", "cache 1\nhierarchical_memory_limit 700\n"));
        assert_eq!(limit(groups, mounts, &files), Some(700));
    }
}
