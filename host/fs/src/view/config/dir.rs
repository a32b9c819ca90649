//! The configuration that one directory holds: its policy files and its ignore files.

use std::sync::Arc;

use super::files::{CACHE_TAG, ConfigFiles, DOT_IGNORE, GIT, GIT_IGNORE};
use super::git::GitDir;
use super::text::{digest, refuse_garbled, stable_digest, why_unread};
use super::{HostPaths, Warnings, WorkspaceRuleBase};
use crate::Kind;
use crate::fault::Fault;
use crate::limits::CONFIG_BYTES;
use crate::pattern::{Expansion, Folding, PatternSet, parse_gitignore};
use crate::view::policy::{
    ASSISTANT_FILES, AssistantRules, FILE_NAME, IgnoreList, IgnoreStack, Rank, Rules, WorkspaceFile,
};
use crate::view::store::Probes;

/// Bytes of configuration. Each kind has the limit to itself, so an ignore file never bears on access.
#[derive(Clone, Copy, Default)]
pub(in crate::view) struct Weight {
    pub(crate) policy: usize,
    pub(crate) ignore: usize,
}

impl Weight {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { policy: self.policy + other.policy, ignore: self.ignore + other.ignore }
    }
}

/// Which of a directory's files count, and what is already in force there.
#[derive(Clone, Copy)]
pub(in crate::view) struct WhatToRead {
    pub(crate) policy_files: bool,
    pub(crate) ignore_files: bool,
    /// Whether the repository that the directory lies in ignores case.
    pub(crate) git_ignores_case: bool,
    pub(crate) inherited: Weight,
}

#[derive(Default)]
pub(in crate::view) struct DirConfig {
    /// Those of its `transom.toml`.
    pub(crate) rules: Vec<Arc<Rules>>,
    pub(crate) assistant_rules: Vec<Arc<AssistantRules>>,
    pub(crate) ignore_lists: Vec<Arc<IgnoreList>>,
    pub(crate) is_repository: bool,
    /// Only a repository says.
    pub(crate) git_ignores_case: Option<bool>,
    pub(crate) is_cache: bool,
    pub(crate) has_oversized_ignore_file: bool,
    /// 0 with no policy file.
    pub(crate) policy_digest: u64,
    pub(crate) ignore_digest: u64,
    /// Of both kinds of file, and 0 with neither.
    pub(crate) stable_digest: u64,
    pub(crate) weight: Weight,
    pub(crate) probes: Probes,
}

/// Why a policy file cannot be applied.
enum Unusable {
    /// With the cause, for the operator's log.
    Broken(String),
    /// The fault is the store's, and says nothing of the file.
    Fault(Fault),
}

impl From<String> for Unusable {
    fn from(why: String) -> Self {
        Self::Broken(why)
    }
}

impl Unusable {
    fn unread(origin: &str, fault: Fault) -> Self {
        match fault {
            Fault::Fatal(_) | Fault::Replaced | Fault::Unreadable(_) => Self::Fault(fault),
            _ => Self::Broken(why_unread(origin, &fault)),
        }
    }

    fn report(self, name: &'static str, warnings: &Warnings) -> Fault {
        match self {
            Self::Broken(why) => {
                warnings.warn(why);
                Fault::BrokenPolicy(name)
            }
            Self::Fault(fault) => fault,
        }
    }
}

impl DirConfig {
    /// A policy file that cannot be applied whole denies the directory, since a rule in it would be lost.
    pub(crate) fn read(
        files: &mut ConfigFiles<'_>,
        what: WhatToRead,
        warnings: &Warnings,
    ) -> Result<Self, Fault> {
        let mut config = Self::default();
        if files.holds_none() {
            return Ok(config);
        }
        for name in [FILE_NAME].into_iter().chain(ASSISTANT_FILES).filter(|_| what.policy_files) {
            let Some(kind) = files.kind(name)? else { continue };
            let room = CONFIG_BYTES.value.saturating_sub(what.inherited.policy + config.weight.policy);
            let added = match name {
                FILE_NAME => config.add_workspace_file(files, room, warnings),
                _ => config.add_assistant_file(files, name, kind, room),
            };
            added.map_err(|unusable| unusable.report(name, warnings))?;
        }
        if what.ignore_files {
            config.add_ignore_files(files, what)?;
        }
        config.probes = std::mem::take(&mut files.probes);
        Ok(config)
    }

