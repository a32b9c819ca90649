//! Requests from their WIT form. What a guest leaves out takes the request's own default.

use transom_fs::{GlobKind, ListPath, OutputMode, Sort};

/// The records of every interface that has a query.
mod wit {
    pub(super) use crate::imports::bindings::transom::fs::symbols::OutlineRequest;
    pub(super) use crate::imports::wit::*;
}

impl From<wit::Sort> for Sort {
    fn from(sort: wit::Sort) -> Self {
        match sort {
            wit::Sort::Path => Self::Path,
            wit::Sort::Modified => Self::Modified,
        }
    }
}

impl From<wit::GlobKind> for GlobKind {
    fn from(kind: wit::GlobKind) -> Self {
        match kind {
            wit::GlobKind::File => Self::File,
            wit::GlobKind::Dir => Self::Dir,
            wit::GlobKind::Any => Self::Any,
        }
    }
}

impl From<wit::OutputMode> for OutputMode {
    fn from(mode: wit::OutputMode) -> Self {
        match mode {
            wit::OutputMode::FilesWithMatches => Self::FilesWithMatches,
            wit::OutputMode::FilesWithoutMatch => Self::FilesWithoutMatch,
            wit::OutputMode::Count => Self::Count,
            wit::OutputMode::Content => Self::Content,
        }
    }
}

impl From<wit::ListPath> for ListPath {
    fn from(wit::ListPath { path, depth }: wit::ListPath) -> Self {
        Self { path, depth }
    }
}

// The rest is generated from the requests' types and the WIT, by `transom-codegen`.
#[allow(clippy::needless_update, reason = "generated")]
impl From<wit::GlobRequest> for transom_fs::Glob {
    fn from(request: wit::GlobRequest) -> Self {
        let default = Self::default();
        Self {
            pattern: request.pattern,
            path: request.path.unwrap_or(default.path),
            exclude: request.exclude,
            kind: request.kind.map(Into::into),
            ignore_case: request.ignore_case,
            sort: request.sort.into(),
            dotfiles: request.dotfiles,
            ignored: request.ignored,
            limit: request.paging.limit.unwrap_or(default.limit),
            offset: request.paging.offset,
            cursor: request.paging.cursor,
            ..default
        }
    }
}

#[allow(clippy::needless_update, reason = "generated")]
impl From<wit::GrepRequest> for transom_fs::Grep {
    fn from(request: wit::GrepRequest) -> Self {
        let default = Self::default();
        Self {
            pattern: request.pattern,
            path: request.path.unwrap_or(default.path),
            glob: request.glob,
            exclude: request.exclude,
            types: request.type_,
            output_mode: request.output_mode.map(Into::into),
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
            ..default
        }
    }
}

#[allow(clippy::needless_update, reason = "generated")]
impl From<wit::ListRequest> for transom_fs::List {
    fn from(request: wit::ListRequest) -> Self {
        let default = Self::default();
        Self {
            paths: request.paths.into_iter().map(Into::into).collect(),
            depth: request.depth.unwrap_or(default.depth),
            dotfiles: request.dotfiles,
            ignored: request.ignored,
            limit: request.paging.limit.unwrap_or(default.limit),
            offset: request.paging.offset,
            cursor: request.paging.cursor,
            ..default
        }
    }
}

#[allow(clippy::needless_update, reason = "generated")]
impl From<wit::ReadRequest> for transom_fs::Read {
    fn from(request: wit::ReadRequest) -> Self {
        let default = Self::default();
        Self {
            path: request.path,
            line: request.line.unwrap_or(default.line),
            limit: request.limit.unwrap_or(default.limit),
            max_columns: request.max_columns.unwrap_or(default.max_columns),
            encoding: request.encoding,
            ..default
        }
    }
}

#[allow(clippy::needless_update, reason = "generated")]
impl From<wit::OutlineRequest> for transom_fs::Outline {
    fn from(request: wit::OutlineRequest) -> Self {
        let default = Self::default();
        Self {
            path: request.path,
            name: request.name,
            kind: request.kind,
            glob: request.glob,
            exclude: request.exclude,
            types: request.type_,
            ignore_case: request.ignore_case,
            dotfiles: request.dotfiles,
            ignored: request.ignored,
            limit: request.paging.limit.unwrap_or(default.limit),
            offset: request.paging.offset,
            cursor: request.paging.cursor,
            ..default
        }
    }
}
// The end of what is generated.
