//! The requests. Each type is the one definition of a query's options.
//!
//! Its JSON form, its defaults and the schema of its tool all come from the type. The SDKs' option
//! tables and stubs are generated from that schema, by `transom-codegen`, and a test checks the
//! command's flags against it. A model reads the fields' comments in the schema, so they are brief.
//!
//! Front ends know the queries only through [`Request::OPS`], [`Request::describe`] and
//! [`Request::from_json`], so a query that is added here becomes a tool with no change in them.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::json::{respell_grep, respell_outline, respell_read};
use crate::{Error, Outline, from_json};

/// The order of files in an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    /// Component by component, in bytes.
    #[default]
    Path,
    /// Newest first, with directories and denied entries last.
    Modified,
}

/// Which entries a [`Glob`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GlobKind {
    /// All but directories.
    File,
    /// Directories.
    Dir,
    /// Everything.
    Any,
}

/// What a row of a [`Grep`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutputMode {
    /// A file with a matching line.
    FilesWithMatches,
    /// A searched file with no matching line.
    FilesWithoutMatch,
    /// A file and its number of matching lines.
    Count,
    /// A matching line.
    Content,
}

/// Finds entries by name.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["pattern"]))]
pub struct Glob {
    /// Without `/` it matches a name at any depth (`*.ts`); with one it is anchored (`src/**/*.{ts,js}`).
    pub pattern: String,
    /// Directory to search.
    pub path: String,
    /// Globs to drop, with all under them.
    pub exclude: Vec<String>,
    /// `file` unless the pattern ends in `/`.
    pub kind: Option<GlobKind>,
    /// Match in any case.
    #[serde(alias = "-i")]
    pub ignore_case: bool,
    /// `modified` is newest first.
    pub sort: Sort,
    /// Include names that start with a dot.
    pub dotfiles: bool,
    /// Include what .gitignore and the like leave out.
    pub ignored: bool,
    /// Most rows; 0 for all.
    #[serde(alias = "head_limit")]
    pub limit: u64,
    /// Rows to skip.
    pub offset: u64,
    /// Resume from an earlier page's cursor.
    pub cursor: Option<String>,
}

impl Default for Glob {
    fn default() -> Self {
        Self {
            pattern: String::new(),
            path: ".".into(),
            exclude: Vec::new(),
            kind: None,
            ignore_case: false,
            sort: Sort::Path,
            dotfiles: true,
            ignored: false,
            limit: 100,
            offset: 0,
            cursor: None,
        }
    }
}

impl Glob {
    /// A request for every row: no limit but the page's byte budget.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), limit: 0, ..Self::default() }
    }
}

/// Finds text in files.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["pattern"]))]
pub struct Grep {
    /// Regex as in ripgrep: no look-around or back-references.
    pub pattern: String,
    /// Directory or file to search, or a list of them.
    #[schemars(transform = one_or_several)]
    pub path: String,
    /// Directories and files to search in place of `path`. In JSON, `path` takes the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub paths: Option<Vec<String>>,
    /// Only files matching one of these globs; a leading `!` excludes.
    pub glob: Vec<String>,
    /// Globs to drop, with all under them.
    pub exclude: Vec<String>,
    /// Only these ripgrep file types (`py`, `rust`).
    #[serde(rename = "type")]
    pub types: Vec<String>,
    /// No files of these types. It is for ripgrep's users, and no schema spends a model's context on it.
    #[serde(rename = "type_not", skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub types_not: Vec<String>,
    /// The most lines selected in each file; 0 for all. No schema has this either.
    #[serde(skip_serializing_if = "is_zero")]
    #[schemars(skip)]
    pub max_count: u64,
    /// `files_with_matches` unless context or `only_matching` is set; `content` gives lines.
    pub output_mode: Option<OutputMode>,
    /// Match in any case.
    #[serde(alias = "-i")]
    pub ignore_case: bool,
    /// The pattern is plain text.
    pub literal: bool,
    /// Whole words only.
    pub word: bool,
    /// Select lines that do not match.
    pub invert: bool,
    /// Matches may span lines, and `.` matches a line end.
    pub multiline: bool,
    /// One row for each match, holding only the match.
    #[serde(alias = "-o")]
    pub only_matching: bool,
    /// Context lines before.
    #[serde(alias = "-B")]
    pub before: Option<u32>,
    /// Context lines after.
    #[serde(alias = "-A")]
    pub after: Option<u32>,
    /// Context lines on both sides.
    #[serde(alias = "-C")]
    pub context: u32,
    /// Characters kept of each line; 0 for all.
    pub max_columns: u32,
    /// For files that are not UTF-8 (`latin1`).
    pub encoding: Option<String>,
    /// `modified` is newest first.
    pub sort: Sort,
    /// Include names that start with a dot.
    pub dotfiles: bool,
    /// Include what .gitignore and the like leave out.
    pub ignored: bool,
    /// Most rows; 0 for all.
    #[serde(alias = "head_limit")]
    pub limit: u64,
    /// Rows to skip.
    pub offset: u64,
    /// Resume from an earlier page's cursor.
    pub cursor: Option<String>,
}

