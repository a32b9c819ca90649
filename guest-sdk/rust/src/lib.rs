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

mod error;
mod glob;
mod grep;
mod list;
pub mod policy;
mod read;
mod rows;

/// The WIT interfaces as they are, one page for each call.
#[allow(missing_docs, reason = "generated")]
pub mod raw {
    wit_bindgen::generate!({ path: "wit", world: "imports", additional_derives: [PartialEq] });

    pub use transom::fs::{search, types};
}

pub use error::{Error, Result};
pub use glob::{Glob, glob};
pub use grep::{Grep, grep};
pub use list::{List, ls};
pub use raw::types::{Entry, EntryKind, FileCount, GlobKind, LineMatch, Skip, SkipReason, Sort};
pub use read::{Read, read};
pub use rows::{Rows, Stream};