    fn add_workspace_file(
        &mut self,
        files: &mut ConfigFiles<'_>,
        room: usize,
        warnings: &Warnings,
    ) -> Result<(), Unusable> {
        let origin = files.origin(FILE_NAME);
        let text = files.read(FILE_NAME, room).map_err(|fault| Unusable::unread(&origin, fault))?;
        let text = refuse_garbled(&origin, text, &['\0', '\u{fffd}'])?;
        let paths = HostPaths::of(files.host_dir());
        let in_store = &mut |path: &str| files.known_kind(path);
        let mut base = WorkspaceRuleBase::new(&paths, "", warnings, in_store);
        let budget = &mut Expansion::in_step_with(text.len());
        let (rules, ignore) = WorkspaceFile::parse(&origin, &text)?.compile(&origin, &mut base, budget)?;
        let probes = base.probes;
        files.probes.append(probes);
        self.weight.policy = rules.weight() + ignore.patterns.weight();
        if self.weight.policy > room {
            return Err(Unusable::unread(&origin, Fault::TooLarge(CONFIG_BYTES)));
        }
        self.policy_digest = digest(self.policy_digest, (&text, rules.readings()));
        self.stable_digest = stable_digest(self.stable_digest, (&text, rules.readings()));
        self.rules.extend((!rules.is_empty()).then(|| Arc::new(rules)));
        self.ignore_lists.push(Arc::new(IgnoreList {
            rank: Rank::Config,
            origin,
            patterns: ignore.patterns,
        }));
        Ok(())
    }

    fn add_assistant_file(
        &mut self,
        files: &mut ConfigFiles<'_>,
        name: &str,
        kind: Kind,
        room: usize,
    ) -> Result<(), Unusable> {
        let origin = files.origin(name);
        let unread = |fault| Unusable::unread(&origin, fault);
        let mut text = match kind {
            Kind::File => files.read(name, room).map_err(unread)?,
            // People link these files to one another, and to `.gitignore`.
            Kind::Symlink => files.read_linked(name, room).map_err(unread)?,
            Kind::Dir | Kind::Other => return Ok(()),
        };
        for included in AssistantRules::included_files(name, &text.clone()) {
            // The included lines come first, so that the file's own decide.
            text =
                files.read_linked(included, room.saturating_sub(text.len())).map_err(unread)? + "\n" + &text;
        }
        let text = refuse_garbled(&origin, text, &['\0'])?;
        self.policy_digest = digest(self.policy_digest, (name, &text));
        self.stable_digest = stable_digest(self.stable_digest, (name, &text));
        let rules = AssistantRules::parse(name, &text, origin, &files.shown(name));
        self.weight.policy += text.len().max(rules.weight());
        self.assistant_rules.push(Arc::new(rules));
        Ok(())
    }

    fn add_ignore_files(&mut self, files: &mut ConfigFiles<'_>, what: WhatToRead) -> Result<(), Fault> {
        let mut kind_of = |name| Ok::<_, Fault>(unless_failed(files.kind(name))?.ok().flatten());
        let [cache_tag, git, dot_ignore, git_ignore] =
            [CACHE_TAG, GIT, DOT_IGNORE, GIT_IGNORE].map(&mut kind_of);
        let git = git?;
        (self.is_cache, self.is_repository) = (cache_tag?.is_some() && !files.is_above_root(), git.is_some());
        let git_dir = git.and_then(|kind| GitDir::find(files, kind));
        self.git_ignores_case = git.map(|_| git_dir.as_ref().is_some_and(|dir| dir.ignores_case(files)));
        let git_folding = match self.git_ignores_case.unwrap_or(what.git_ignores_case) {
            true => Folding::AsciiCaseless,
            false => Folding::Bytes,
        };

        let room =
            |config: &Self| CONFIG_BYTES.value.saturating_sub(what.inherited.ignore + config.weight.ignore);
        let lists = [
            (dot_ignore?, DOT_IGNORE, Rank::DotIgnore, Folding::Bytes),
            (git_ignore?, GIT_IGNORE, Rank::GitIgnore, git_folding),
        ];
        for (_, name, rank, folding) in lists.into_iter().filter(|(kind, ..)| kind.is_some()) {
            self.add_ignore_file(rank, folding, (files.read(name, room(self)), files.origin(name)))?;
        }
        if let Some(git_dir) = git_dir {
            self.add_ignore_file(Rank::GitExclude, git_folding, git_dir.exclude(files, room(self)))?;
        }
        let marks = (self.is_cache, self.git_ignores_case, self.has_oversized_ignore_file);
        if marks != Default::default() {
            self.ignore_digest = digest(self.ignore_digest, marks);
            self.stable_digest = stable_digest(self.stable_digest, marks);
        }
        Ok(())
    }

