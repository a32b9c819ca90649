//! The disk, as rules are vetted against it.

use std::path::PathBuf;

use super::outside::Notices;
use super::probe::{self, Aspect, Probes};
use super::root;
use crate::Kind;
use crate::policy::Ground;

/// The directory that some rules are relative to.
pub(super) struct HostDir<'a> {
    /// The first is canonical.
    spellings: &'a [PathBuf],
    notices: &'a Notices,
    /// All that the rules' meaning was found to rest on.
    pub(super) probes: Probes,
}

impl<'a> HostDir<'a> {
    pub(super) fn new(spellings: &'a [PathBuf], notices: &'a Notices) -> Self {
        Self { spellings, notices, probes: Probes::default() }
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

    fn real_path(&self, path: &str) -> Option<String> {
        let real = self.host_path(path).canonicalize().ok()?;
        Some(real.strip_prefix(&self.spellings[0]).ok()?.to_str()?.into())
    }

    fn warn(&self, message: String) {
        self.notices.warn(message);
    }
}
