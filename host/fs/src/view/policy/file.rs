//! The files that hold rules: `transom.toml`, the operator's configuration, and plain lists.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{RuleBase, RuleList, Rules};
use crate::pattern::{Expansion, is_pattern, trim_end};

pub(in crate::view) const FILE_NAME: &str = "transom.toml";

/// A `transom.toml`. A workspace is not trusted, so it has no key that loosens the policy.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::view) struct WorkspaceFile {
    hide: Vec<String>,
    deny: Vec<String>,
    ignore: Vec<String>,
}

/// The operator's configuration file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::view) struct OperatorFile {
    hide: Vec<String>,
    deny: Vec<String>,
    ignore: Vec<String>,
    pub(crate) allow: Vec<String>,
    pub(crate) limits: toml::Table,
    pub(crate) mounts: BTreeMap<String, MountEntry>,
    /// By glob. Their order counts, and only their spans keep it.
    pub(crate) extractors: BTreeMap<String, toml::Spanned<PathBuf>>,
    pub(crate) python_path: Vec<PathBuf>,
}

/// A value of `[mounts]`. Its directory is relative to the configuration file.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"a mount is "DIR", or { git = "DIR", revision = "REVISION" }"#)]
pub(in crate::view) enum MountEntry {
    Dir(PathBuf),
    #[cfg(feature = "git")]
    Revision {
        git: PathBuf,
        revision: String,
    },
}

fn parse<T: DeserializeOwned>(origin: &str, text: &str) -> Result<T, String> {
    if text.trim().is_empty() {
        return Err(format!("{origin} is empty, as in the middle of a save; delete it or add a comment"));
    }
    toml::from_str(text).map_err(|error| format!("{origin}: {error}"))
}

impl WorkspaceFile {
    pub(crate) fn parse(origin: &str, text: &str) -> Result<Self, String> {
        parse(origin, text)
    }

    /// The policy and the ignore list, whole or not at all.
    pub(crate) fn compile(
        &self,
        origin: &str,
        base: &mut dyn RuleBase,
        budget: &mut Expansion,
    ) -> Result<(Rules, RuleList), String> {
        let rules = Rules::parse((origin, &self.hide), (origin, &self.deny), base, budget)?;
        Ok((rules, RuleList::ignoring(origin, &self.ignore, budget)?))
    }
}

impl OperatorFile {
    pub(crate) fn parse(origin: &str, text: &str) -> Result<Self, String> {
        parse(origin, text)
    }

    /// The keys that it shares with `transom.toml`.
    pub(crate) fn shared(&self) -> WorkspaceFile {
        WorkspaceFile { hide: self.hide.clone(), deny: self.deny.clone(), ignore: self.ignore.clone() }
    }
}

/// The patterns of a file that lists one a line. A stray tab or a bare carriage return is dropped, since it
/// would leave a rule that matches nothing.
pub(in crate::view) fn listed_patterns(text: &str) -> Vec<&str> {
    let lines = text.split(['\n', '\r']).map(|line| trim_end(line.trim_start(), char::is_whitespace));
    lines.filter(|line| is_pattern(line)).collect()
}