    /// As in git, an ignore file that may not be read has no rules.
    fn add_ignore_file(
        &mut self,
        rank: Rank,
        folding: Folding,
        (text, origin): (Result<String, Fault>, String),
    ) -> Result<(), Fault> {
        match unless_failed(text)? {
            Ok(text) => {
                self.weight.ignore += text.len();
                self.ignore_digest = digest(self.ignore_digest, (rank as u8, &text));
                self.stable_digest = stable_digest(self.stable_digest, (rank as u8, &text));
                let patterns = parse_gitignore(&text, folding);
                self.ignore_lists.push(Arc::new(IgnoreList { rank, origin, patterns }));
            }
            Err(Fault::TooLarge(_)) => self.has_oversized_ignore_file = true,
            Err(_) => {}
        }
        Ok(())
    }

    /// Adds the policy of the same directory in a revision's checkout.
    pub(crate) fn add_policy_of(&mut self, other: Self) {
        if other.policy_digest != 0 {
            self.policy_digest = digest(self.policy_digest, other.policy_digest);
            self.stable_digest = stable_digest(self.stable_digest, other.stable_digest);
        }
        self.rules.extend(other.rules);
        self.assistant_rules.extend(other.assistant_rules);
        self.weight.policy += other.weight.policy;
        self.probes.append(other.probes);
    }

    /// The lines of ignore files that one of the two has and the other lacks, or has in another order. An entry
    /// that none of them matches is ignored by both alike. None if the two differ in any other way.
    pub(crate) fn changed_ignore_rules(&self, other: &Self) -> Option<PatternSet> {
        let rest = |config: &Self| {
            (config.policy_digest, config.git_ignores_case, config.is_cache, config.has_oversized_ignore_file)
        };
        if rest(self) != rest(other) {
            return None;
        }
        let mut changed = Vec::<&str>::new();
        for rank in [Rank::DotIgnore, Rank::GitIgnore, Rank::GitExclude] {
            let [old, new] = [self, other].map(|config| {
                let lists = config.ignore_lists.iter().filter(|list| list.rank == rank);
                lists.flat_map(|list| list.patterns.rules()).map(|rule| &*rule.text).collect::<Vec<_>>()
            });
            let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
            let (old, new) = (&old[start..], &new[start..]);
            let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
            changed.extend([old, new].into_iter().flat_map(|lines| &lines[..lines.len() - end]));
        }
        // A line that itself ends in a carriage return keeps it.
        Some(parse_gitignore(&(changed.join("\r\n") + "\r\n"), Folding::Bytes))
    }

    pub(crate) fn add_ignore_lists_to(&self, stack: &mut IgnoreStack) {
        if self.is_repository {
            stack.start_repository();
        }
        self.ignore_lists.iter().filter(|list| !list.patterns.is_empty()).for_each(|list| stack.push(list));
    }
}

/// Sets apart the faults that say nothing of an ignore file. Its rules are then unknown, rather than none.
fn unless_failed<T>(result: Result<T, Fault>) -> Result<Result<T, Fault>, Fault> {
    match result {
        Err(fault @ (Fault::Fatal(_) | Fault::Unreadable(_))) => Err(fault),
        other => Ok(other),
    }
}
