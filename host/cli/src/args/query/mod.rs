//! The one-shot queries and their flags.
//!
//! Each field of a request is a flag, spelled as in ripgrep where it has one. A test checks that no
//! field lacks one.

mod outline;
mod patterns;

use std::time::Duration;

use clap::{Args, ColorChoice, Subcommand};
use serde::de::{DeserializeOwned, IntoDeserializer};
use transom::{Glob, GlobKind, Grep, List, OutputMode, Read, Request, Sort};
use transom_tools::parse_duration;

use super::PolicyFlags;

#[derive(Subcommand)]
pub(crate) enum QueryCommand {
    /// Find entries by name
    Glob(GlobArgs),
    /// Find text in files
    Grep(GrepArgs),
    /// List directories
    Ls(ListArgs),
    /// Print lines of a text file
    Read(ReadArgs),
    /// List the definitions in source files, or find those of one name
    Outline(outline::OutlineArgs),
}

impl QueryCommand {
    pub(crate) fn into_request(self) -> (Request, QueryFlags) {
        match self {
            Self::Glob(args) => args.into_request(),
            Self::Grep(args) => args.into_request(),
            Self::Ls(args) => args.into_request(),
            Self::Read(args) => args.into_request(),
            Self::Outline(args) => args.into_request(),
        }
    }
}

/// A value by the name that it has in JSON.
pub(super) fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(name.replace('-', "_").into_deserializer())
}

#[derive(Args)]
pub(crate) struct QueryFlags {
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Whether the exit status is all that is wanted.
    #[arg(skip)]
    pub(crate) quiet: bool,
    /// When to use colours
    #[arg(long, alias = "colour", value_name = "WHEN", default_value = "auto")]
    pub(crate) color: ColorChoice,
    /// The time for the query [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) timeout: Option<Duration>,
    #[command(flatten)]
    pub(crate) policy: PolicyFlags,
}

#[derive(Args)]
struct FileFlags {
    /// Only files that match; a leading `!` excludes
    #[arg(short, long, alias = "include")]
    glob: Vec<String>,
    /// Drop what matches, with all that is under it
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Only files of this type, by ripgrep's names
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    types: Vec<String>,
}

