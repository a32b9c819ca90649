//! From rules to verdicts.
//!
//! This module holds every policy that is written as text or built in: the operator's lists, a
//! workspace's `transom.toml`, other assistants' ignore files and the safe defaults. Each becomes an
//! [`FsAccess`](crate::FsAccess) hook that judges a path. It also layers the ignore rules, which protect
//! nothing. It is handed text and paths, and knows nothing of how entries are stored or searched.

mod assistants;
mod checkout;
mod copies;
mod coverage;
mod defaults;
mod file;
mod ignore;
mod list;
mod private_key;
mod readings;
mod relative;
mod rule_base;
mod rules;
mod secret_names;

pub(super) use assistants::{ASSISTANT_FILES, AssistantRules};
pub(super) use checkout::{AsInCheckout, CheckoutPath};
pub(super) use defaults::{Allowances, Defaults, OwnFiles, UnlessAllowed};
pub(super) use file::{FILE_NAME, MountEntry, OperatorFile, WorkspaceFile, listed_patterns};
pub(super) use ignore::{IgnoreList, IgnoreStack, IgnoreStatus, Rank, is_version_control};
pub(super) use list::RuleList;
pub(super) use private_key::{KEY_DENIAL, KEY_HEAD_BYTES, starts_as_private_key};
pub(super) use relative::Relative;
pub(super) use rule_base::{Presence, RuleBase};
pub use rules::Rules;
