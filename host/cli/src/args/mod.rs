//! The command line.
//!
//! This file has the commands, and the flags that several of them share. The flags only describe a
//! workspace, limits and a request; what those mean is decided in the crates below.

mod mcp;
mod query;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
pub(crate) use mcp::{HttpFlags, McpArgs};
pub(crate) use query::QueryCommand;
use transom::{Compiler, Mount, SettingNames, WorkspaceBuilder};
use transom_tools::{HostOptions, Lang, LimitOverrides, parse_duration, parse_size};

const INDEX: &str = "Index";
const POLICY: &str = "Workspace and policy";

/// Lets untrusted code search a workspace, and do nothing else.
#[derive(Parser)]
#[command(name = "transom", bin_name = "transom", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  transom run -c 'print(len(glob(\"*.rs\")))'
  transom grep -t py -C 2 'def main' --hide /vendor
  transom why .env

`transom help COMMAND` has each command's options.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

impl Cli {
    /// As in ripgrep, the last of a repeated flag wins. Not so for policy, which must never be lost.
    pub(crate) fn read(args: Vec<OsString>) -> Result<Self, clap::Error> {
        let last_wins = |flag: Arg| match flag.get_action() {
            ArgAction::Set | ArgAction::SetTrue
                if !flag.is_positional() && flag.get_help_heading() != Some(POLICY) =>
            {
                let itself = flag.get_id().clone();
                flag.overrides_with(itself)
            }
            _ => flag,
        };
        let parser = Self::command().mut_subcommands(|command| command.mut_args(last_wins));
        Self::from_arg_matches_mut(&mut parser.try_get_matches_from(args)?)
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a script or a WebAssembly guest in the sandbox
    Run(RunArgs),
    #[command(flatten)]
    Query(QueryCommand),
    /// Say which rule hides, denies or ignores a path
    Why(WhyArgs),
    /// Build the index and save it, so that later commands are faster
    Index(IndexArgs),
    /// Answer JSON requests, one a line, until the input ends
    Call(CallArgs),
    /// Serve the queries and the sandbox to an agent, as MCP tools
    Mcp(McpArgs),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(transom completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Compile the built-in components, for a package's build to embed
    #[command(hide = true)]
    Precompile {
        /// Where to write them; the build takes it as TRANSOM_PRECOMPILED_DIR
        dir: PathBuf,
    },
}

// Each command has its own copy. As global flags, a list given both before and after the
// command's name would lose its first half.
#[derive(Args)]
#[command(next_help_heading = POLICY)]
pub(crate) struct PolicyFlags {
    /// The workspace. Other paths and patterns are relative to it [default: ., unless there are mounts]
    #[arg(long, value_name = "DIR")]
    pub(crate) root: Option<PathBuf>,
    /// Show another directory as /NAME
    #[arg(long, value_name = "NAME=DIR", value_parser = mount)]
    pub(crate) mount: Vec<(String, PathBuf)>,
    /// Show a commit of the git repository at DIR as /NAME
    #[arg(long, value_name = "NAME=DIR#REVISION", value_parser = mount_git)]
    pub(crate) mount_git: Vec<(String, Mount)>,
    /// Make entries absent. The last match wins, and a leading `!` negates
    #[arg(long, value_name = "GLOB")]
    pub(crate) hide: Vec<String>,
    /// Hide what a file lists, one pattern a line
    #[arg(long, value_name = "FILE")]
    pub(crate) hide_from: Vec<PathBuf>,
    /// Show entries' names and refuse their content
    #[arg(long, value_name = "GLOB")]
    pub(crate) deny: Vec<String>,
    /// Lift the default denial of secrets and version-control history
    #[arg(long, value_name = "GLOB")]
    pub(crate) allow: Vec<String>,
    /// Let Python scripts import the pure-Python packages in a directory outside the workspace
    #[arg(long, value_name = "DIR")]
    pub(crate) python_path: Vec<PathBuf>,
    /// Give read and grep the text of matching files, by a WebAssembly component
    #[arg(long, value_name = "GLOB=FILE", value_parser = extractor)]
    pub(crate) extractor: Vec<(String, PathBuf)>,
    /// A TOML file of `hide`, `deny`, `ignore`, `allow`, `python_path`, `[mounts]`, `[extractors]` and `[limits]`
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// A WebAssembly component that exports `fs-access`
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Vec<PathBuf>,
    /// Take transom.toml and assistants' ignore files in the workspace for ordinary files
    #[arg(long)]
    pub(crate) no_policy_files: bool,
    /// Append a JSON line for each query and run
    #[arg(long, value_name = "FILE")]
    pub(crate) audit: Option<PathBuf>,
    /// Use only the system calls that every Unix has
    #[arg(long, hide_short_help = true)]
    pub(crate) portable: bool,
    /// Scan the disk for every query, and neither read nor save an index
    #[arg(long, help_heading = INDEX)]
    pub(crate) no_index: bool,
}

fn mount(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, dir)| !name.is_empty() && !dir.is_empty());
    parts
        .map(|(name, dir)| (name.into(), dir.into()))
        .ok_or("give a name and a directory, such as docs=/srv/docs")
}

fn extractor(text: &str) -> Result<(String, PathBuf), &'static str> {
    mount(text).map_err(|_| "give a glob and a component, such as '*.eml=mail.wasm'")
}

