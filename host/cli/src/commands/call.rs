//! `call` reads one JSON request a line, and writes one envelope a line.
//!
//! Requests are served one at a time and in order. A line that is faulty or too long gets an error,
//! and does not end the session.

use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use transom::{Answer, Cancel, Compiler, Error, Request, from_json};

use crate::args::CallArgs;
use crate::stdout::with_stdout;
use transom_tools::{Failure, Host, HostOptions, RunRequest, RunResult, Status, answer, check_values};

const REQUEST_BYTES: usize = 64 << 20;

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Answer(Answer),
    Run(RunResult),
    Status(Status),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusRequest {}

pub(super) fn call(args: CallArgs, compiler: Option<Compiler>) -> Result<u8, Failure> {
    let options = HostOptions { is_long_lived: true, ..args.policy.host_options(&args.limits, compiler) };
    let host = Host::open(args.index.apply(args.policy.workspace()), options)?;
    let mut stdin = io::stdin().lock();
    with_stdout(|stdout| {
        loop {
            let mut line = Vec::new();
            if (&mut stdin).take(REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            let reply = if line.len() > REQUEST_BYTES && !line.ends_with(b"\n") {
                stdin.skip_until(b'\n')?;
                let overlong =
                    Error::LimitExceeded { limit: "bytes in a request", value: REQUEST_BYTES as u64 };
                Err(overlong.into()).inspect_err(|failure| host.log_refusal("", failure))
            } else {
                host.if_logged(|| serve(&host, &line))
            };
            match &reply {
                Ok(result) => serde_json::to_writer(&mut *stdout, &(true, result, ()))?,
                Err(failure) => {
                    serde_json::to_writer(&mut *stdout, &(false, failure.message(), failure.kind()))?
                }
            }
            stdout.write_all(b"\n")?;
            stdout.flush()?;
        }
    })?;
    Ok(0)
}

fn serve(host: &Host, line: &[u8]) -> Result<Reply, Failure> {
    let (op, fields) =
        parse(line).map_err(Failure::from).inspect_err(|failure| host.log_refusal("", failure))?;
    let logged = |error: Error| {
        let failure = error.into();
        host.log_refusal(&op, &failure);
        failure
    };
    match &*op {
        "status" => {
            Ok(from_json(fields).map(|StatusRequest {}| Reply::Status(Status::of(host.workspace())))?)
        }
        "run" => {
            let job = from_json(fields).and_then(RunRequest::into_job).map_err(logged)?;
            Ok(Reply::Run(host.sandbox()?.block_on(host.run(job, &Cancel::new(), || {}))?.into()))
        }
        op => {
            let request = Request::from_json(op, fields).map_err(logged)?;
            Ok(Reply::Answer(answer(&host.view(&Cancel::new()), request)?))
        }
    }
}

fn parse(line: &[u8]) -> Result<(String, Map<String, Value>), Error> {
    check_values(line)?;
    let fields = serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
    let mut fields: Map<_, _> = fields.map_err(|error| {
        Error::invalid_request("request", format!("it is not a JSON object: {:.200}", error.to_string()))
    })?;
    match fields.remove("op") {
        Some(Value::String(op)) => Ok((op, fields)),
        _ => Err(Error::invalid_request(
            "op",
            format!("it must be one of {}, run and status", Request::OPS.join(", ")),
        )),
    }
}