#[derive(Args)]
struct WalkFlags {
    /// Include what the ignore rules leave out
    #[arg(short = 'u', long = "no-ignore", alias = "ignored")]
    ignored: bool,
    /// Leave out names that start with a dot
    #[arg(long, alias = "no-dotfiles", overrides_with = "hidden")]
    no_hidden: bool,
    /// Include names that start with a dot, as by default
    #[arg(short = '.', long, hide_short_help = true)]
    hidden: bool,
    /// The most rows; 0 for all [default: 100 for glob, 250 for grep and outline, 1000 for ls]
    #[arg(long, value_name = "ROWS", alias = "head-limit")]
    limit: Option<u64>,
    /// Rows to skip
    #[arg(long, value_name = "ROWS", default_value_t = 0, hide_default_value = true)]
    offset: u64,
    /// Resume from the `next_cursor` of a JSON result
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  transom glob '*.rs'
  transom glob 'src/**/*.{ts,tsx}' --exclude '*.test.*' --sort modified

With no `/`, a pattern matches a name at any depth. The exit status is 1 if nothing matched.")]
pub(crate) struct GlobArgs {
    /// The glob
    pattern: String,
    /// The directory to search
    #[arg(default_value = ".")]
    path: String,
    /// Drop what matches, with all that is under it
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// file, dir or any [default: file, or dir if the pattern ends in `/`]
    #[arg(long, value_parser = named::<GlobKind>)]
    kind: Option<GlobKind>,
    /// Match in any case
    #[arg(short, long)]
    ignore_case: bool,
    /// path, or modified for newest first
    #[arg(long, value_name = "ORDER", default_value = "path", value_parser = named::<Sort>)]
    sort: Sort,
    #[command(flatten)]
    walk: WalkFlags,
    #[command(flatten)]
    flags: QueryFlags,
}

impl GlobArgs {
    fn into_request(self) -> (Request, QueryFlags) {
        let Self { pattern, path, exclude, kind, ignore_case, sort, walk, flags } = self;
        let WalkFlags { ignored, no_hidden, limit, offset, cursor, .. } = walk;
        let (dotfiles, limit) = (!no_hidden, limit.unwrap_or(Glob::default().limit));
        (
            Request::Glob(Glob {
                pattern,
                path,
                exclude,
                kind,
                ignore_case,
                sort,
                dotfiles,
                ignored,
                limit,
                offset,
                cursor,
            }),
            flags,
        )
    }
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  transom grep 'fn \\w+_test' src tests
  transom grep -il -t py todo --limit 0
  transom grep -U -g '*.c' 'if \\(err\\)\\s+goto'

The exit status is 1 if nothing matched.")]
pub(crate) struct GrepArgs {
    /// The regular expression
    #[arg(required_unless_present = "regexp")]
    pattern: Option<String>,
    /// The directories and files to search [default: .]
    paths: Vec<String>,
    /// The regular expression, for one that starts with `-`. Of several, any may match
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    #[command(flatten)]
    files: FileFlags,
    /// No files of this type
    #[arg(short = 'T', long, value_name = "TYPE")]
    type_not: Vec<String>,
    /// The most lines selected in each file
    #[arg(short, long, value_name = "LINES")]
    max_count: Option<u64>,
    /// Print nothing, and stop at the first match
    #[arg(short, long)]
    quiet: bool,
    /// Print the files that match
    #[arg(short = 'l', long, group = "mode")]
    files_with_matches: bool,
    /// Print the files that do not match
    #[arg(long, group = "mode")]
    files_without_match: bool,
    /// Print each file's number of matching lines
    #[arg(short, long, group = "mode")]
    count: bool,
    /// The same choice by its JSON name [default: content]
    #[arg(long, value_name = "MODE", group = "mode", hide_short_help = true, value_parser = named::<OutputMode>)]
    output_mode: Option<OutputMode>,
    /// Match in any case
    #[arg(short, long, overrides_with_all = ["smart_case", "case_sensitive"])]
    ignore_case: bool,
    /// Match in any case, unless the pattern has a capital letter
    #[arg(short = 'S', long, overrides_with = "case_sensitive")]
    smart_case: bool,
    /// Match in the pattern's case, as by default
    #[arg(short = 's', long, hide_short_help = true)]
    case_sensitive: bool,
    /// Take the pattern as plain text
    #[arg(short = 'F', long = "fixed-strings", alias = "literal")]
    literal: bool,
    /// Match whole words only
    #[arg(short, long = "word-regexp", alias = "word")]
    word: bool,
    /// Match whole lines only
    #[arg(short = 'x', long, overrides_with = "word")]
    line_regexp: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long = "invert-match", alias = "invert")]
    invert: bool,
    /// Let a match span lines, and `.` match a line end
    #[arg(short = 'U', long)]
    multiline: bool,
    /// Print each match by itself
    #[arg(short, long)]
    only_matching: bool,
    /// Lines of context before
    #[arg(short = 'B', long = "before-context", alias = "before", value_name = "LINES")]
    before: Option<u32>,
    /// Lines of context after
    #[arg(short = 'A', long = "after-context", alias = "after", value_name = "LINES")]
    after: Option<u32>,
    /// Lines of context on both sides
    #[arg(short = 'C', long, value_name = "LINES", default_value_t = 0, hide_default_value = true)]
    context: u32,
    /// The characters kept of each line; 0 for all
    #[arg(short = 'M', long, value_name = "COUNT", default_value_t = Grep::default().max_columns)]
    max_columns: u32,
    /// The encoding of files with no byte-order mark [default: utf-8]
    #[arg(short = 'E', long)]
    encoding: Option<String>,
    /// path, or modified for newest first
    #[arg(long, value_name = "ORDER", default_value = "path", value_parser = named::<Sort>)]
    sort: Sort,
    /// Print line numbers, as always
    #[arg(short = 'n', long, hide_short_help = true)]
    line_number: bool,
    #[command(flatten)]
    walk: WalkFlags,
    #[command(flatten)]
    flags: QueryFlags,
}

