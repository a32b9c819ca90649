//! The configuration that one directory holds.

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::CWD;

use super::config_text::{Unread, digest, policy_text, read_text, too_large};
use super::ground::HostDir;
use super::outside::Notices;
use super::probe::{Aspect, Probes};
use super::stamp::Identity;
use super::{Closed, Entry, Fault, Outside, Stamp, handle};
use crate::ignore::{IgnoreList, IgnoreStack, Rank};
use crate::pattern::{Expansion, parse_gitignore};
use crate::policy::{FILE_NAME, Rules, WorkspaceFile};
use crate::{Kind, limits};

const GIT: &str = ".git";
const CACHE_TAG: &str = "CACHEDIR.TAG";
const IGNORE_FILES: [(&str, Rank); 2] = [(".ignore", Rank::DotIgnore), (".gitignore", Rank::GitIgnore)];

/// Whether a change to this name can change what is in force in its directory.
pub(crate) fn is_configuration(name: &str) -> bool {
    let names = [FILE_NAME, GIT, CACHE_TAG, IGNORE_FILES[0].0, IGNORE_FILES[1].0];
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// A directory to read configuration from.
pub(super) struct Site<'a> {
    /// None above the root, where there is no handle and no watch.
    handle: Option<BorrowedFd<'a>>,
    base: &'a Path,
    below: &'a str,
    entries: Option<&'a [Entry]>,
    notices: &'a Notices,
    probes: Probes,
}

impl<'a> Site<'a> {
    pub(super) fn under_root(
        outside: &'a Outside,
        fd: BorrowedFd<'a>,
        below: &'a str,
        entries: Option<&'a [Entry]>,
    ) -> Self {
        let (base, notices) = (&outside.root.path, &outside.notices);
        Self { handle: Some(fd), base, below, entries, notices, probes: Probes::default() }
    }

    pub(super) fn above_root(base: &'a Path, notices: &'a Notices) -> Self {
        Self { handle: None, base, below: "", entries: None, notices, probes: Probes::default() }
    }

    fn host_path(&self, name: &str) -> PathBuf {
        self.base.join(self.below).join(name)
    }

    fn stat(&mut self, name: &str) -> Result<Stamp, Fault> {
        let Some(fd) = self.handle else {
            let path = self.host_path(name);
            self.probes.record(path.clone(), Aspect::Itself);
            return handle::stat(CWD, &path);
        };
        handle::stat(fd, name)
    }

    /// The listing spares a system call for each name that is not in it.
    fn holds(&mut self, name: &str) -> bool {
        let listed = |entries: &[Entry]| entries.iter().any(|entry| entry.name().eq_ignore_ascii_case(name));
        self.entries.is_none_or(listed) && self.stat(name).is_ok()
    }

    fn read(&mut self, name: &str, room: usize) -> Result<String, Unread> {
        let (text, stamp) = match self.handle {
            Some(fd) => read_text(fd, name.as_ref(), room)?,
            None => read_text(CWD, &self.host_path(name), room)?,
        };
        if stamp.is_linked {
            self.probes.record_as(self.host_path(name), Aspect::Itself, Some(stamp));
        }
        Ok(text)
    }

    /// Where `info/exclude` is. A worktree's or submodule's `.git` is a file that points elsewhere.
    fn git_exclude(&mut self) -> Option<PathBuf> {
        let mut dir = self.host_path(GIT);
        if self.stat(GIT).ok()?.kind == Kind::File {
            let pointer = self.read(GIT, 4096).ok()?;
            dir = self.host_path(pointer.strip_prefix("gitdir:")?.trim());
            let common = dir.join("commondir");
            self.probes.record(common.clone(), Aspect::Itself);
            if let Ok((common, _)) = read_text(CWD, &common, 4096) {
                dir.push(common.trim());
            }
        }
        let exclude = dir.join("info/exclude");
        self.probes.record(exclude.clone(), Aspect::Target)?;
        // The workspace chooses this path, so it may lead only to a file that really has this name.
        exclude.canonicalize().ok().filter(|real| real.ends_with("info/exclude"))
    }
}

/// Bytes of configuration. Each kind has the limit to itself, so an ignore file never bears on access.
#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    pub(super) policy: usize,
    pub(super) ignore: usize,
}

impl Weight {
    pub(super) fn plus(self, other: Self) -> Self {
        Self { policy: self.policy + other.policy, ignore: self.ignore + other.ignore }
    }
}