pub(crate) fn one_or_several(schema: &mut Schema) {
    schema.remove("type");
    let one = json!({ "type": "string" });
    schema.insert("anyOf".into(), json!([one, { "type": "array", "items": one }]));
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Default for Grep {
    fn default() -> Self {
        Self {
            pattern: String::new(),
            path: ".".into(),
            paths: None,
            glob: Vec::new(),
            exclude: Vec::new(),
            types: Vec::new(),
            types_not: Vec::new(),
            max_count: 0,
            output_mode: None,
            ignore_case: false,
            literal: false,
            word: false,
            invert: false,
            multiline: false,
            only_matching: false,
            before: None,
            after: None,
            context: 0,
            max_columns: 500,
            encoding: None,
            sort: Sort::Path,
            dotfiles: true,
            ignored: false,
            limit: 250,
            offset: 0,
            cursor: None,
        }
    }
}

impl Grep {
    /// A request for every matching line, unclipped: no limit but the page's byte budget.
    pub fn new(pattern: impl Into<String>) -> Self {
        let output_mode = Some(OutputMode::Content);
        Self { pattern: pattern.into(), output_mode, max_columns: 0, limit: 0, ..Self::default() }
    }

    /// The directories and files that it names.
    pub fn named_paths(&self) -> &[String] {
        self.paths.as_deref().unwrap_or(std::slice::from_ref(&self.path))
    }

    /// The lines of context before and after each row.
    pub(crate) fn context_lines(&self) -> (usize, usize) {
        (self.before.unwrap_or(self.context) as usize, self.after.unwrap_or(self.context) as usize)
    }

    pub(crate) fn mode(&self) -> OutputMode {
        let wants_lines = self.only_matching || self.context_lines() != (0, 0);
        self.output_mode.unwrap_or(if wants_lines {
            OutputMode::Content
        } else {
            OutputMode::FilesWithMatches
        })
    }
}

/// One directory of a [`List`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPath {
    /// The directory.
    pub path: String,
    /// Its own depth.
    #[serde(default)]
    pub depth: Option<u32>,
}

impl<S: Into<String>> From<S> for ListPath {
    fn from(path: S) -> Self {
        Self { path: path.into(), depth: None }
    }
}

/// Lists directories.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct List {
    /// Directories to list; the root if none.
    #[serde(alias = "path")]
    #[schemars(extend("items" = { "anyOf": [{ "type": "string" }, schemars::schema_for!(ListPath)] }))]
    pub paths: Vec<ListPath>,
    /// Levels to list.
    pub depth: u32,
    /// Include names that start with a dot.
    pub dotfiles: bool,
    /// Include what .gitignore and the like leave out.
    pub ignored: bool,
    /// Most rows for each directory; 0 for all.
    #[serde(alias = "head_limit")]
    pub limit: u64,
    /// Rows to skip.
    pub offset: u64,
    /// Resume from an earlier page's cursor.
    pub cursor: Option<String>,
}

impl Default for List {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            depth: 1,
            dotfiles: true,
            ignored: false,
            limit: 1000,
            offset: 0,
            cursor: None,
        }
    }
}

