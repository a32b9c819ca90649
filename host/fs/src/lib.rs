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
//! assert!(found.matches().iter().any(|row| &*row.path == "src/policy/mod.rs"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Design
//!
//! One module, the *door*, touches the disk. It asks the [`FsAccess`] policy about each entry, and
//! opens only what that allowed. A *source* gives a query its entries, from the door or from the
//! *index*, after asking the [`View`]'s own hooks. A query filters them and feeds a *pager*, which
//! stops the work once a page is full. The index only rules files and blocks out; one matcher
//! decides every match.

mod answer;
mod audit;
mod budget;
mod cancel;
mod door;
mod error;
mod escape;
mod ignore;
mod index;
mod json;
mod limits;
mod parallel;
mod path;
mod pattern;
mod policy;
mod query;
mod regex;
mod render;
mod request;
mod source;
mod text;
mod tree;
mod view;
mod workspace;

pub use answer::*;
pub use audit::Event;
pub use budget::{Charge, Evict, MemoryBudget, Purpose, QueryCharge, QueryMemory};
pub use cancel::Cancel;
pub use error::{Error, OpenError};
pub use escape::escaped;
pub use json::from_json;
pub use policy::{FsAccess, HookError, Kind, Rules, Verdict};
pub use query::{Effect, FileId, Files, Finding, Metadata};
pub use render::Text;
pub use request::*;
pub use view::{PolicyWatch, View};
pub use workspace::{IndexStatus, Workspace, WorkspaceBuilder, default_cache_dir};
