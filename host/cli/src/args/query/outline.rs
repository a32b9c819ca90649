//! The flags of `outline`.

use clap::Args;
use transom::{Outline, Request};

use super::{FileFlags, QueryFlags, WalkFlags};

#[derive(Args)]
#[command(after_help = "\
Examples:
  transom outline src/main.rs
  transom outline --name parse_config
  transom outline src --kind class --kind interface -t ts

It knows C, C++, Go, Java, JavaScript, TypeScript, Python, Rust and Markdown.
The exit status is 1 if nothing was found.")]
pub(crate) struct OutlineArgs {
    /// The files and directories [default: .]
    path: Vec<String>,
    /// Only definitions of exactly this name, which may be `Class.method`
    #[arg(short, long)]
    name: Option<String>,
    /// Only this kind, such as class, function, method, struct or heading
    #[arg(short, long, value_delimiter = ',')]
    kind: Vec<String>,
    #[command(flatten)]
    files: FileFlags,
    /// Match the name in any case
    #[arg(short, long)]
    ignore_case: bool,
    #[command(flatten)]
    walk: WalkFlags,
    #[command(flatten)]
    flags: QueryFlags,
}

impl OutlineArgs {
    pub(super) fn into_request(self) -> (Request, QueryFlags) {
        let Self { path, name, kind, files, ignore_case, walk, flags } = self;
        let FileFlags { glob, exclude, types } = files;
        let WalkFlags { ignored, no_hidden, limit, offset, cursor, .. } = walk;
        let (dotfiles, limit) = (!no_hidden, limit.unwrap_or(Outline::default().limit));
        let request = Outline {
            path,
            name,
            kind,
            glob,
            exclude,
            types,
            ignore_case,
            dotfiles,
            ignored,
            limit,
            offset,
            cursor,
        };
        (Request::Outline(request), flags)
    }
}
