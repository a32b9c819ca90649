//! Finding text in files. The builder fills in a WIT request, and its last call chooses the output
//! mode, and with it the type of the rows.

use crate::raw::columns::{self, GrepColumns};
use crate::raw::search;
use crate::raw::types::{self, GrepRequest, GrepRows, OutputMode};
use crate::rows::{ALL, options, walk_options};
use crate::{Error, FileCount, Match, Result, Rows, Sort, Stream, matches};

/// Finds a regular expression in files, in the syntax of the `regex` crate.
pub fn grep(pattern: impl Into<String>) -> Grep {
    Grep(
        GrepRequest {
            pattern: pattern.into(),
            path: None,
            glob: Vec::new(),
            exclude: Vec::new(),
            type_: Vec::new(),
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
            max_columns: Some(0),
            encoding: None,
            sort: Sort::Path,
            dotfiles: true,
            ignored: false,
            paging: ALL,
        },
        None,
    )
}

/// A [`grep`] to be run.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `lines`, `files`, `counts` or the like"]
pub struct Grep(GrepRequest, Option<Vec<String>>);

impl Grep {
    options! {
        /// Searches this directory or file.
        path(path: impl Into<String>) => |request| request.path = Some(path.into());
        /// Searches only files that match this or another such glob. A leading `!` excludes.
        glob(glob: impl Into<String>) => |request| request.glob.push(glob.into());
        /// Drops what a glob matches, with all that is under it.
        exclude(glob: impl Into<String>) => |request| request.exclude.push(glob.into());
        /// Searches only files of this or another such type, by ripgrep's names.
        file_type(name: impl Into<String>) => |request| request.type_.push(name.into());
        /// Matches in any case.
        ignore_case() => |request| request.ignore_case = true;
        /// Takes the pattern as plain text.
        literal() => |request| request.literal = true;
        /// Matches whole words only.
        word() => |request| request.word = true;
        /// Selects the lines that do not match.
        invert() => |request| request.invert = true;
        /// Lets a match span lines, and `.` match a line end.
        multiline() => |request| request.multiline = true;
        /// Gives a row for each match, holding only the match.
        only_matching() => |request| request.only_matching = true;
        /// Adds lines of context before each row.
        before(lines: u32) => |request| request.before = Some(lines);
        /// Adds lines of context after each row.
        after(lines: u32) => |request| request.after = Some(lines);
        /// Adds lines of context on both sides.
        context(lines: u32) => |request| request.context = lines;
        /// Clips each line to so many characters, around its match.
        max_columns(characters: u32) => |request| request.max_columns = Some(characters);
        /// Names the encoding of files with no byte-order mark.
        encoding(label: impl Into<String>) => |request| request.encoding = Some(label.into());
        /// Chooses the order of files.
        sort(sort: Sort) => |request| request.sort = sort;
    }
    walk_options!();

    /// Searches these directories and files too, and each file once. With none at all, there are no rows.
    pub fn paths(mut self, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        self.1.get_or_insert_default().extend(paths.into_iter().map(Into::into));
        self
    }

    /// Every path to search, if there is a list of them. The request's own is moved into it.
    fn take_paths(&mut self) -> Option<Vec<String>> {
        self.1.take().map(|paths| paths.into_iter().chain(self.0.path.take()).collect())
    }

    /// All the matching lines.
    pub fn lines(self) -> Result<Rows<Match>> {
        self.stream().gather(Vec::new())
    }

    /// The matching lines, fetched as they are needed.
    pub fn stream(mut self) -> Stream<Match> {
        self.0.output_mode = Some(OutputMode::Content);
        let paths = self.take_paths();
        Stream::new(&self.0.paging.clone(), move |paging| {
            self.0.paging = paging;
            let found = match &paths {
                Some(paths) => columns::grep_paths(&self.0, paths),
                None => columns::grep(&self.0),
            };
            match found? {
                (GrepColumns::Content(all), page) => Ok((matches::rows(&all), page)),
                _ => Err(wrong_mode()),
            }
        })
    }

    /// The files with a matching line.
    pub fn files(self) -> Result<Rows<String>> {
        self.rows(OutputMode::FilesWithMatches, filenames).gather(Vec::new())
    }

    /// The searched files with no matching line.
    pub fn files_without_match(self) -> Result<Rows<String>> {
        self.rows(OutputMode::FilesWithoutMatch, filenames).gather(Vec::new())
    }

    /// The files with a matching line, and how many each has.
    pub fn counts(self) -> Result<Rows<FileCount>> {
        self.rows(OutputMode::Count, |rows| if let GrepRows::Count(rows) = rows { Some(rows) } else { None })
            .gather(Vec::new())
    }

    fn rows<T: 'static>(mut self, mode: OutputMode, of_mode: fn(GrepRows) -> Option<Vec<T>>) -> Stream<T> {
        self.0.output_mode = Some(mode);
        let paths = self.take_paths();
        Stream::new(&self.0.paging.clone(), move |paging| {
            self.0.paging = paging;
            let result = match &paths {
                Some(paths) => search::grep_paths(&self.0, paths)?,
                None => search::grep(&self.0)?,
            };
            Ok((of_mode(result.rows).ok_or_else(wrong_mode)?, result.page))
        })
    }
}

fn wrong_mode() -> Error {
    types::Error::Other("the host answered in another mode".into()).into()
}

fn filenames(rows: GrepRows) -> Option<Vec<String>> {
    match rows {
        GrepRows::FilesWithMatches(paths) | GrepRows::FilesWithoutMatch(paths) => Some(paths),
        _ => None,
    }
}
