//! `mcp` serves the [tools](crate::tools) over the Model Context Protocol.
//!
//! One thread speaks the protocol, over `stdio` or `http`. It passes each call to a
//! [`Dispatcher`], which carries it out on another thread, so that no call can hold up a handshake
//! or a cancellation. `handler` has what the two transports share.

mod endpoint;
mod handler;
mod header;
mod http;
mod open_files;
mod pipes;
mod stdio;
mod token;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use handler::Handler;
use open_files::OpenFiles;
use token::Token;
use transom::{Compiler, IndexStatus, Language, Workspace, WorkspaceBuilder};
use transom_tools::tools::Tools;
use transom_tools::{Dispatcher, Failure, Host, HostOptions};

use crate::args::McpArgs;

/// How long cancelled calls have to stop and be logged.
const SHUTDOWN_TIME: Duration = Duration::from_millis(500);

pub(crate) fn serve(args: McpArgs, compiler: Option<Compiler>) -> Result<u8, Failure> {
    let token_file = args.http.token_file.as_deref();
    let http = args.http.address.map(|address| Token::load(token_file).map(|token| (address, token)));
    let http = http.transpose()?;

    let mut tools = args.max_answer.into_iter().fold(Tools::default(), Tools::answer_bytes);
    if !args.tools.is_empty() {
        tools = tools.only(&args.tools)?;
    }
    if http.is_some() {
        tools = tools.without_repl();
    }
    let open_files = OpenFiles::raise_limit();
    let workspace =
        token_file.into_iter().fold(args.index.workspace(&args.policy), WorkspaceBuilder::hide_host_path);
    let options = HostOptions { is_long_lived: true, ..args.policy.host_options(&args.limits, compiler) };
    let host = Host::open(workspace, options)?;
    if args.policy.root.is_none() {
        check_default_root(host.workspace().root())?;
    }
    let handler = Arc::new(Handler::new(Dispatcher::new(host, tools, open_files.query_threads())));
    if handler.calls.tools().check("run").is_ok() {
        let handler = handler.clone();
        _ = std::thread::Builder::new().spawn(move || warm_up(handler.calls.host()));
    }

    let (runtime, stop) = crate::signals::listen().map_err(Failure::other)?;
    runtime.spawn(log_coverage(handler.calls.host().workspace().clone()));
    let mut copiers = pipes::Copiers::default();
    let served = runtime.block_on(async {
        match http {
            Some((address, token)) => {
                http::serve(handler.clone(), address, token, args.http, open_files, stop).await
            }
            None => stdio::serve(handler.clone(), &mut copiers, stop).await,
        }
    });
    runtime.block_on(handler.calls.stop_calls(SHUTDOWN_TIME));
    // This closes the transport, so that the last of its output can be passed on.
    drop(runtime);
    copiers.finish(SHUTDOWN_TIME);
    // The process is about to end, so freeing the index would only add to its time.
    std::mem::forget(handler);
    served.map(|()| 0)
}

/// Clients start servers in odd places, so a current directory that holds all of a user's files
/// is more likely an accident than a choice.
fn check_default_root(current: &Path) -> Result<(), Failure> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let what = match home {
        // With mounts alone, no directory is the root.
        _ if current.as_os_str().is_empty() => return Ok(()),
        _ if current.parent().is_none() => "the top of the file system",
        Some(home) if home == current => "the home directory",
        Some(home) if home.starts_with(current) => "above the home directory",
        _ => return Ok(()),
    };
    Err(Failure::other(format!(
        "the current directory, {0}, is {what}, so it is not served by default; name a project with \
         --root DIR, or give --root {0} to serve all of it",
        current.display()
    )))
}

/// Tells the operator how much of the tree is watched and indexed, once the index is first built.
async fn log_coverage(workspace: Workspace) {
    while workspace.index_status() == IndexStatus::Building {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    if workspace.index_status() == IndexStatus::Ready {
        tracing::info!("the index is ready: {}", workspace.index_coverage());
    }
}

/// Compiles the interpreters behind the handshake, so that the first run need not wait for that.
fn warm_up(host: &Host) {
    let Ok(sandbox) = host.sandbox() else { return };
    for language in [Language::Python, Language::JavaScript, Language::TypeScript] {
        // A call that needs the interpreter meets the same error, and reports it.
        _ = sandbox.block_on(sandbox.prepare(language));
    }
}
