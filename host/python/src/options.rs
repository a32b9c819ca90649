//! What `Workspace` and `narrow` were given, as the shared crate's options.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use transom::Compiler;
use transom_tools::{Hooks, LimitOverrides, NarrowOptions, OpenOptions};

use crate::hook::{Hook, audit_function};
use crate::mounts::Storage;

pub(crate) fn compiler(command_line: Vec<OsString>) -> Compiler {
    let mut words = command_line.into_iter();
    Compiler::new(words.next().unwrap_or_default(), words)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct OpenArguments {
    root: Option<PathBuf>,
    default_root: Option<PathBuf>,
    mounts: Vec<(String, Storage)>,
    hide: Vec<String>,
    deny: Vec<String>,
    allow: Vec<String>,
    hide_from: Vec<PathBuf>,
    python_path: Vec<PathBuf>,
    extractors: Vec<(String, PathBuf)>,
    config: Option<PathBuf>,
    policy_files: bool,
    index: bool,
    timeout: Option<Duration>,
    memory: Option<usize>,
    total_memory: Option<usize>,
    compiler: Vec<OsString>,
    hooks: HookArguments,
}

impl From<OpenArguments> for OpenOptions {
    fn from(given: OpenArguments) -> Self {
        let OpenArguments { timeout, memory, total_memory, .. } = given;
        let mut options = Self::default();
        (options.root, options.default_root, options.config) = (given.root, given.default_root, given.config);
        (options.hide, options.deny, options.allow) = (given.hide, given.deny, given.allow);
        options.python_path = given.python_path;
        (options.hide_from, options.policy_files) = (given.hide_from, given.policy_files);
        options.mounts = given.mounts.into_iter().map(|(name, storage)| (name, storage.into())).collect();
        options.extractors = given.extractors;
        options.index = given.index;
        options.limits = LimitOverrides { timeout, memory, total_memory, ..LimitOverrides::default() };
        options.compiler = Some(compiler(given.compiler));
        options.hooks = given.hooks.into();
        options
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct NarrowArguments {
    root: Option<String>,
    hide: Vec<String>,
    deny: Vec<String>,
    timeout: Option<Duration>,
    memory: Option<usize>,
    hooks: HookArguments,
}

impl From<NarrowArguments> for NarrowOptions {
    fn from(NarrowArguments { root, hide, deny, timeout, memory, hooks }: NarrowArguments) -> Self {
        Self { root, hide, deny, timeout, memory, hooks: hooks.into() }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct HookArguments {
    policy: Option<PathBuf>,
    fs_access: Option<Py<PyAny>>,
    label: Option<String>,
    audit: Option<Py<PyAny>>,
}

impl From<HookArguments> for Hooks {
    fn from(HookArguments { policy, fs_access, label, audit }: HookArguments) -> Self {
        let fs_access = fs_access.map(|hook| Box::new(Hook(hook)) as _);
        Self { policy, fs_access, label, audit: audit.map(audit_function) }
    }
}
