//! Follows a named path one step at a time, and asks the policy at each.
//!
//! So `vault/../src` fails if `vault` is hidden, just as if it were absent. A symlink is followed by
//! putting its target's names before the rest, and those are judged like any others. A target that is
//! absolute, or that climbs out of its mount, is taken as a host path. That is only compared with where the
//! mounts lie, and nothing outside them is ever looked at.

use std::borrow::Cow;
use std::sync::Arc;

use compact_str::CompactString;

use super::entries::{Child, Dir, File};
use super::known_dirs::KnownDirs;
use super::reader::{Enter, Entered, ViewReader};
use super::scope::{Judged, Scope};
use super::tree::{Node, Origin};
use crate::fault::{Fault, unless_fatal};
use crate::pattern::Folding;
use crate::{Error, Kind, limits, path};

/// How to resolve a path.
#[derive(Clone, Copy)]
pub(crate) struct Resolve {
    /// False to give a symlink at the end of the path, rather than its target.
    pub(crate) follow: bool,
    /// Whether the ignore rules will be wanted at the end.
    pub(crate) ignore_rules: bool,
}

impl Resolve {
    /// For an entry that is to be read or described.
    pub(crate) const ENTRY: Self = Self { follow: true, ignore_rules: false };

    /// For the start of a walk or a listing.
    pub(crate) fn start(ignore_rules: bool) -> Self {
        Self { follow: true, ignore_rules }
    }
}

/// The entry that a path leads to.
pub(crate) struct Resolved {
    /// Its real location.
    pub(crate) path: String,
    pub(crate) kind: Kind,
    /// Differs whenever the rules that could hide an entry differ: in the entry's own directory, and in the
    /// entry itself if it is a directory.
    pub(crate) policy_digests: (u64, u64),
    /// Whether it is, or lies in, something ignored.
    is_ignored: bool,
    /// Whether an ignore file that bears on it is past the limit.
    has_unknown_ignore_rules: bool,
    target: Target,
}

enum Target {
    Dir(Dir),
    File(File),
    /// It is visible, and cannot be opened.
    Refused(Error),
}

impl Resolved {
    pub(crate) fn dir(&self) -> Result<Dir, Error> {
        match &self.target {
            Target::Dir(dir) => Ok(dir.clone()),
            Target::File(_) => Err(Error::NotADirectory { path: self.path.clone() }),
            Target::Refused(error) => Err(error.clone()),
        }
    }

    /// The entry, if it is of this kind, which is not a directory's.
    pub(crate) fn file_of_kind(&self, kind: Kind) -> Result<&File, Error> {
        match &self.target {
            Target::Refused(error) => Err(error.clone()),
            Target::File(file) if self.kind == kind => Ok(file),
            _ => Err(Error::NotAFile { path: path::shown(&self.path), kind: self.kind }),
        }
    }

    pub(crate) fn file(&self) -> Result<&File, Error> {
        self.file_of_kind(Kind::File)
    }

    /// Whether the ignore rules apply under it. Naming something ignored turns them off.
    pub(crate) fn ignore_rules(&self, asked_for: bool) -> Result<bool, Error> {
        match asked_for && !self.is_ignored {
            true if self.has_unknown_ignore_rules => Err(limits::CONFIG_BYTES.exceeded()),
            apply => Ok(apply),
        }
    }
}

/// A step of a resolution, for whoever explains it to the operator.
pub(super) enum Trace<'a> {
    /// An entry that a name may mean. It may be hidden.
    Candidate(Judged<'a>),
    /// No entry has the first of these names, which are all that were left.
    Missing(&'a Scope, Vec<&'a str>),
    /// A name follows one that is no directory's.
    Beyond(String),
    Link {
        path: &'a str,
        target: &'a str,
    },
    Entered(Judged<'a>, &'a Scope),
    Closed(&'a str, &'a Fault),
}