impl List {
    /// A request for every entry of one directory: no limit but the page's byte budget.
    pub fn new(path: impl Into<String>) -> Self {
        Self { paths: vec![path.into().into()], limit: 0, ..Self::default() }
    }
}

/// Reads lines of a text file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["path"]))]
pub struct Read {
    /// The file.
    pub path: String,
    /// First line, from 1; `-20` gives the last 20.
    #[schemars(with = "i64")]
    pub line: u64,
    /// If above 0, start so many lines before the end, in place of `line`. In JSON, `line` is negative.
    #[serde(skip_serializing_if = "is_zero")]
    #[schemars(skip)]
    pub tail: u64,
    /// Most lines; 0 for all.
    #[serde(alias = "head_limit")]
    pub limit: u64,
    /// Characters kept of each line; 0 for all.
    pub max_columns: u32,
    /// For a file that is not UTF-8 (`latin1`).
    pub encoding: Option<String>,
}

impl Default for Read {
    fn default() -> Self {
        Self { path: String::new(), line: 1, tail: 0, limit: 2000, max_columns: 2000, encoding: None }
    }
}

impl Read {
    /// A request for the whole file, unclipped: no limit but the page's byte budget.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), limit: 0, max_columns: 0, ..Self::default() }
    }
}

/// Any request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Request {
    /// `glob`
    Glob(Glob),
    /// `grep`
    Grep(Grep),
    /// `ls`
    #[serde(rename = "ls")]
    List(List),
    /// `read`
    Read(Read),
    /// `outline`
    Outline(Outline),
}

const GLOB: &str = "Find files by name. `*`, `?`, `**`, `[a-z]` and `{a,b}` work. Paths are relative to the \
workspace root, and .gitignore is obeyed. A cut page gives a `cursor`: repeat the query with it for the next.";
const GREP: &str = "Search the text of files, PDF, Office and compressed ones included, as ripgrep does. Gives \
file names; with `output_mode` `content`, or one file as `path`, numbered lines under each path.";
const LS: &str = "List directories as a tree with sizes. A directory with nothing under it was not opened \
unless marked (empty).";
const READ: &str = "Read numbered lines of a text, PDF, Office or compressed file, or see an image. For JSON, \
CSV or SQLite data, use run.";

impl Request {
    /// Each query's name, as an `op` in JSON and as a tool.
    pub const OPS: [&str; 5] = ["glob", "grep", "ls", "read", "outline"];

    /// What a model is told of the query that `op` names, and the JSON Schema of its fields.
    pub fn describe(op: &str, generator: SchemaGenerator) -> Option<(&'static str, Schema)> {
        Some(match op {
            "glob" => (GLOB, generator.into_root_schema_for::<Glob>()),
            "grep" => (GREP, generator.into_root_schema_for::<Grep>()),
            "ls" => (LS, generator.into_root_schema_for::<List>()),
            "read" => (READ, generator.into_root_schema_for::<Read>()),
            "outline" => (Outline::DESCRIPTION, generator.into_root_schema_for::<Outline>()),
            _ => return None,
        })
    }

    /// The request that `op` names, from its other fields.
    pub fn from_json(op: &str, mut fields: Map<String, Value>) -> Result<Self, Error> {
        match op {
            "grep" => respell_grep(&mut fields)?,
            "read" => respell_read(&mut fields)?,
            "outline" => respell_outline(&mut fields),
            _ => {}
        }
        let required = |name: &str| match fields.get(name) {
            None | Some(Value::Null) => Err(Error::invalid_request(name, format!("`{op}` needs it"))),
            Some(_) => Ok(()),
        };
        Ok(match op {
            "glob" => required("pattern").and_then(|()| from_json(fields)).map(Self::Glob)?,
            "grep" => required("pattern").and_then(|()| from_json(fields)).map(Self::Grep)?,
            "ls" => Self::List(from_json(fields)?),
            "read" => required("path").and_then(|()| from_json(fields)).map(Self::Read)?,
            "outline" => Self::Outline(from_json(fields)?),
            _ => return Err(Error::invalid_request("op", format!("`{op:.40}` is not an operation"))),
        })
    }
}
