//! The one door. Only this module touches the file system, and under the root only by handle.
//!
//! It asks the workspace's policy about every entry, and hands out [`Threshold`]s and [`Key`]s,
//! which nothing else can construct, for the directories and files that the policy allows.
//! It also reads configuration, whatever its verdict. That never reaches a caller.
#![allow(clippy::disallowed_methods)]

mod config_text;
mod ground;
mod handle;
mod local;
mod lookup;
#[cfg(target_os = "linux")]
pub(crate) mod mounts;
mod outside;
mod probe;
mod root;
mod scope;
mod stamp;

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

pub(crate) use handle::{Fault, OpenFile};
pub(crate) use local::is_configuration;
use local::{Local, Site};
pub(crate) use outside::{Doorway, Outside, Settings};
pub(crate) use scope::{Entry, Key, Scope, Threshold};
use stamp::Identity;
pub(crate) use stamp::Stamp;

use crate::cancel::Pace;
use crate::{Cancel, Error, Kind, limits, path};

/// Why a directory that the policy allows cannot be entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closed {
    /// Its `transom.toml` is broken, which denies it.
    Broken,
    TooDeep,
    Fault(Fault),
}

impl From<Fault> for Closed {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// A directory's scope and, if they were asked for, its entries in byte order.
pub(crate) type Entered = Result<(Scope, Option<Vec<Entry>>), Closed>;

/// One thread's way through the door. It keeps the last directory open, and no other.
pub(crate) struct Door {
    outside: Arc<Outside>,
    current: Option<(String, OwnedFd, Identity)>,
    last_file_dir: String,
    pace: Pace,
}

impl Door {
    pub(crate) fn new(outside: &Arc<Outside>, cancel: &Cancel) -> Self {
        Self {
            outside: outside.clone(),
            current: None,
            last_file_dir: String::new(),
            pace: Pace::new(cancel),
        }
    }

    /// A new handle, since listing moves a handle's position.
    fn open_any_dir(&mut self, dir: &str) -> Result<(BorrowedFd<'_>, Identity), Fault> {
        let below =
            self.current.as_ref().and_then(|(at, fd, _)| Some((fd.as_fd(), path::strip_dir(dir, at)?)));
        let (from, rest) = below.unwrap_or((self.outside.root.fd.as_fd(), dir));
        let fd = handle::open_dir(from, rest, self.outside.root.portable)?;
        let identity = Stamp::from(rustix::fs::fstat(&fd)?).identity;
        Ok((self.current.insert((dir.into(), fd, identity)).1.as_fd(), identity))
    }

    /// Another directory that has taken the path may have another `transom.toml`, so it will not do.
    fn open_dir(&mut self, dir: &str, judged: Identity) -> Result<BorrowedFd<'_>, Fault> {
        let (fd, identity) = self.open_any_dir(dir)?;
        if identity == judged { Ok(fd) } else { Err(Fault::Gone) }
    }

    fn dir(&mut self, dir: &str, judged: Identity) -> Result<BorrowedFd<'_>, Fault> {
        if dir.is_empty() {
            return Ok(self.outside.root.fd.as_fd());
        }
        if self.current.as_ref().is_none_or(|(at, _, identity)| at != dir || *identity != judged) {
            self.open_dir(dir, judged)?;
        }
        self.current.as_ref().map(|(_, fd, _)| fd.as_fd()).ok_or(Fault::Gone)
    }

    /// Reads a directory's configuration and, with `list`, its entries.
    pub(crate) fn enter(&mut self, threshold: Threshold, list: bool) -> Result<Entered, Error> {
        self.enter_after(threshold, list, |_| {})
    }

    /// As [`Self::enter`], but `opened` sees the directory before anything in it is read.
    pub(crate) fn enter_after(
        &mut self,
        threshold: Threshold,
        list: bool,
        opened: impl FnOnce(BorrowedFd<'_>),
    ) -> Result<Entered, Error> {
        let outside = self.outside.clone();
        let read = || -> Result<_, Closed> {
            if threshold.depth > limits::PATH_DEPTH.value || threshold.path.len() > limits::PATH_BYTES.value {
                return Err(Closed::TooDeep);
            }
            let (fd, identity) = self.open_any_dir(&threshold.path)?;
            if threshold.depth > 1
                && let Some(parent) = threshold.parent
                && handle::stat(fd, "..")?.identity != parent
            {
                return Err(Fault::Gone.into());
            }
            opened(fd);
            let entries = list.then(|| handle::list(fd, outside.root.portable)).transpose()?;
            let site = Site::under_root(&outside, fd, &threshold.path, entries.as_deref());
            let local = Local::read(site, threshold.reads_ignore_files(), threshold.config_weight)?;
            Ok((threshold.with(Arc::new(Local { identity, ..local })), entries))
        };
        let mut entered = { read }();
        if let Ok((scope, Some(entries))) = &mut entered {
            self.judge(scope, entries)?;
        }
        Ok(entered)
    }

    /// The entries of a directory that was entered without them.
    pub(crate) fn list(&mut self, scope: &Scope) -> Result<Result<Vec<Entry>, Fault>, Error> {
        let portable = self.outside.root.portable;
        let mut entries =
            self.open_dir(scope.path(), scope.identity()).and_then(|fd| handle::list(fd, portable));
        if let Ok(entries) = &mut entries {
            self.judge(scope, entries)?;
        }
        Ok(entries)
    }

    /// Asks the policy and the ignore rules about entries of the scope's directory.
    pub(crate) fn judge<'a>(
        &mut self,
        scope: &Scope,
        entries: impl IntoIterator<Item = &'a mut Entry>,
    ) -> Result<(), Error> {
        let (mut buffer, cost) = (String::new(), scope.cost());
        entries.into_iter().try_for_each(|entry| {
            self.pace.spend(cost)?;
            scope.judge(entry, &mut buffer)
        })
    }

    /// Fails as [`Fault::Gone`] if the entry is no longer of the kind that the policy judged.
    pub(crate) fn stat(&mut self, key: &Key) -> Result<Stamp, Fault> {
        let (dir, name) = path::split(key.path());
        let stamp = handle::stat(self.dir(dir, key.parent)?, name)?;
        if stamp.kind == key.kind { Ok(stamp) } else { Err(Fault::Gone) }
    }

    pub(crate) fn open(&mut self, key: &Key, indexed: Option<&Stamp>) -> Result<OpenFile, Fault> {
        if key.kind != Kind::File {
            return Err(Fault::Gone);
        }
        let (dir, name) = path::split(key.path());
        // The index leaves few files of a directory, and opening it first would cost as much again.
        // That does not show which directory it is, so the file must be the very one that was indexed.
        if let Some(indexed) = indexed
            && self.last_file_dir != dir
            && self.current.as_ref().is_none_or(|(at, ..)| at != dir)
        {
            dir.clone_into(&mut self.last_file_dir);
            let root = &self.outside.root;
            if let Some(Ok(file)) = handle::open_file_beneath(root.fd.as_fd(), key.path(), root.portable)
                && file.stamp == *indexed
            {
                return Ok(file);
            }
        }
        handle::open_file(self.dir(dir, key.parent)?, name)
    }

    /// A link's target, if it is relative and UTF-8. No other can be followed or shown.
    pub(crate) fn relative_target(&mut self, key: &Key) -> Option<String> {
        let (dir, name) = path::split(key.path());
        let target = rustix::fs::readlinkat(self.dir(dir, key.parent).ok()?, name, Vec::new()).ok()?;
        target.into_string().ok().filter(|target| !target.starts_with('/'))
    }
}
