//! The view: the only way to an entry's name, size or content.
//!
//! Everything that decides access lives in this module's private submodules, and their types are visible
//! only inside it. What the rest of the crate can use is the short list of exports below, and each of
//! those has already had every policy applied:
//!
//! - A [`Session`] is one view of the workspace for the length of one query.
//! - A [`ViewReader`] is one thread's access to it. It resolves a path, lists a [`Dir`]'s children, enters
//!   a directory, and describes or opens a [`File`]. A [`Walk`] does the same for a whole subtree.
//! - A hidden entry never leaves the view. A denied one leaves it as a [`Child`] with a name and no `File`.
//!
//! Inside, each layer uses only those before it:
//!
//! | Layer | Job |
//! |---|---|
//! | `store` | Lists, describes and reads the entries of one kind of storage, and reports changes |
//! | `policy` | Turns rules and the defaults into verdicts on paths |
//! | `extractors` | Says which files are documents, and caches their text |
//! | `config` | Reads policy and ignore files into rules |
//! | `scope` | Judges a directory's entries, and gives permits for the allowed ones |
//! | `root_config` | Finds the mounts, and what they inherit from the operator and from above |
//! | `checked_store` | Reaches the stores, for those who hold a permit |
//! | `document` | Reads an open document's text |
//! | `tree`, `index` | Keep directories and signatures of their text, in memory and in the cache |
//! | `verdict_cache`, `session`, `entries`, `reader` | Ask one view's own hooks, and drop what is hidden |
//! | `content`, `resolve`, `walk`, `explain` | The operations |
//! | `handle`, `workspace` | The public [`View`] and [`Workspace`] |

mod checked_store;
mod config;
mod content;
mod document;
mod entries;
mod explain;
mod extractors;
mod handle;
mod index;
mod known_dirs;
mod policy;
mod policy_tracker;
mod python_path;
mod reader;
mod resolve;
mod root_config;
mod scope;
mod script_paths;
mod session;
mod store;
mod tree;
mod verdict_cache;
mod walk;
mod workspace;

pub use content::FileId;
pub(crate) use content::{ContentFilter, OpenFile, Parts};
pub(crate) use entries::{Child, Children, Dir, File};
pub use explain::{Effect, Finding};
pub use handle::{PolicyWatch, View};
pub use index::{IndexCoverage, IndexSaved};
pub use known_dirs::KnownDirs;
pub use policy::Rules;
pub(crate) use reader::{Enter, Entered, ViewReader};
pub(crate) use resolve::{Resolve, Resolved};
pub use root_config::{Mount, SettingNames};
pub(crate) use session::Session;
pub use store::{CacheDir, MemoryEntry, MemoryStore, Provider, ProviderEntry, ProviderError, ProviderStore};
pub(crate) use walk::{Found, Selection, Step, Walk};
pub use workspace::{IndexStatus, Workspace, WorkspaceBuilder, default_cache_dir};
