//! `why`: which rules bear on a path. It is for the operator, so it names hidden entries.

use std::fmt;
use std::sync::Arc;

use crate::door::{Closed, Scope};
use crate::escape::{escaped, quoted};
use crate::ignore::Standing;
use crate::source::{Explorer, Seen, Source};
use crate::tree::Node;
use crate::{Error, FsAccess, Kind, Verdict, limits, path, policy};

/// What a [`Finding`] does to its entry, and so to all that is under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// A policy hides it.
    Hidden,
    /// A policy denies it.
    Denied,
    /// Walks leave it out.
    Ignored,
    /// It does not exist, so the other findings say what would apply if it did.
    Missing,
    /// It is a symlink, so the later findings are about its target.
    Link,
}

/// One thing that bears on a path. It may hold host paths.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The entry: the path itself, or a directory on the way.
    pub path: String,
    /// What happens to it.
    pub effect: Effect,
    /// The rule and where it is written, or a link's target.
    pub cause: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.effect {
            Effect::Hidden => "is hidden by ",
            Effect::Denied => "is denied by ",
            Effect::Ignored => "is ignored by ",
            Effect::Missing => "does not exist",
            Effect::Link => "is a symlink to ",
        };
        write!(f, "{} {what}{}", quoted(&self.path), escaped(&self.cause))
    }
}

/// A directory on the way: a real one, or one that is supposed.
struct Stop {
    scope: Scope,
    node: Option<Arc<Node>>,
}

struct Inquiry<'a> {
    explorer: Explorer,
    hooks: &'a [Arc<dyn FsAccess>],
    findings: Vec<Finding>,
}

pub(crate) fn explain(
    source: &Arc<Source>,
    hooks: &[Arc<dyn FsAccess>],
    asked: &str,
) -> Result<Vec<Finding>, Error> {
    limits::PATH_BYTES.check(asked.len())?;
    let mut inquiry = Inquiry { explorer: source.explorer(), hooks, findings: Vec::new() };
    let root = inquiry.explorer.root(true)?;
    let mut stops = vec![Stop { scope: root.scope.clone(), node: Some(root) }];
    let mut pending: Vec<String> = path::names(asked).rev().map(Into::into).collect();
    let mut hops = 0;
    while let (Some(name), Some(here)) = (pending.pop(), stops.last()) {
        if name == ".." {
            stops.pop();
            if stops.is_empty() && hops == 0 {
                return Err(Error::OutsideRoot { path: asked.into() });
            }
            continue;
        }
        let supposed = if pending.is_empty() && !asked.ends_with('/') { Kind::File } else { Kind::Dir };
        match inquiry.step(here, &name, supposed)? {
            Next::Dir(stop) => stops.push(stop),
            Next::Link(target) if hops < limits::SYMLINK_HOPS => {
                hops += 1;
                pending.extend(path::names(&target).rev().map(Into::into));
            }
            Next::File(path) if let Some(next) = pending.pop() => {
                let path = path::join(&path, &next);
                inquiry.findings.push(Finding { path, effect: Effect::Missing, cause: String::new() });
                break;
            }
            _ => break,
        }
    }
    Ok(inquiry.findings)
}

enum Next {
    Dir(Stop),
    Link(String),
    File(String),
    End,
}

impl Inquiry<'_> {
    fn step(&mut self, here: &Stop, name: &str, supposed: Kind) -> Result<Next, Error> {
        let items = here.node.as_deref().map(|node| self.explorer.candidates(node, name)).transpose()?;
        let item = items.and_then(|items| items.into_iter().next());
        let (name, kind) =
            item.as_ref().map_or((name, supposed), |item| (item.entry.name(), item.entry.kind()));
        let path = path::join(here.scope.path(), name);
        let mut note =
            |effect, cause: String| self.findings.push(Finding { path: path.clone(), effect, cause });
        if item.is_none() && here.node.is_some() {
            note(Effect::Missing, String::new());
        }
        let mut is_allowed = true;
        for hook in here.scope.policies().chain(self.hooks.iter().map(|hook| &**hook)) {
            let effect = match policy::ask(hook, &path, kind)? {
                Verdict::Allow => continue,
                Verdict::Deny(_) => Effect::Denied,
                Verdict::Hide => Effect::Hidden,
            };
            is_allowed = false;
            note(effect, hook.explain(&path, kind));
        }
        let is_ignored = here.scope.standing(name, kind) == Standing::Ignored;
        if is_ignored {
            note(Effect::Ignored, here.scope.explain_ignore(name, kind));
        }
        let (Some(node), Some(item)) = (&here.node, &item) else {
            let scope = here.scope.suppose_dir(name).filter(|_| is_allowed);
            return Ok(scope.map_or(Next::End, |scope| Next::Dir(Stop { scope, node: None })));
        };
        let Seen::Allowed(pass) = self.explorer.see(node, item)? else { return Ok(Next::End) };
        if let Some(link) = pass.leaf().filter(|_| kind == Kind::Symlink) {
            let target = self.explorer.relative_target(&link);
            note(
                Effect::Link,
                target.as_deref().map_or("an absolute path, which is never followed".into(), quoted),
            );
            return Ok(target.map_or(Next::End, Next::Link));
        }
        match pass.approach().map(|approach| self.explorer.enter(approach, false)).transpose()? {
            Some(Ok(node)) => {
                if node.scope.is_ignored() && !is_ignored && !here.scope.is_ignored() {
                    note(Effect::Ignored, "the CACHEDIR.TAG that it holds".into());
                }
                return Ok(Next::Dir(Stop { scope: node.scope.clone(), node: Some(node) }));
            }
            Some(Err(Closed::Broken)) => note(Effect::Denied, format!("its broken {}", policy::FILE_NAME)),
            Some(Err(Closed::Fault(fault))) => return Err(fault.at(&path)),
            None => return Ok(Next::File(path)),
            _ => {}
        }
        Ok(Next::End)
    }
}
