//! The options of opening and narrowing, as the TypeScript sends them.

use std::path::PathBuf;
use std::time::Duration;

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use transom::{Compiler, FsAccess, HookError, Kind, Verdict};
use transom_tools::{Hooks, LimitOverrides, NarrowOptions, OpenOptions, Storage};

use crate::bridge::{Callback, CallbackId, Callbacks};
use crate::provider::Provider;

/// An error here is a fault of the package's, since the caller's arguments have been checked.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> napi::Result<T> {
    serde_json::from_str(json).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// A path with its content, or with none to remove it. The buffer is a copy that only we hold.
#[napi(object)]
pub struct File {
    pub path: String,
    pub content: Option<Buffer>,
}

impl File {
    pub(crate) fn into_change(self) -> (String, Option<Vec<u8>>) {
        (self.path, self.content.map(Vec::from))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Mount {
    Dir(PathBuf),
    Git { dir: PathBuf, revision: String },
    Memory,
    Provider { list: CallbackId, read: CallbackId, concurrency: usize },
}

impl Mount {
    fn storage(self, files: Vec<File>, callbacks: &Callbacks) -> Storage {
        match self {
            Self::Dir(dir) => Storage::Dir(dir),
            Self::Git { dir, revision } => Storage::Git { repository: dir, revision },
            Self::Memory => {
                let files = files.into_iter().map(File::into_change);
                Storage::Memory(files.map(|(path, content)| (path, content.unwrap_or_default())).collect())
            }
            Self::Provider { list, read, concurrency } => {
                let (list, read) = (callbacks.get(list), callbacks.get(read));
                Storage::Provider(Box::new(Provider { list, read, concurrency }))
            }
        }
    }
}

/// An option that this does not know is refused, since it might have narrowed the view.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Options {
    root: Option<String>,
    hide: Vec<String>,
    deny: Vec<String>,
    fs_access: Option<CallbackId>,
    policy: Option<PathBuf>,
    timeout_ms: Option<u64>,
    memory: Option<usize>,
    label: Option<String>,
    audit: Option<CallbackId>,
    // The rest are only for opening.
    default_root: Option<PathBuf>,
    mounts: Vec<(String, Mount)>,
    allow: Vec<String>,
    hide_from: Vec<PathBuf>,
    config: Option<PathBuf>,
    policy_files: Option<bool>,
    index: Option<bool>,
    python_path: Vec<PathBuf>,
    extractors: Vec<(String, PathBuf)>,
    total_memory: Option<usize>,
}

impl Options {
    fn take_hooks(&mut self, callbacks: &Callbacks) -> Hooks {
        let audit = self.audit.map(|id| callbacks.get(id));
        Hooks {
            policy: self.policy.take(),
            fs_access: self.fs_access.map(|id| Box::new(Hook(callbacks.get(id))) as _),
            label: self.label.take(),
            audit: audit.map(|audit| {
                Box::new(move |event: &Value| {
                    audit.call(event.to_string(), None).map(drop).map_err(|thrown| thrown.to_string())
                }) as _
            }),
        }
    }

    /// `files` has the files of each mount.
    #[allow(clippy::needless_update, reason = "an option that is added later keeps its default")]
    pub(crate) fn for_opening(
        mut self,
        files: Vec<Vec<File>>,
        callbacks: &Callbacks,
        compiler: Compiler,
    ) -> OpenOptions {
        let hooks = self.take_hooks(callbacks);
        let (Self { memory, total_memory, .. }, usual) = (&self, OpenOptions::default());
        let timeout = self.timeout_ms.map(Duration::from_millis);
        let limits = LimitOverrides {
            timeout,
            memory: *memory,
            total_memory: *total_memory,
            ..LimitOverrides::default()
        };
        let mounts = self.mounts.into_iter().zip(files);
        OpenOptions {
            root: self.root.map(PathBuf::from),
            default_root: self.default_root,
            mounts: mounts.map(|((name, mount), files)| (name, mount.storage(files, callbacks))).collect(),
            hide: self.hide,
            deny: self.deny,
            allow: self.allow,
            hide_from: self.hide_from,
            config: self.config,
            python_path: self.python_path,
            extractors: self.extractors,
            policy_files: self.policy_files.unwrap_or(usual.policy_files),
            index: self.index.unwrap_or(usual.index),
            limits,
            compiler: Some(compiler),
            hooks,
            ..usual
        }
    }

    pub(crate) fn for_narrowing(mut self, callbacks: &Callbacks) -> NarrowOptions {
        let (hooks, timeout) = (self.take_hooks(callbacks), self.timeout_ms.map(Duration::from_millis));
        let Self { root, hide, deny, memory, .. } = self;
        NarrowOptions { root, hide, deny, timeout, memory, hooks }
    }
}

/// The embedder's `fsAccess`.
struct Hook(Callback);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum GivenVerdict {
    Allow,
    Hide,
    Deny(String),
}

impl FsAccess for Hook {
    fn check(&self, path: &str, kind: Kind) -> Result<Verdict, HookError> {
        Ok(match serde_json::from_slice(&self.0.call(json!([path, kind]).to_string(), None)?)? {
            GivenVerdict::Allow => Verdict::Allow,
            GivenVerdict::Hide => Verdict::Hide,
            GivenVerdict::Deny(reason) => Verdict::deny(reason),
        })
    }
}
