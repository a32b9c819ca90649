//! Follows a named path one step at a time, and asks the policy at each.

use std::borrow::Cow;
use std::sync::Arc;

use compact_str::CompactString;

use super::{BROKEN_POLICY, Explorer, Leaf, Seen, recalling};
use crate::door::{Closed, Fault};
use crate::pattern::Folding;
use crate::tree::{Item, Node, State};
use crate::{Error, Kind, limits, path};

/// The entry that a path leads to.
pub(crate) struct Resolved {
    /// Its real location.
    pub(crate) path: String,
    pub(crate) kind: Kind,
    /// Whether it is, or lies in, something ignored.
    pub(crate) is_ignored: bool,
    /// Whether an ignore file that bears on it is past the limit.
    pub(crate) has_unknown_ignore_rules: bool,
    pub(crate) target: Target,
}

pub(crate) enum Target {
    Dir(Arc<Node>),
    Leaf(Leaf),
    /// It is visible, and cannot be opened.
    Refused(Error),
}

impl Resolved {
    pub(crate) fn dir(&self) -> Result<Arc<Node>, Error> {
        match &self.target {
            Target::Dir(node) => Ok(node.clone()),
            Target::Leaf(_) => Err(Error::NotADirectory { path: self.path.clone() }),
            Target::Refused(error) => Err(error.clone()),
        }
    }

    pub(crate) fn file(&self) -> Result<&Leaf, Error> {
        match &self.target {
            Target::Refused(error) => Err(error.clone()),
            Target::Leaf(leaf) if self.kind == Kind::File => Ok(leaf),
            _ => Err(Error::NotAFile { path: path::shown(&self.path), kind: self.kind }),
        }
    }

    /// Whether the ignore rules apply under it. Naming something ignored turns them off.
    pub(crate) fn ignore_rules(&self, asked_for: bool) -> Result<bool, Error> {
        match asked_for && !self.is_ignored {
            true if self.has_unknown_ignore_rules => Err(limits::CONFIG_BYTES.exceeded()),
            apply => Ok(apply),
        }
    }
}

/// Stacks a path's names with the first on top. A final `.` stays, since it demands a directory.
fn push_names(pending: &mut Vec<CompactString>, path: &str) {
    pending.extend(matches!(path::split(path).1, "" | ".").then(|| ".".into()));
    pending.extend(path::names(path).rev().map(Into::into));
}

fn refusal(closed: Closed, path: &str) -> Error {
    match closed {
        Closed::Broken => Error::AccessDenied { path: path.into(), reason: BROKEN_POLICY.into() },
        Closed::TooDeep if path.len() > limits::PATH_BYTES.value => limits::PATH_BYTES.exceeded(),
        Closed::TooDeep => limits::PATH_DEPTH.exceeded(),
        Closed::Fault(fault) => fault.at(path),
    }
}

