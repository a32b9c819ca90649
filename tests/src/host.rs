//! A running `transom` that answers one line with another.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use transom::{Error, Request, View};

use crate::{Subject, guest, node, project_dir, transom};

/// A child process that takes `call`'s requests. It is killed when dropped.
pub struct Host {
    /// The process.
    pub child: Child,
    answers: BufReader<ChildStdout>,
    /// It takes only requests that have every field, under its one name.
    is_typed: bool,
    is_guest: bool,
}

impl Host {
    /// Starts any command that speaks the protocol.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self {
            answers: BufReader::with_capacity(1 << 20, child.stdout.take().unwrap()),
            child,
            is_typed: false,
            is_guest: false,
        }
    }

    /// `transom call`, once its index is built. An empty `root` is none.
    pub fn call(root: &Path, flags: &[&str]) -> Self {
        let mut host = Self::spawn(transom().arg("call").args(root_flag(root)).args(flags));
        while host.ask(&json!({ "op": "status" }))[1]["index"] == "building" {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        host
    }

    /// A command that passes each request to a typed interface.
    pub fn typed(command: &mut Command) -> Self {
        let mut host = Self::spawn(command);
        host.is_typed = true;
        host
    }

    /// The npm package, which must have been built.
    pub fn through_node(root: &Path, flags: &[&str]) -> Self {
        let script = project_dir().join("host/node/tests/call.mjs");
        Self::typed(node().arg(script).args(root_flag(root)).args(flags))
    }

    /// A guest that passes each request to the WIT imports.
    pub fn relay(root: &Path, flags: &[&str]) -> Self {
        Self::relay_by("relay", root, flags)
    }

    /// The same, by the test guest `name`.
    pub fn relay_by(name: &str, root: &Path, flags: &[&str]) -> Self {
        let mut command = transom();
        command
            .args(["run", "--timeout", "1h", "--max-output", "100GB"])
            .args(root_flag(root))
            .args(flags)
            .arg(guest(name));
        let mut host = Self::typed(&mut command);
        host.is_guest = true;
        host
    }

    /// The line that answers `line`.
    pub fn ask_raw(&mut self, line: &[u8]) -> String {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let mut answer = String::new();
        assert!(self.answers.read_line(&mut answer).unwrap() > 0, "the host exited");
        answer
    }

    /// The envelope that answers `request`.
    pub fn ask(&mut self, request: &Value) -> Value {
        let mut request = request.clone();
        if self.is_typed && request["op"] != "run" {
            // A typed interface has one spelling for each field, and no way to write a request of the wrong shape.
            match typed(&request) {
                Ok(typed) => request = json!(typed),
                Err(error) => return refusal(&error),
            }
        }
        serde_json::from_str(&self.ask_raw(request.to_string().as_bytes())).unwrap()
    }
}

impl Subject for Host {
    fn ask(&mut self, request: &Value) -> Value {
        Host::ask(self, request)
    }

    fn knows_host_paths(&self) -> bool {
        !self.is_guest
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn root_flag(root: &Path) -> impl Iterator<Item = &Path> {
    [Path::new("--root"), root].into_iter().filter(|_| !root.as_os_str().is_empty())
}

fn refusal(error: &Error) -> Value {
    json!([false, error.to_string(), error.kind()])
}

/// One of `call`'s requests, as the library takes it.
pub fn typed(request: &Value) -> Result<Request, Error> {
    let mut fields = request.as_object().unwrap().clone();
    Request::from_json(fields.remove("op").unwrap().as_str().unwrap(), fields)
}

/// The envelope that `call` would make of a view's answer.
pub fn ask_directly(view: &View, request: &Value) -> Value {
    match typed(request).and_then(|request| view.answer(&request)) {
        Ok(answer) => json!([true, answer, null]),
        Err(error) => refusal(&error),
    }
}

/// An answer without its durations, which alone may differ between two right answers.
pub fn comparable(answer: Value) -> Value {
    match answer {
        Value::Array(items) => items.into_iter().map(comparable).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(name, _)| name != "duration_ms")
            .map(|(name, value)| (name, comparable(value)))
            .collect(),
        other => other,
    }
}