pub(super) type Tracer<'a> = &'a mut dyn FnMut(Trace<'_>) -> Result<(), Error>;

impl ViewReader {
    /// Resolves `asked` from the view's root.
    pub(crate) fn resolve(&mut self, asked: &str, how: Resolve) -> Result<Resolved, Error> {
        self.resolve_traced(asked, how, None)
    }

    /// The view's own spelling of a path or pattern, if a script means it as the host's.
    fn respell_host_path(&mut self, asked: &str) -> Result<Option<String>, Error> {
        let state = &self.session.0;
        let Some(spelled) = state.spelled_paths.as_ref().filter(|_| asked.starts_with('/')) else {
            return Ok(None);
        };
        let in_view = |host_path: &str| {
            let in_workspace = state.config.host_paths.to_workspace(host_path)?;
            Some(format!("/{}", path::strip_dir(&in_workspace, &state.root)?))
        };
        let Some((served, top)) = path::ancestry(asked).find_map(|dir| Some((dir, in_view(dir)?))) else {
            return Ok(None);
        };
        // A walk from the root's host path finds the mounts' names there too.
        let respelled =
            in_view(asked).unwrap_or_else(|| [top.trim_end_matches('/'), &asked[served.len()..]].concat());
        if spelled.has_any_in(served) {
            return Ok(Some(respelled));
        }
        match self.resolve(served.trim_start_matches('/'), Resolve { follow: false, ..Resolve::ENTRY }) {
            Err(Error::NotFound { .. } | Error::NotADirectory { .. }) => Ok(Some(respelled)),
            Ok(_) | Err(Error::AccessDenied { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `request`, with the host's paths in those of its `patterns` respelled.
    pub(crate) fn respell_patterns<'r, R: Clone>(
        &mut self,
        request: &'r R,
        patterns: fn(&mut R) -> Vec<&mut String>,
    ) -> Result<Cow<'r, R>, Error> {
        let mut request = Cow::Borrowed(request);
        if self.session.0.spelled_paths.is_some() {
            for pattern in patterns(request.to_mut()) {
                let start = usize::from(pattern.starts_with('!'));
                if let Some(respelled) = self.respell_host_path(&pattern[start..])? {
                    pattern.replace_range(start.., &respelled);
                }
            }
        }
        Ok(request)
    }

    pub(super) fn resolve_traced(
        &mut self,
        asked: &str,
        how: Resolve,
        tracer: Option<Tracer<'_>>,
    ) -> Result<Resolved, Error> {
        self.start(asked, how, tracer.map(|tracer| tracer as _), None)?.run(how.follow)
    }

    /// Resolves an entry, starting from those of the `known` directories that are on its way and unchanged.
    pub(crate) fn resolve_near(
        &mut self,
        asked: &str,
        follow: bool,
        known: &mut KnownDirs,
    ) -> Result<Resolved, Error> {
        let mut resolution = self.start(asked, Resolve::ENTRY, None, Some(known))?;
        let resolved = resolution.run(follow);
        known.remember(resolution.reader, resolution.way);
        resolved
    }

    fn start<'a>(
        &'a mut self,
        asked: &'a str,
        how: Resolve,
        tracer: Option<Tracer<'a>>,
        known: Option<&mut KnownDirs>,
    ) -> Result<Resolution<'a>, Error> {
        limits::PATH_BYTES.check(asked.len())?;
        if asked.contains('\0') {
            return Err(Error::invalid_request("path", "no name holds a NUL"));
        }
        let respelled = self.respell_host_path(asked)?;
        let (way, pending, root_depth) =
            (Vec::new(), Vec::new(), path::names(&self.session.0.root).count() + 1);
        let mut resolution =
            Resolution { reader: self, asked, way, root_depth, pending, link: None, hops: 0, tracer };
        resolution.push_names(respelled.as_deref().unwrap_or(asked));
        resolution.way =
            match known.and_then(|known| known.resume(resolution.reader, &mut resolution.pending)) {
                Some(way) => way,
                None => resolution.reader.way_to_root(how.ignore_rules)?,
            };
        Ok(resolution)
    }
}

struct Resolution<'a> {
    reader: &'a mut ViewReader,
    asked: &'a str,
    /// The directories from the workspace's root to the present one.
    way: Vec<Arc<Node>>,
    /// How many of those lead to the view's root, which no step may leave.
    root_depth: usize,
    /// The names that are left, with the next on top.
    pending: Vec<CompactString>,
    link: Option<Link>,
    hops: usize,
    tracer: Option<Tracer<'a>>,
}

/// The symlink in the request's own path whose target is being followed.
struct Link {
    path: String,
    /// How many of the pending names are the request's own.
    names_after: usize,
}

