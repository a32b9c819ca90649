//! A WebAssembly sandbox whose guests can search a workspace and do nothing else.
//!
//! ```no_run
//! use transom::{Run, Sandbox};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! transom::compile_if_asked(); // First in `main`: untrusted bytes are compiled in a child process.
//!
//! let workspace = transom::workspace(".").hide(["secrets/"]).index(true).open()?;
//! let guest = Sandbox::new()?.load(std::fs::read("survey.wasm")?).await?;
//! let report = guest.run(&workspace, Run::new().args(["TODO"])).await?;
//! print!("{}", report.stdout_text());
//! # Ok(())
//! # }
//! ```
//!
//! # Design
//!
//! A [`Sandbox`] holds the engine, the [`Limits`] and the compile cache. Each run gets a fresh
//! instance and one [`View`], which both the `transom:fs` imports and `wasi:filesystem` ask; this
//! crate never opens a workspace's file itself. A guest's mistake comes back to it as a value, and
//! a limit ends the run with an [`Outcome`]. Interpreters are ordinary guests that ship inside.
//!
//! All of [`transom_fs`] is here too, so an embedder needs one dependency.

mod access;
mod allowance;
mod compile;
pub mod embed;
mod embedded;
mod embedder;
mod engine;
mod error;
mod guest;
mod imports;
mod limits;
mod linkers;
mod loader;
mod parsers;
mod policy;
mod run;
mod sandbox;
mod script;
mod shared;
mod stop;
mod threads;
mod wasi;

pub use compile::{Compiler, compile_if_asked, serve_as_compiler};
pub use embedder::{Call, CallEvent, FunctionError, Functions, Json};
pub use error::SandboxError;
pub use guest::Guest;
pub use limits::Limits;
pub use parsers::{Parsers, WasmExtractor, workspace};
pub use policy::WasmPolicy;
pub use run::{Outcome, Report, Run, Stream};
pub use sandbox::{Sandbox, SandboxBuilder};
pub use script::Language;
pub use stop::unless_cancelled;
pub use threads::on_worker_thread;
pub use transom_fs::*;
