//! Requests from their WIT form. What a guest leaves out takes the request's own default.

use transom_fs::{Glob, GlobKind, Grep, List, ListPath, OutputMode, Read, Sort};

use super::wit;

impl From<wit::Sort> for Sort {
    fn from(sort: wit::Sort) -> Self {
        match sort {
            wit::Sort::Path => Self::Path,
            wit::Sort::Modified => Self::Modified,
        }
    }
}

impl From<wit::GlobRequest> for Glob {
    fn from(request: wit::GlobRequest) -> Self {
        let default = Self::default();
        Self {
            pattern: request.pattern,
            path: request.path.unwrap_or(default.path),
            exclude: request.exclude,
            kind: request.kind.map(|kind| match kind {
                wit::GlobKind::File => GlobKind::File,
                wit::GlobKind::Dir => GlobKind::Dir,
                wit::GlobKind::Any => GlobKind::Any,
            }),
            ignore_case: request.ignore_case,
            sort: request.sort.into(),
            dotfiles: request.dotfiles,
            ignored: request.ignored,
            limit: request.paging.limit.unwrap_or(default.limit),
            offset: request.paging.offset,
            cursor: request.paging.cursor,
        }
    }
}

impl From<wit::GrepRequest> for Grep {
    fn from(request: wit::GrepRequest) -> Self {
        let default = Self::default();
        Self {
            pattern: request.pattern,
            path: request.path.unwrap_or(default.path),
            glob: request.glob,
            exclude: request.exclude,
            types: request.type_,
            output_mode: request.output_mode.map(|mode| match mode {
                wit::OutputMode::FilesWithMatches => OutputMode::FilesWithMatches,
                wit::OutputMode::FilesWithoutMatch => OutputMode::FilesWithoutMatch,
                wit::OutputMode::Count => OutputMode::Count,
                wit::OutputMode::Content => OutputMode::Content,
            }),
            ignore_case: request.ignore_case,
            literal: request.literal,
            word: request.word,
            invert: request.invert,
            multiline: request.multiline,
            only_matching: request.only_matching,
            before: request.before,
            after: request.after,
            context: request.context,
            max_columns: request.max_columns.unwrap_or(default.max_columns),
            encoding: request.encoding,
            sort: request.sort.into(),
            dotfiles: request.dotfiles,
            ignored: request.ignored,
            limit: request.paging.limit.unwrap_or(default.limit),
            offset: request.paging.offset,
            cursor: request.paging.cursor,
        }
    }
}

impl From<wit::ListRequest> for List {
    fn from(request: wit::ListRequest) -> Self {
        let default = Self::default();
        Self {
            paths: request
                .paths
                .into_iter()
                .map(|one| ListPath { path: one.path, depth: one.depth })
                .collect(),
            depth: request.depth.unwrap_or(default.depth),
            dotfiles: request.dotfiles,
            ignored: request.ignored,
            limit: request.paging.limit.unwrap_or(default.limit),
            offset: request.paging.offset,
            cursor: request.paging.cursor,
        }
    }
}

impl From<wit::ReadRequest> for Read {
    fn from(request: wit::ReadRequest) -> Self {
        let default = Self::default();
        Self {
            path: request.path,
            line: request.line.unwrap_or(default.line),
            limit: request.limit.unwrap_or(default.limit),
            max_columns: request.max_columns.unwrap_or(default.max_columns),
            encoding: request.encoding,
        }
    }
}
