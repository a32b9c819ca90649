//! What `outline` takes and gives, and the trait by which it has source code parsed.
//!
//! This crate holds no grammar. An embedder registers an [`Outliner`], and the query gives it the text of one
//! file at a time. `cache` keeps what it gave, by that text.

mod cache;
mod definitions;
mod request;

use std::sync::Arc;

pub(crate) use cache::CachedOutliner;
pub use definitions::{Definition, Definitions};
pub use request::Outline;
use serde::Serialize;

use crate::{Cancel, Error, Page, QueryMemory};

/// Finds the definitions in source code.
///
/// It is called from several threads at once, and only with text that the caller may read. The same text must
/// always give the same definitions, since they are cached.
pub trait Outliner: Send + Sync + 'static {
    /// The language of a file of this name, if it is one that can be outlined. It is asked of every file in a
    /// walk, so it must be cheap.
    fn language_of(&self, file_name: &str) -> Option<&'static str>;

    /// The languages, as a list in a sentence.
    fn languages(&self) -> &str;

    /// The definitions in `source`, each before those that it holds. Their kinds are from [`Symbol::KINDS`].
    fn outline(&self, source: &Source<'_>) -> Result<Definitions, OutlineError>;
}

/// One file on its way through an [`Outliner`].
#[non_exhaustive]
pub struct Source<'a> {
    /// What [`Outliner::language_of`] gave for it.
    pub language: &'static str,
    /// Its text, with `\n` for each line end and no byte-order mark.
    pub text: &'a str,
    /// Says when to stop: at the query's deadline, or once its page is full.
    pub cancel: &'a Cancel,
    /// Where to charge the memory that the parse takes.
    pub memory: &'a QueryMemory,
}

/// Why a file has no outline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OutlineError {
    /// It took more than the outliner's limit on time.
    #[error("it takes too long to parse")]
    TooSlow,
    /// It took more memory than there was, as this says. Unlike the others, this is not remembered.
    #[error("parsing it needs more memory: {0}")]
    OutOfMemory(String),
    /// It made the parser fail, for this reason.
    #[error("the parser failed on it: {0}")]
    Failed(String),
    /// The whole query must end, through no fault of the file's.
    #[error(transparent)]
    Query(#[from] Error),
}

/// A row of an outline: one definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Symbol {
    /// The file.
    pub path: Arc<str>,
    /// Without its type arguments or what qualifies it.
    pub name: String,
    /// One of [`Self::KINDS`].
    pub kind: String,
    /// The name of the definition that holds it, or of the type that a method belongs to.
    pub parent: Option<String>,
    /// Its first line, from 1.
    pub line: u64,
    /// Its last line.
    pub end_line: u64,
    /// Its text up to its body, on one line.
    pub signature: String,
}

impl Symbol {
    /// Every kind of definition.
    pub const KINDS: [&str; 20] = [
        "class",
        "constant",
        "constructor",
        "declaration",
        "enum",
        "field",
        "function",
        "heading",
        "impl",
        "interface",
        "macro",
        "method",
        "module",
        "namespace",
        "struct",
        "trait",
        "type",
        "union",
        "variable",
        "variant",
    ];

    /// The length of all its strings.
    pub fn text_bytes(&self) -> usize {
        let parent = self.parent.as_ref().map_or(0, String::len);
        self.path.len() + self.name.len() + self.kind.len() + parent + self.signature.len()
    }
}

/// A page of an outline.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OutlineResult {
    /// The rows, in path and line order.
    pub symbols: Vec<Symbol>,
    /// The rest of the answer.
    #[serde(flatten)]
    pub page: Page,
}
