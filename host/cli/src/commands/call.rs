//! `call` reads one JSON request a line, and writes one envelope a line.
//!
//! Requests are served one at a time and in order. A line that is faulty or too long gets an error,
//! and does not end the session.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use transom::{Answer, Cancel, Compiler, Error, Request, from_json};

use crate::args::CallArgs;
use crate::stdout::with_stdout;
use transom_tools::{
    Failure, Host, HostOptions, Job, RunRequest, RunResult, Status, answer, check_values, read_inputs,
};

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
    let host = Host::open(args.index.workspace(&args.policy), options)?;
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
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let Parsed { op, fields, inputs } =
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
            let job = run_job(fields, inputs).map_err(logged)?;
            Ok(Reply::Run(host.sandbox()?.block_on(host.run(job, &Cancel::new(), || {}))?.into()))
        }
        op => {
            let request = Request::from_json(op, fields).map_err(logged)?;
            Ok(Reply::Answer(answer(&host.view(&Cancel::new()), request)?))
        }
    }
}

/// Like `inputs`, this is a field that a model's tool lacks.
#[derive(Deserialize)]
struct ValueField {
    value: Option<bool>,
}

fn run_job(mut fields: Map<String, Value>, inputs: Option<&RawValue>) -> Result<Job, Error> {
    let ValueField { value } = from_json(fields.shift_remove_entry("value").into_iter().collect())?;
    let inputs = inputs.map(read_inputs).transpose()?;
    let job = from_json::<RunRequest>(fields).map_err(naming_own_fields)?.into_job()?;
    let run = job.run.value(value.unwrap_or(true));
    Ok(Job { run: inputs.into_iter().flatten().fold(run, |run, (name, json)| run.input(name, json)), ..job })
}

/// Adds those fields to the valid ones that an error lists.
fn naming_own_fields(mut error: Error) -> Error {
    if let Error::InvalidRequest { reason, .. } = &mut error
        && reason.starts_with("there is no such field")
    {
        reason.push_str(", inputs, value");
    }
    error
}

struct Parsed<'a> {
    op: String,
    fields: Map<String, Value>,
    /// A run's. They stay text, so that their integers keep every digit and their size costs no more
    /// than its bytes.
    inputs: Option<&'a RawValue>,
}

fn parse(line: &[u8]) -> Result<Parsed<'_>, Error> {
    let malformed = |error: serde_json::Error| {
        Error::invalid_request("request", format!("it is not a JSON object: {:.200}", error.to_string()))
    };
    let inputs =
        serde_json::from_slice(line).ok().and_then(|RunInputs { op, inputs }| inputs.filter(|_| op == "run"));
    let rest = match inputs.map(RawValue::get) {
        None => Cow::Borrowed(line),
        Some(inputs) => {
            let start = inputs.as_ptr().addr() - line.as_ptr().addr();
            [&line[..start], b"null", &line[start + inputs.len()..]].concat().into()
        }
    };
    check_values(&rest)?;
    let mut fields: Map<_, _> = serde_json::from_slice(&rest).map_err(malformed)?;
    match fields.remove("op") {
        Some(Value::String(op)) => {
            fields.retain(|field, value| !(op == "run" && field == "inputs" && value.is_null()));
            Ok(Parsed { op, fields, inputs })
        }
        _ => Err(Error::invalid_request(
            "op",
            format!("it must be one of {}, run and status", Request::OPS.join(", ")),
        )),
    }
}

/// Finds a run's inputs within its line, and keeps nothing else.
#[derive(Deserialize)]
struct RunInputs<'a> {
    op: String,
    #[serde(borrow)]
    inputs: Option<&'a RawValue>,
}