impl Resolution<'_> {
    fn run(&mut self, follow: bool) -> Result<Resolved, Error> {
        while let Some(name) = self.pending.pop() {
            self.reader.session.cancel().check()?;
            self.link.take_if(|link| self.pending.len() < link.names_after);
            match &*name {
                "." => {}
                ".." => self.step_up()?,
                _ if let Some(resolved) = self.step_down(&name, follow)? => return Ok(resolved),
                _ => {}
            }
        }
        let dir = Dir { node: self.here().clone(), offset: self.reader.offset };
        Ok(self.finish(dir.path().into(), Kind::Dir, false, Target::Dir(dir)))
    }

    fn here(&self) -> &Arc<Node> {
        &self.way[self.way.len() - 1]
    }

    /// A final `.` stays, since it demands a directory.
    fn push_names(&mut self, path: &str) {
        self.pending.extend(matches!(path::split(path).1, "" | ".").then(|| ".".into()));
        self.pending.extend(path::names(path).rev().map(Into::into));
    }

    fn trace(&mut self, step: Trace<'_>) -> Result<(), Error> {
        self.tracer.as_mut().map_or(Ok(()), |tracer| tracer(step))
    }

    /// The same whether the entry is absent or hidden and, past a symlink, whether it lies outside.
    fn not_found(&self) -> Error {
        let link = self.link.as_ref().map(|link| link.path.clone());
        let nearest = match &link {
            Some(link) => path::split(link).0,
            None => self.reader.offset.strip(self.here().scope().path()),
        };
        Error::NotFound {
            path: self.asked.into(),
            nearest: path::shown(nearest),
            dangling_link: link,
            similar: Vec::new(),
        }
    }

    fn step_up(&mut self) -> Result<(), Error> {
        let is_at_root = self.way.len() == self.root_depth;
        let leaves_mount =
            || self.way[self.way.len() - 2].scope().id().mount != self.here().scope().id().mount;
        match &self.link {
            Some(link) if is_at_root || leaves_mount() => {
                let mut names = self.pending.split_off(link.names_after);
                let config = &self.reader.session.0.config;
                let mut host_path =
                    config.host_paths.to_host(self.here().scope().path()).ok_or_else(|| self.not_found())?;
                // The path is canonical, so `..` at the start of the rest can be taken as it is spelled.
                host_path.pop();
                while names.pop_if(|name| name == "..").is_some() {
                    host_path.pop();
                }
                host_path.extend(names.iter().rev().map(CompactString::as_str));
                self.go_to_host_path(&host_path.to_string_lossy())
            }
            None if is_at_root => Err(Error::outside_root(self.asked)),
            _ => {
                self.way.pop();
                Ok(())
            }
        }
    }

    /// Starts again from the view's root, if a symlink's target lies under that on the host.
    fn go_to_host_path(&mut self, target: &str) -> Result<(), Error> {
        let state = self.reader.session.0.clone();
        let is_on_host = state.config.mounts[self.here().scope().id().mount].host_top().is_some();
        let in_workspace = state.config.host_paths.to_workspace(target).filter(|_| is_on_host);
        let in_view = in_workspace.as_deref().and_then(|path| path::strip_dir(path, &state.root));
        let in_view = in_view.ok_or_else(|| self.not_found())?;
        self.way.truncate(self.root_depth);
        self.push_names(in_view);
        Ok(())
    }

    /// Gives the result if this name is the last.
    fn step_down(&mut self, name: &str, follow: bool) -> Result<Option<Resolved>, Error> {
        let dir = self.here().clone();
        let looked_up = match &dir.origin {
            Origin::Unlisted(earlier) => match self.reader.look_up(dir.scope(), name, earlier.as_deref()) {
                Ok(found) => Some(found),
                Err(Fault::Gone) => return Err(self.not_found()),
                Err(fault) => return Err(fault.at(self.reader.offset.strip(dir.scope().path()))),
            },
            _ => None,
        };
        let child = self.visible(looked_up.as_ref().unwrap_or(&dir), name, looked_up.is_some())?;
        let (child, is_last) = (child.ok_or_else(|| self.not_found())?, self.pending.is_empty());
        let (path, kind) = (child.path(), child.kind());
        let target = match child.file() {
            Some(link) if kind == Kind::Symlink && (follow || !is_last) => {
                return self.follow(&link).map(|()| None);
            }
            Some(file) => Target::File(file),
            None => match self.reader.enter(&child, Enter { list: false, ignore_rules: false })? {
                Entered::Open(entered) => {
                    self.trace(Trace::Entered(child.entry, entered.node.scope()))?;
                    self.way.push(entered.node);
                    return Ok(None);
                }
                Entered::Ignored | Entered::Closed(Fault::Gone) => return Err(self.not_found()),
                Entered::Closed(fault) => {
                    self.trace(Trace::Closed(&path, &fault))?;
                    Target::Refused(fault.at(&path))
                }
            },
        };
        if matches!(target, Target::Refused(Error::AccessDenied { .. })) {
            self.reader.session.note_refusal(&path::join(dir.scope().path(), child.name()));
        }
        match (target, self.pending.last()) {
            (target, None) => Ok(Some(self.finish(path, kind, child.entry.is_ignored(), target))),
            (Target::Refused(error), _) => Err(error),
            (_, Some(next)) => {
                let beyond = path::join(&path, next);
                self.trace(Trace::Beyond(beyond)).and(Err(Error::NotADirectory { path }))
            }
        }
    }

    /// The visible entry that `name` means: that spelling, or else another that the store takes for it.
    /// With `all_may_be_meant`, `dir` holds only such entries.
    fn visible<'n>(
        &mut self,
        dir: &'n Node,
        name: &str,
        all_may_be_meant: bool,
    ) -> Result<Option<Child<'n>>, Error> {
        let exact = dir.entries.position(name);
        let may_be_meant =
            |at: &usize| all_may_be_meant || dir.entries.at(*at).0.is_named(name, Folding::Composed);
        let others = 0..if all_may_be_meant || !name.is_ascii() { dir.len() } else { 0 };
        let mut is_missing = true;
        for at in exact.into_iter().chain(others.filter(|&at| Some(at) != exact).filter(may_be_meant)) {
            let (entry, _) = dir.entries.at(at);
            self.trace(Trace::Candidate(entry))?;
            match self.reader.child(dir, at)? {
                Some(child) => return Ok(Some(child)),
                None => self.reader.session.note_refusal(&path::join(dir.scope().path(), entry.name())),
            }
            is_missing = false;
        }
        if let Some(tracer) = self.tracer.as_mut().filter(|_| is_missing) {
            let names = [name].into_iter().chain(self.pending.iter().rev().map(CompactString::as_str));
            tracer(Trace::Missing(dir.scope(), names.collect()))?;
        }
        Ok(None)
    }

    fn follow(&mut self, link: &File) -> Result<(), Error> {
        self.hops += 1;
        self.link.get_or_insert_with(|| Link { path: link.path().into(), names_after: self.pending.len() });
        let target = match unless_fatal(self.reader.store.read_link(&link.permit))? {
            Err(fault @ Fault::Unreadable(_)) => return Err(fault.at(self.asked)),
            target => target.ok(),
        };
        let target = target.filter(|_| self.hops <= limits::SYMLINK_HOPS).ok_or_else(|| self.not_found())?;
        self.trace(Trace::Link { path: link.path(), target: &target })?;
        if target.starts_with('/') {
            return self.go_to_host_path(&target);
        }
        self.push_names(&target);
        Ok(())
    }

    fn finish(&self, path: String, kind: Kind, is_ignored: bool, target: Target) -> Resolved {
        let here = self.here().scope();
        let in_mount =
            self.way.iter().map(|dir| dir.scope()).filter(|scope| scope.id().mount == here.id().mount);
        let has_unknown_ignore_rules = self.reader.session.0.config.mounts[here.id().mount]
            .has_oversized_ignore_file
            || in_mount.into_iter().any(|scope| scope.config().has_oversized_ignore_file);
        let parent = match target {
            Target::Dir(_) => self.way[self.way.len().saturating_sub(2)].scope(),
            _ => here,
        };
        let policy_digests = (self.reader.policy_digest_of(parent), self.reader.policy_digest_of(here));
        let is_ignored = is_ignored || here.is_ignored();
        Resolved { path, kind, policy_digests, is_ignored, has_unknown_ignore_rules, target }
    }
}
