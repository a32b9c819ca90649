//! `mcp`: the [tools](crate::tools) over the Model Context Protocol.
//!
//! One thread speaks the protocol. Each call has a thread of its own, so none can hold up a
//! handshake, a cancellation or another call.

mod gate;
mod glimpse;
mod handler;
mod http;
mod stdio;
mod token;

use std::sync::Arc;
use std::time::Duration;

use handler::Handler;
use token::Token;
use transom::{Compiler, Language};

use crate::args::McpArgs;
use crate::failure::Failure;
use crate::host::{Host, Life};
use crate::tools::Tools;

/// How long cancelled calls have to stop and be logged.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(crate) fn serve(mut args: McpArgs, compiler: Option<Compiler>) -> Result<u8, Failure> {
    let token_file = args.http.token_file.as_deref();
    let http = args.http.address.map(|address| Token::load(token_file).map(|token| (address, token)));
    let http = http.transpose()?;
    args.policy.own_files.extend(token_file.map(Into::into));

    let mut tools = args.max_answer.into_iter().fold(Tools::default(), Tools::answer_bytes);
    if !args.tools.is_empty() {
        tools = tools.only(&args.tools)?;
    }
    if http.is_some() {
        tools = tools.without_repl();
    }
    let host = Host::open(args.policy, &args.limits, Life::Server(&args.index), compiler)?;
    let handler = Arc::new(Handler::new(host, tools));
    if handler.tools.check("run").is_ok() {
        let handler = handler.clone();
        _ = std::thread::Builder::new().spawn(move || warm_up(&handler.host));
    }

    let (runtime, stop) = crate::signals::listen().map_err(Failure::other)?;
    let served = runtime.block_on(async {
        match http {
            Some((address, token)) => http::serve(handler.clone(), address, token, args.http, stop).await,
            None => stdio::serve(handler.clone(), stop).await,
        }
    });
    runtime.block_on(handler.stop_calls(LAST_WORDS));
    // A thread may be reading standard input for ever.
    runtime.shutdown_background();
    // The process is about to end, so freeing the index would only add to its time.
    std::mem::forget(handler);
    served.map(|()| 0)
}

fn warm_up(host: &Host) {
    let Ok(sandbox) = host.sandbox() else { return };
    for language in [Language::Python, Language::JavaScript, Language::TypeScript] {
        // A call that needs the interpreter meets the same error, and reports it.
        _ = sandbox.block_on(sandbox.prepare(language));
    }
}
