//! Glob, grep, list and read a directory tree behind one access policy.
//!
//! ```
//! use transom_fs::{Grep, Kind, Verdict, Workspace};
//!
//! let workspace = Workspace::builder(".").hide(["/tests"]).open()?;
//! let view = workspace.narrow(|path: &str, _: Kind| match path.ends_with(".toml") {
//!     true => Verdict::deny("manifests are private"),
//!     false => Verdict::Allow,
//! });
//! let found = view.grep(&Grep::new("pub trait FsAccess: Send"))?;
//! assert!(found.matches().iter().any(|row| &*row.path == "src/hook.rs"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Design
//!
//! The private module `view` is the only way to an entry. Inside it, stores list and read, the [`FsAccess`]
//! policy judges each entry, and the index rules out files and blocks. What leaves it has lost its hidden
//! entries already. A query takes entries from the view, filters them and feeds a pager, which stops the work
//! once a page is full. One matcher decides every match.

mod answer;
mod audit;
mod budget;
mod cancel;
mod compressed;
mod error;
mod escape;
mod extractor;
mod fault;
mod hook;
mod json;
mod limits;
mod outline;
mod parallel;
mod path;
mod pattern;
mod per_process;
mod query;
mod regex;
mod render;
mod request;
mod text;
mod view;

pub use answer::*;
pub use audit::Event;
pub use budget::{Charge, Evict, MemoryBudget, Purpose, QueryCharge, QueryMemory};
pub use cancel::Cancel;
pub use compressed::compressed_glob;
pub use error::{Error, OpenError};
pub use escape::escaped;
pub use extractor::{ExtractError, Extraction, Extractor, Stopped};
pub use hook::{FsAccess, HookError, Kind, Verdict};
pub use json::from_json;
pub use outline::{Definition, Definitions, Outline, OutlineError, OutlineResult, Outliner, Source, Symbol};
pub use query::{Files, Image, Metadata, ModelAnswer, Opening, ReadAhead};
pub use render::Text;
pub use request::*;
pub use view::{
    CacheDir, Effect, FileId, Finding, IndexCoverage, IndexSaved, IndexStatus, KnownDirs, MemoryEntry,
    MemoryStore, Mount, PolicyWatch, Provider, ProviderEntry, ProviderError, ProviderStore, Rules,
    SettingNames, View, Workspace, WorkspaceBuilder, default_cache_dir,
};
