//! What every workspace refuses unless the operator says otherwise.

use std::sync::{Arc, LazyLock};

use super::{FILE_NAME, FsAccess, HookError, Kind, RuleList, Verdict};
use crate::path;
use crate::pattern::{Expansion, Folding, Glob, Rule};

/// History holds copies of hidden files, and the rest hold credentials.
const DENIED: &str = ".git .hg .svn .jj .bare *.git/ *.env .envrc .env.* .ssh .aws .gnupg .netrc \
    .npmrc .pypirc .git-credentials id_rsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.tfstate \
    *.tfstate.*";
const BACKUP_ENDINGS: [&str; 4] = ["", "~", ".bak", ".orig"];
const SAMPLES: [&str; 3] = ["!.env.example", "!.env.sample", "!.env.template"];

static LIST: LazyLock<RuleList> = LazyLock::new(|| {
    let with_backups = DENIED.split(' ').flat_map(|rule| {
        let (name, slash) = rule.split_at(rule.trim_end_matches('/').len());
        BACKUP_ENDINGS.map(|ending| format!("{name}{ending}{slash}"))
    });
    let rules = with_backups.chain(SAMPLES.map(String::from));
    RuleList::parse("the defaults", rules, Folding::Caseless, None, &mut Expansion::default())
        .expect("the defaults parse")
});

/// The safe defaults. They deny rather than hide, so that an agent does not recreate a file that
/// it believes missing. Policy files alone are hidden.
pub(crate) struct Defaults {
    allowed: Vec<RuleList>,
    /// The operator's own files under the root.
    own_files: Vec<String>,
    reason: Arc<str>,
}

impl Defaults {
    pub(crate) fn new(allowed: Vec<RuleList>, own_files: Vec<String>) -> Self {
        let reason = "secrets and version-control history are denied unless the operator allows them";
        Self { allowed, own_files, reason: reason.into() }
    }

    /// A warning for each `allow` of something under a directory that stays denied.
    pub(crate) fn futile_allowances(&self) -> impl Iterator<Item = String> {
        let rules =
            self.allowed.iter().flat_map(|list| list.patterns.rules().iter().map(move |rule| (list, rule)));
        rules.filter(|(_, rule)| !rule.negated).filter_map(|(list, rule)| {
            let dir = Glob::parse(&rule.text).ok()?.leading_from("").ok()?;
            let denied = path::ancestry(&dir).find(|above| self.denying(above, Kind::Dir).is_some())?;
            Some(format!("{} has no effect while `{denied}` is denied; allow that too", list.cite(rule)))
        })
    }

    fn is_policy_file(&self, path: &str) -> bool {
        let name = path::split(path).1;
        name.eq_ignore_ascii_case(FILE_NAME) || self.own_files.iter().any(|own| own == path)
    }

    pub(crate) fn denying(&self, path: &str, kind: Kind) -> Option<&'static Rule> {
        let rule = LIST.listing(path, kind)?;
        self.allowed.iter().all(|list| list.listing(path, kind).is_none()).then_some(rule)
    }
}

impl FsAccess for Defaults {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(if self.is_policy_file(path) {
            Verdict::Hide
        } else if self.denying(path, kind).is_some() {
            Verdict::Deny(self.reason.clone())
        } else {
            Verdict::Allow
        })
    }

    fn explain(&self, path: &str, kind: Kind) -> String {
        match self.denying(path, kind) {
            Some(rule) if !self.is_policy_file(path) => format!("{}, which --allow lifts", LIST.cite(rule)),
            _ => "the rule that transom's own files are hidden".into(),
        }
    }
}
