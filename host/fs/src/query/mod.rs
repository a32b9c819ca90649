//! The queries. Each is a source of entries in order, then filters, then a pager that can stop
//! the source.

mod by_time;
mod explain;
mod files;
mod filters;
mod glob;
mod grep;
mod list;
mod pager;
mod place;
mod read;
mod rows;
mod search;

pub(crate) use explain::explain;
pub use explain::{Effect, Finding};
pub use files::{FileId, Files, Metadata};
pub(crate) use glob::glob;
pub(crate) use grep::grep;
pub(crate) use list::list;
pub(crate) use read::read;

/// A limit for which 0 means none.
fn or_unlimited(limit: impl Into<u64>) -> usize {
    usize::try_from(limit.into()).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX)
}
