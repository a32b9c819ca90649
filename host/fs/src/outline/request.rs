//! The request of `outline`. As in `crate::request`, a model reads the fields' comments in the schema.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use crate::request::one_or_several;

/// Lists the definitions in files, or finds those of one name.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Outline {
    /// Files or directories.
    #[serde(alias = "paths", alias = "file_path")]
    #[schemars(transform = one_path_or_several)]
    pub path: Vec<String>,
    /// Exact name, or `Class.method`.
    pub name: Option<String>,
    /// Such as `class`, `function`, `method`.
    pub kind: Vec<String>,
    /// As in grep.
    pub glob: Vec<String>,
    /// As in grep.
    pub exclude: Vec<String>,
    /// As in grep.
    #[serde(rename = "type")]
    pub types: Vec<String>,
    /// For `name`.
    #[serde(alias = "-i")]
    pub ignore_case: bool,
    /// As in grep.
    pub dotfiles: bool,
    /// As in grep.
    pub ignored: bool,
    /// Most rows; 0 for all.
    #[serde(alias = "head_limit")]
    pub limit: u64,
    /// Rows to skip.
    pub offset: u64,
    /// From an earlier page.
    pub cursor: Option<String>,
}

fn one_path_or_several(schema: &mut Schema) {
    schema.remove("items");
    one_or_several(schema);
}

impl Default for Outline {
    fn default() -> Self {
        Self {
            path: Vec::new(),
            name: None,
            kind: Vec::new(),
            glob: Vec::new(),
            exclude: Vec::new(),
            types: Vec::new(),
            ignore_case: false,
            dotfiles: true,
            ignored: false,
            limit: 250,
            offset: 0,
            cursor: None,
        }
    }
}

impl Outline {
    pub(crate) const DESCRIPTION: &str = "List a file's classes, functions and headings with their line ranges, \
        or with `name` find definitions, not uses. C, C++, Go, Java, JS, TS, Python, Rust, Markdown.";

    /// A request for every definition in a file or a directory: no limit but the page's byte budget.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: vec![path.into()], limit: 0, ..Self::default() }
    }

    /// A request for every definition of `name` in the workspace.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), limit: 0, ..Self::default() }
    }
}