#[derive(Default)]
pub(super) struct Local {
    /// The directory that it was read from, if that is under the root.
    pub(super) identity: Identity,
    pub(super) rules: Option<Arc<Rules>>,
    pub(super) ignore_lists: Vec<Arc<IgnoreList>>,
    pub(super) is_repository: bool,
    pub(super) is_cache: bool,
    pub(super) has_oversized_ignore_file: bool,
    pub(super) policy_digest: u64,
    pub(super) ignore_digest: u64,
    pub(super) weight: Weight,
    pub(super) probes: Probes,
}

impl Local {
    /// `inherited` is what is already in force.
    pub(super) fn read(
        mut site: Site<'_>,
        with_ignore_files: bool,
        inherited: Weight,
    ) -> Result<Self, Closed> {
        let mut local = Self::default();
        let room = |used| limits::CONFIG_BYTES.value.saturating_sub(used);
        // Asked for by name, since a listing can miss a file that is being replaced.
        match site.stat(FILE_NAME) {
            Err(Fault::Gone) => {}
            Err(fault) => return Err(fault.into()),
            Ok(_) => local.read_policy(&mut site, room(inherited.policy)).map_err(|why| {
                site.notices.warn(why);
                Closed::Broken
            })?,
        }
        if with_ignore_files {
            local.read_ignore_files(&mut site, room(inherited.ignore));
        }
        local.probes = site.probes;
        Ok(local)
    }

    fn read_policy(&mut self, site: &mut Site<'_>, room: usize) -> Result<(), String> {
        let origin = site.host_path(FILE_NAME).display().to_string();
        let text = policy_text(&origin, site.read(FILE_NAME, room))?;
        let spellings = [site.base.join(site.below)];
        let mut ground = HostDir::new(&spellings, site.notices);
        let (rules, ignore) = WorkspaceFile::parse(&origin, &text)?.compile(
            &origin,
            &mut ground,
            &mut Expansion::in_step_with(text.len()),
        )?;
        site.probes.append(ground.probes);
        self.weight.policy = rules.weight() + ignore.patterns.weight();
        if self.weight.policy > room {
            return Err(too_large(&origin));
        }
        self.policy_digest = digest(0, &text);
        self.rules = (!rules.is_empty()).then(|| Arc::new(rules));
        self.ignore_lists.push(Arc::new(IgnoreList {
            rank: Rank::Config,
            origin,
            patterns: ignore.patterns,
        }));
        Ok(())
    }

    fn read_ignore_files(&mut self, site: &mut Site<'_>, room: usize) {
        self.is_cache = site.handle.is_some() && site.holds(CACHE_TAG);
        self.is_repository = site.holds(GIT);
        for (name, rank) in IGNORE_FILES {
            if site.holds(name) {
                let text = site.read(name, room.saturating_sub(self.weight.ignore));
                self.add_ignore_file(rank, &site.host_path(name), text);
            }
        }
        if let Some(path) = self.is_repository.then(|| site.git_exclude()).flatten() {
            let text = read_text(CWD, &path, room.saturating_sub(self.weight.ignore)).map(|(text, _)| text);
            self.add_ignore_file(Rank::GitExclude, &path, text);
        }
        let marks = (self.is_cache, self.is_repository, self.has_oversized_ignore_file);
        self.ignore_digest = digest(self.ignore_digest, marks);
    }

    /// As in git, an ignore file that cannot be read has no rules.
    fn add_ignore_file(&mut self, rank: Rank, path: &Path, text: Result<String, Unread>) {
        match text {
            Ok(text) => {
                self.weight.ignore += text.len();
                self.ignore_digest = digest(self.ignore_digest, (rank as u8, &text));
                let origin = path.display().to_string();
                self.ignore_lists.push(Arc::new(IgnoreList {
                    rank,
                    origin,
                    patterns: parse_gitignore(&text),
                }));
            }
            Err(Unread::TooLarge) => self.has_oversized_ignore_file = true,
            Err(Unread::Fault(_)) => {}
        }
    }

    pub(super) fn add_ignore_lists(&self, stack: &mut IgnoreStack) {
        if self.is_repository {
            stack.start_repository();
        }
        self.ignore_lists.iter().filter(|list| !list.patterns.is_empty()).for_each(|list| stack.push(list));
    }
}
