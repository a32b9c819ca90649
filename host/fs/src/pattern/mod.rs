//! Globs. Two syntaxes, transom's [`Glob`] and git's, compile into one [`PatternSet`], a trie of
//! path segments that a walk steps through one name at a time.

mod class;
mod file_types;
mod fold;
mod git;
mod glob;
mod name_filter;
mod rule;
mod set;
mod wildcard;

pub(crate) use file_types::FileTypes;
pub(crate) use fold::Folding;
pub(crate) use git::{parse_gitignore, parse_gitignore_with};
pub(crate) use glob::{Expansion, Glob};
pub(crate) use name_filter::NameFilter;
pub(crate) use rule::{Rule, is_pattern, trim_end};
pub(crate) use set::{Cursor, PatternSet};