impl GrepArgs {
    fn into_request(mut self) -> (Request, QueryFlags) {
        match self.regexp.is_empty() {
            true => self.regexp.extend(self.pattern),
            false => self.paths = self.pattern.into_iter().chain(self.paths).collect(),
        }
        let (pattern, literal) = patterns::combined(self.regexp, self.literal, self.line_regexp);
        let ignore_case = self.ignore_case || (self.smart_case && patterns::is_lower_case(&pattern, literal));
        let (path, paths) = match self.paths.len() {
            // To ripgrep, a count of 0 means that nothing is searched.
            _ if self.max_count == Some(0) => (None, Some(Vec::new())),
            0 | 1 => (self.paths.pop(), None),
            _ => (None, Some(self.paths)),
        };
        let modes = [
            (self.files_with_matches, OutputMode::FilesWithMatches),
            (self.files_without_match, OutputMode::FilesWithoutMatch),
            (self.count, OutputMode::Count),
        ];
        let flagged = modes.into_iter().find_map(|(is_set, mode)| is_set.then_some(mode));
        let default = Grep::default();
        let request = Grep {
            pattern,
            path: path.unwrap_or(default.path),
            paths,
            glob: self.files.glob,
            exclude: self.files.exclude,
            types: self.files.types,
            types_not: self.type_not,
            max_count: self.max_count.unwrap_or(0),
            output_mode: flagged.or(self.output_mode).or(Some(OutputMode::Content)),
            ignore_case,
            literal,
            word: self.word,
            invert: self.invert,
            multiline: self.multiline,
            only_matching: self.only_matching,
            before: self.before,
            after: self.after,
            context: self.context,
            max_columns: self.max_columns,
            encoding: self.encoding,
            sort: self.sort,
            dotfiles: !self.walk.no_hidden,
            ignored: self.walk.ignored,
            limit: if self.quiet { 1 } else { self.walk.limit.unwrap_or(default.limit) },
            offset: self.walk.offset,
            cursor: self.walk.cursor,
        };
        (Request::Grep(request), QueryFlags { quiet: self.quiet, ..self.flags })
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  transom ls\n  transom ls -d 3 src tests")]
pub(crate) struct ListArgs {
    /// The directories [default: .]
    paths: Vec<String>,
    /// Levels to list
    #[arg(short, long, alias = "max-depth", value_name = "LEVELS", default_value_t = List::default().depth)]
    depth: u32,
    #[command(flatten)]
    walk: WalkFlags,
    #[command(flatten)]
    flags: QueryFlags,
}

impl ListArgs {
    fn into_request(self) -> (Request, QueryFlags) {
        let WalkFlags { ignored, no_hidden, limit, offset, cursor, .. } = self.walk;
        let (paths, limit) =
            (self.paths.into_iter().map(Into::into).collect(), limit.unwrap_or(List::default().limit));
        (
            Request::List(List {
                paths,
                depth: self.depth,
                dotfiles: !no_hidden,
                ignored,
                limit,
                offset,
                cursor,
            }),
            self.flags,
        )
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  transom read src/main.rs --line 120 --limit 40")]
pub(crate) struct ReadArgs {
    /// The file
    path: String,
    /// The first line; -20 gives the last 20
    #[arg(long, default_value_t = 1, allow_negative_numbers = true)]
    line: i64,
    /// The most lines; 0 for all
    #[arg(long, value_name = "LINES", default_value_t = Read::default().limit)]
    limit: u64,
    /// The characters kept of each line; 0 for all
    #[arg(short = 'M', long, value_name = "COUNT", default_value_t = Read::default().max_columns)]
    max_columns: u32,
    /// The encoding, if the file has no byte-order mark [default: utf-8]
    #[arg(short = 'E', long)]
    encoding: Option<String>,
    #[command(flatten)]
    flags: QueryFlags,
}

impl ReadArgs {
    fn into_request(self) -> (Request, QueryFlags) {
        let Self { path, line, limit, max_columns, encoding, flags } = self;
        let (line, tail) = if line < 0 { (1, line.unsigned_abs()) } else { (line.unsigned_abs(), 0) };
        (Request::Read(Read { path, line, tail, limit, max_columns, encoding }), flags)
    }
}
