//! Reads policy and ignore files into rules.
//!
//! Configuration is read whatever the policy's verdict on it, so that a hidden file keeps its effect.
//! Its text goes no further than the rules that are made of it and the operator's log.

mod dir;
mod files;
mod git;
mod host_paths;
mod rule_base;
mod text;
mod warnings;

pub(super) use dir::{DirConfig, Weight, WhatToRead};
pub(super) use files::{AbsentNames, ConfigFiles, NameSet, StoreLocation, is_config_name};
pub(super) use host_paths::{HostDir, HostPaths};
pub(super) use rule_base::WorkspaceRuleBase;
pub(super) use text::{digest, read_operator_file, stable_digest};
pub(super) use warnings::Warnings;
