//! `why`: which rules bear on a path. It is for the operator, so it names hidden entries.
//!
//! It listens to the resolver that every query uses, so it cannot disagree with them. Where the path goes on
//! past what exists, the rest is judged as if it did.

use std::fmt;
use std::sync::Arc;

use super::policy::IgnoreStatus;
use super::resolve::{Resolve, Trace};
use super::scope::Scope;
use super::session::Session;
use crate::escape::{escaped, quoted};
use crate::fault::{Fault, unless_fatal};
use crate::{Error, FsAccess, Kind, Verdict, hook, path};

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

/// `hooks` are the view's own.
pub(super) fn explain(
    session: &Session,
    hooks: &[Arc<dyn FsAccess>],
    asked: &str,
) -> Result<Vec<Finding>, Error> {
    let (mut reader, mut findings) =
        (session.reader(), Findings { session, hooks, all: Vec::new(), error: None });
    let resolved = reader.resolve_traced(asked, Resolve::start(true), Some(&mut |step| findings.add(step)));
    match (resolved, findings.error.take()) {
        (_, Some(error)) => return Err(error),
        (Ok(resolved), _) => {
            if let Ok(file) = resolved.file()
                && let Err(Fault::Denied(_)) = unless_fatal(reader.open_text(file))?
            {
                let cause = session.0.config.allowances.advise("the private key at its start");
                findings.note(&resolved.path, Effect::Denied, cause);
            }
        }
        // A path that leads nowhere is what the findings are about. With none, the root itself is refused.
        (Err(Error::NotFound { .. } | Error::NotADirectory { .. } | Error::AccessDenied { .. }), _)
            if !findings.all.is_empty() => {}
        (Err(error), _) => return Err(error),
    }
    Ok(findings.all)
}

struct Findings<'a> {
    session: &'a Session,
    hooks: &'a [Arc<dyn FsAccess>],
    all: Vec<Finding>,
    /// A directory on the way could not be read, which no rule explains.
    error: Option<Error>,
}

impl Findings<'_> {
    fn note(&mut self, path: &str, effect: Effect, cause: String) {
        self.all.push(Finding { path: path.into(), effect, cause });
    }

    fn shown(&self, scope: &Scope, name: &str) -> String {
        path::join(self.session.offset().strip(scope.path()), name)
    }

    fn add(&mut self, step: Trace<'_>) -> Result<(), Error> {
        match step {
            Trace::Candidate(entry) => _ = self.add_rules(entry.scope(), entry.name(), entry.kind())?,
            Trace::Missing(scope, names) => self.add_missing(scope, &names)?,
            Trace::Beyond(path) => self.note(&path, Effect::Missing, String::new()),
            Trace::Link { path, target } => self.note(path, Effect::Link, quoted(target)),
            Trace::Entered(entry, scope)
                if scope.is_ignored() && !entry.is_ignored() && !entry.scope().is_ignored() =>
            {
                let path = self.shown(entry.scope(), entry.name());
                self.note(&path, Effect::Ignored, "the CACHEDIR.TAG that it holds".into());
            }
            Trace::Closed(path, Fault::BrokenPolicy(name)) => {
                self.note(path, Effect::Denied, format!("its broken {name}"))
            }
            // A mount can be denied by a file above it, which no rule of the workspace shows.
            Trace::Closed(path, Fault::Denied(reason))
                if self.all.last().is_none_or(|last| last.path != path) =>
            {
                self.note(path, Effect::Denied, reason.to_string());
            }
            Trace::Entered(..) | Trace::Closed(_, Fault::Denied(_)) => {}
            Trace::Closed(path, fault) => self.error = Some(fault.clone().at(path)),
        }
        Ok(())
    }

    /// Notes each rule on one entry, and says whether all allow it.
    fn add_rules(&mut self, scope: &Scope, name: &str, kind: Kind) -> Result<bool, Error> {
        let (path, shown, mut is_allowed) = (path::join(scope.path(), name), self.shown(scope, name), true);
        for policy in scope.policies(name).iter().chain(self.hooks) {
            let effect = match hook::ask(&**policy, &path, kind)? {
                Verdict::Allow => continue,
                Verdict::Deny(_) => Effect::Denied,
                Verdict::Hide => Effect::Hidden,
            };
            is_allowed = false;
            self.note(&shown, effect, policy.explain(&path, kind));
        }
        if scope.ignore_status(name, kind) == IgnoreStatus::Ignored {
            self.note(&shown, Effect::Ignored, scope.explain_ignore(name, kind));
        }
        Ok(is_allowed)
    }

    /// Judges names that do not exist as directories with no files of their own, and the last as a file.
    fn add_missing(&mut self, scope: &Scope, names: &[&str]) -> Result<(), Error> {
        self.note(&self.shown(scope, names[0]), Effect::Missing, String::new());
        let mut scope = scope.clone();
        for (at, name) in names.iter().enumerate().take_while(|(_, name)| !matches!(**name, "." | "..")) {
            let kind = if at + 1 == names.len() { Kind::File } else { Kind::Dir };
            let is_allowed = self.add_rules(&scope, name, kind)?;
            let Some(permit) = scope.permit_for_name(name)?.filter(|_| is_allowed) else { break };
            scope = permit.into_scope(Default::default(), Arc::default());
        }
        Ok(())
    }
}