impl Explorer {
    /// Resolves `asked` from the root. Without `follow`, a link at its end is the result.
    pub(crate) fn resolve(
        &mut self,
        asked: &str,
        follow: bool,
        ignore_rules: bool,
    ) -> Result<Resolved, Error> {
        limits::PATH_BYTES.check(asked.len())?;
        if asked.contains('\0') {
            return Err(Error::invalid_request("path", "no name holds a NUL"));
        }
        let (mut here, mut above) = (self.root(ignore_rules)?, Vec::<Arc<Node>>::new());
        let mut pending = Vec::new();
        push_names(&mut pending, asked);
        // While a link is followed: the request's own names that are left, and the link's directory.
        let mut link: Option<(usize, Arc<Node>)> = None;
        let mut hops = 0;
        let (path, kind, is_ignored, target) = loop {
            let Some(name) = pending.pop() else {
                break (here.scope.path().into(), Kind::Dir, false, Target::Dir(here.clone()));
            };
            self.source.cancel.check()?;
            link.take_if(|(left, _)| pending.len() < *left);
            let nearest = link.as_ref().map_or(&here, |(_, dir)| dir).clone();
            let not_found =
                || Error::NotFound { path: asked.into(), nearest: path::shown(nearest.scope.path()) };
            match &*name {
                "." => continue,
                ".." => {
                    let outside = || {
                        if link.is_some() { not_found() } else { Error::OutsideRoot { path: asked.into() } }
                    };
                    here = above.pop().ok_or_else(outside)?;
                    continue;
                }
                _ => {}
            }
            let dir = here.clone();
            let item = self.visible(&dir, &name)?.ok_or_else(not_found)?;
            let (kind, real) = (item.entry.kind(), path::join(dir.scope.path(), item.entry.name()));
            let target = match self.see(&dir, &item)? {
                Seen::Hidden => return Err(not_found()),
                Seen::Denied(reason) => {
                    Target::Refused(Error::AccessDenied { path: real.clone(), reason: reason.to_string() })
                }
                Seen::Allowed(pass) => {
                    match pass.approach().map(|approach| self.enter(approach, false)).transpose()? {
                        None => Target::Leaf(pass.leaf().ok_or_else(not_found)?),
                        Some(Err(Closed::Fault(Fault::Gone))) => return Err(not_found()),
                        Some(Err(closed)) => Target::Refused(refusal(closed, &real)),
                        Some(Ok(child)) => {
                            above.push(std::mem::replace(&mut here, child));
                            continue;
                        }
                    }
                }
            };
            if matches!(target, Target::Refused(Error::AccessDenied { .. })) {
                self.source.note_refusal(|| real.clone());
            }
            match target {
                Target::Leaf(leaf) if kind == Kind::Symlink && (follow || !pending.is_empty()) => {
                    hops += 1;
                    let to = self
                        .relative_target(&leaf)
                        .filter(|_| hops <= limits::SYMLINK_HOPS)
                        .ok_or_else(not_found)?;
                    link.get_or_insert((pending.len(), dir));
                    push_names(&mut pending, &to);
                }
                _ if pending.is_empty() => break (real, kind, item.entry.is_ignored(), target),
                Target::Refused(error) => return Err(error),
                _ => return Err(Error::NotADirectory { path: real }),
            }
        };
        let has_unknown_ignore_rules = self.source.outside.has_oversized_ignore_file
            || above.iter().chain([&here]).any(|dir| dir.scope.has_oversized_ignore_file());
        Ok(Resolved {
            path,
            kind,
            is_ignored: is_ignored || here.scope.is_ignored(),
            has_unknown_ignore_rules,
            target,
        })
    }

    /// The visible entry that `name` means: that spelling, or else one that is equal in NFC.
    fn visible<'a>(&mut self, dir: &'a Node, name: &str) -> Result<Option<Cow<'a, Item>>, Error> {
        for item in self.candidates(dir, name)? {
            if !matches!(self.see(dir, &item)?, Seen::Hidden) {
                return Ok(Some(item));
            }
            self.source.note_refusal(|| path::join(dir.scope.path(), item.entry.name()));
        }
        Ok(None)
    }

    /// The entries that `name` may mean, best first, hidden ones included.
    pub(crate) fn candidates<'a>(&mut self, dir: &'a Node, name: &str) -> Result<Vec<Cow<'a, Item>>, Error> {
        let State::Unlisted(earlier) = &dir.state else {
            let others = if name.is_ascii() { &[][..] } else { &dir.items };
            let others = others.iter().filter(|item| item.entry.answers_to(name, Folding::Composed));
            return Ok(dir.item(name).into_iter().chain(others).map(Cow::Borrowed).collect());
        };
        match self.door.lookup(&dir.scope, name)? {
            Ok(entries) => Ok(entries
                .into_iter()
                .map(|entry| Cow::Owned(recalling(entry, earlier.as_deref())))
                .collect()),
            Err(Fault::Gone) => Ok(Vec::new()),
            Err(fault) => Err(fault.at(dir.scope.path())),
        }
    }
}
