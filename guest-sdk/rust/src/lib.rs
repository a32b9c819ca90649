//! Search a workspace from inside the transom sandbox.
//!
//! A guest is an ordinary program built for `wasm32-wasip2`:
//!
//! ```no_run
//! use transom_guest::{Result, glob, grep, read};
//!
//! fn main() -> Result<()> {
//!     for found in grep(r"TODO\(\w+\)").glob("*.rs").lines()? {
//!         println!("{}:{}: {}", found.path, found.line, found.text);
//!     }
//!     let manifests = glob("Cargo.toml").paths()?;
//!     println!("{}", read(&manifests[0]).text()?);
//!     Ok(())
//! }
//! ```
//!
//! Each query is a builder. It returns every row, unclipped, unless it is asked for less, and fails
//! rather than stop short. `std::fs` reads the same tree, with the root at `/`.

pub mod embedder;
mod error;
pub mod extractor;
mod glob;
mod grep;
mod list;
mod matches;
mod outline;
pub mod policy;
mod read;
mod rows;

/// The WIT interfaces as they are, one page for each call.
#[allow(missing_docs, reason = "generated")]
pub mod raw {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package transom:guest; world all { include transom:fs/imports@0.1.0; include transom:fs/column-imports@0.1.0; include transom:fs/embedder-imports@0.1.0; }",
        generate_all,
        additional_derives: [PartialEq],
    });

    pub use transom::fs::{columns, embedder, search, symbols, types};
}

pub use error::{Error, Result};
pub use glob::{Glob, glob};
pub use grep::{Grep, grep};
pub use list::{List, ls};
pub use matches::Match;
pub use outline::{Outline, outline};
pub use raw::symbols::Symbol;
pub use raw::types::{Entry, EntryKind, FileCount, GlobKind, Skip, SkipReason, Sort};
pub use read::{Read, read};
pub use rows::{Rows, Stream};