/// A directory's name and a branch's may both hold `#`, so the longest directory that exists is meant.
fn mount_git(text: &str) -> Result<(String, Mount), String> {
    const FORM: &str = "give a name, a repository and a revision, such as v1=/srv/repo#v1.0";
    let (name, rest) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or(FORM)?;
    let mut splits = rest.rmatch_indices('#').map(|(at, _)| (&rest[..at], &rest[at + 1..]));
    let split = splits.find(|(dir, _)| Path::new(dir).is_dir()).or(rest.rsplit_once('#'));
    let (dir, revision) =
        split.filter(|(dir, revision)| !dir.is_empty() && !revision.is_empty()).ok_or(FORM)?;
    Ok((name.into(), Mount::git(dir, revision).map_err(|error| error.to_string())?))
}

impl PolicyFlags {
    /// The workspace that the flags describe.
    pub(crate) fn workspace(&self) -> WorkspaceBuilder {
        let builder = WorkspaceBuilder::default()
            .default_root(".")
            .policy_files(!self.no_policy_files)
            .setting_names(SettingNames { hide: "--hide", deny: "--deny", allow: "--allow" })
            .hide(&self.hide)
            .deny(&self.deny)
            .allow(&self.allow)
            .index_cache(transom::default_cache_dir().filter(|_| !self.no_index))
            .portable(self.portable);
        let builder = self.root.iter().fold(builder, WorkspaceBuilder::root);
        let builder =
            self.mount.iter().fold(builder, |builder, (name, dir)| builder.mount(name, dir.clone()));
        let builder = self
            .mount_git
            .iter()
            .fold(builder, |builder, (name, revision)| builder.mount(name, revision.clone()));
        let builder = self.hide_from.iter().fold(builder, WorkspaceBuilder::hide_from);
        let builder = self.python_path.iter().fold(builder, WorkspaceBuilder::python_path);
        self.config.iter().fold(builder, WorkspaceBuilder::config)
    }

    /// The options of a host that serves one request.
    pub(crate) fn host_options(&self, limits: &LimitFlags, compiler: Option<Compiler>) -> HostOptions {
        let LimitFlags { timeout, memory, total_memory, max_output: output } = *limits;
        HostOptions {
            limits: LimitOverrides { timeout, memory, total_memory, output, ..LimitOverrides::default() },
            policies: self.policy.clone(),
            extractors: self.extractor.clone(),
            audit: self.audit.clone(),
            is_long_lived: false,
            compiler,
        }
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitFlags {
    /// The time for one run or query [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) timeout: Option<Duration>,
    /// The memory for one guest [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) memory: Option<usize>,
    /// The memory for all guests, repls, queries and the index together [default: half of memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) total_memory: Option<usize>,
    /// The output of one guest, on each stream [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) max_output: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = INDEX)]
pub(crate) struct IndexFlags {
    /// The index's memory budget; what does not fit is scanned [default: a quarter of --total-memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    index_memory: Option<usize>,
}

impl IndexFlags {
    /// The workspace of a server, which builds its index at once.
    pub(crate) fn workspace(&self, policy: &PolicyFlags) -> WorkspaceBuilder {
        let builder = policy.workspace().index(!policy.no_index);
        self.index_memory.into_iter().fold(builder, WorkspaceBuilder::index_bytes)
    }
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  transom run -c 'print(len(glob(\"*.py\")))'
  transom run --lang ts -c 'console.log(grep(\"TODO\").length)'
  transom run --root linux --hide /sound survey.wasm -- spin_lock_irqsave

The exit status is the guest's; or 124 on a timeout, 125 if the guest could not start, and 126 on a \
trap or another limit.")]
pub(crate) struct RunArgs {
    /// A .wasm, .wat, .py, .js or .ts file; `-` reads a script from standard input
    #[arg(required_unless_present = "code")]
    pub(crate) file: Option<String>,
    /// The guest's arguments
    pub(crate) args: Vec<String>,
    /// Run this text in place of a file
    #[arg(short, long, allow_hyphen_values = true)]
    pub(crate) code: Option<String>,
    /// The script's language [default: by the file's extension, or python]
    #[arg(long, alias = "language", value_parser = language())]
    pub(crate) lang: Option<Lang>,
    /// Start an index at once, rather than after a few scans of a large tree
    #[arg(long, conflicts_with = "no_index", help_heading = INDEX)]
    pub(crate) index: bool,
    #[command(flatten)]
    pub(crate) policy: PolicyFlags,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
}

fn language() -> impl TypedValueParser<Value = Lang> {
    let names = [
        PossibleValue::new("python").alias("py"),
        PossibleValue::new("javascript").alias("js"),
        PossibleValue::new("typescript").alias("ts"),
        PossibleValue::new("wat"),
    ];
    PossibleValuesParser::new(names).try_map(|name| query::named(&name))
}

#[derive(Args)]
#[command(after_help = "Example:\n  transom why --hide '*.csv' data/pay.csv")]
pub(crate) struct WhyArgs {
    /// The path, which need not exist
    pub(crate) path: String,
    #[command(flatten)]
    pub(crate) policy: PolicyFlags,
}

#[derive(Args)]
#[command(after_help = "\
Example:
  echo '{\"op\": \"grep\", \"pattern\": \"TODO\"}' | transom call

`op` is glob, grep, ls, read, outline, run or status. Each answer is [true, result, null] or [false, message, kind].")]
pub(crate) struct CallArgs {
    #[command(flatten)]
    pub(crate) policy: PolicyFlags,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
    #[command(flatten)]
    pub(crate) index: IndexFlags,
}

#[derive(Args)]
#[command(mut_arg("no_index", |flag| flag.hide(true)))]
#[command(after_help = "\
Example:
  transom index && transom grep spin_lock_irqsave

Later commands on the same root check the index against the tree, and scan what has changed.")]
pub(crate) struct IndexArgs {
    /// The memory for the index while it is built is a quarter of this [default: half of memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) total_memory: Option<usize>,
    #[command(flatten)]
    pub(crate) policy: PolicyFlags,
}
