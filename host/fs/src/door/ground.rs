//! The disk, as rules are vetted against it.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use rustix::fs::CWD;
use rustix::io::Errno;

use super::outside::Notices;
use super::probe::{self, Aspect, Probes};
use super::{Fault, handle, root};
use crate::Kind;
use crate::policy::{Destination, Ground};

/// The directory that some rules are relative to.
pub(super) struct HostDir<'a> {
    /// The first is canonical.
    spellings: &'a [PathBuf],
    /// The workspace's root if the directory lies under it, and else the directory itself.
    top: &'a Path,
    notices: &'a Notices,
    /// All that the rules' meaning was found to rest on.
    pub(super) probes: Probes,
}

impl<'a> HostDir<'a> {
    pub(super) fn new(spellings: &'a [PathBuf], notices: &'a Notices) -> Self {
        Self { spellings, top: &spellings[0], notices, probes: Probes::default() }
    }

    pub(super) fn under(self, top: &'a Path) -> Self {
        Self { top, ..self }
    }

    fn host_path(&self, path: &str) -> PathBuf {
        self.spellings[0].join(path)
    }
}

impl Ground for HostDir<'_> {
    fn strip_host_path<'a>(&self, rule: &'a str) -> Option<&'a str> {
        self.spellings[0].parent().and(root::strip_host_path(self.spellings, rule))
    }

    fn kind_at(&mut self, path: &str) -> Option<Kind> {
        self.probes.record(self.host_path(path), Aspect::Itself).map(|stamp| stamp.kind)
    }

    fn exists(&self, path: &str) -> bool {
        probe::stamp(&self.host_path(path), Aspect::Itself).is_some()
    }

    fn entries(&mut self, dir: &str) -> Result<Vec<(String, Kind)>, String> {
        let path = self.host_path(dir);
        self.probes.record(path.clone(), Aspect::Entries);
        match handle::open_one_dir(CWD, &path).and_then(|fd| handle::list(fd.as_fd(), true)) {
            Ok(entries) => Ok(entries.iter().map(|entry| (entry.name().into(), entry.kind())).collect()),
            Err(Fault::Gone | Fault::Refused(Errno::ACCESS | Errno::PERM)) => Ok(Vec::new()),
            Err(Fault::Refused(errno)) => Err(format!("{} cannot be listed: {errno}", path.display())),
        }
    }

    fn destination(&mut self, link: &str) -> Destination {
        let link = self.host_path(link);
        let target = self.probes.record(link.clone(), Aspect::Target);
        let real = target.filter(|target| target.kind == Kind::Dir).and_then(|_| link.canonicalize().ok());
        let Some(real) = real else { return Destination::Nowhere };
        // The same directory may move, with a link further along the chain following it.
        self.probes.record(real.clone(), Aspect::Itself);
        match real.strip_prefix(&self.spellings[0]) {
            Ok(inside) => Destination::Inside(inside.to_string_lossy().into()),
            Err(_) if real.starts_with(self.top) => Destination::Beyond,
            Err(_) => Destination::Nowhere,
        }
    }

    fn warn(&self, message: String) {
        self.notices.warn(message);
    }
}
