//! Bare MCP clients, which show what is on the wire and cost next to nothing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::transom;

/// The bearer token of every [`HttpServer`].
pub const TOKEN: &str = "a-token-for-the-tests";

/// `transom mcp` for a root.
pub fn command(root: &Path, flags: &[&str]) -> Command {
    let mut command = transom();
    command.arg("mcp").arg("--root").arg(root).args(flags).env_remove("TRANSOM_TOKEN");
    command
}

/// A JSON-RPC request.
pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

/// The handshake's request.
pub fn initialize() -> Value {
    let client = json!({ "name": "test", "version": "1" });
    request(
        0,
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
    )
}

/// A call of a tool.
pub fn tool_call(id: u64, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({ "name": tool, "arguments": arguments }))
}

/// The notice that cancels request `id`.
pub fn cancellation(id: u64) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

/// The text of a tool's response, as an error if it is one.
pub fn text(response: &Value) -> Result<String, String> {
    let text = response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"));
    if response["result"]["isError"] == true { Err(text.into()) } else { Ok(text.into()) }
}

/// A child process that is killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A server on standard input and output, past its handshake.
pub struct StdioServer {
    /// The server.
    pub process: Process,
    output: BufReader<ChildStdout>,
}

impl StdioServer {
    /// Starts any MCP server.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
        let mut server = Self { output, process: Process(child) };
        assert!(server.ask(&initialize())["result"]["capabilities"]["tools"].is_object());
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    /// Sends one line.
    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.process.0.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// The next line, which must be protocol.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "the server exited");
        let message: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// The response to `request`, which must come next.
    pub fn ask(&mut self, request: &Value) -> Value {
        self.send(request);
        let response = self.receive();
        assert_eq!(response["id"], request["id"]);
        response
    }

    /// A tool's text.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        text(&self.ask(&tool_call(1_000, tool, arguments)))
    }
}

/// `transom mcp --http`, on a free port of loopback.
pub struct HttpServer {
    /// The server.
    pub process: Process,
    /// Where it listens.
    pub address: SocketAddr,
}

impl HttpServer {
    /// Starts one with [`TOKEN`].
    pub fn start(root: &Path, flags: &[&str]) -> Self {
        Self::spawn(&mut command(root, flags))
    }

    /// Starts any command whose last arguments are those of `transom mcp`.
    pub fn spawn(command: &mut Command) -> Self {
        command.args(["--http", "0"]).env("TRANSOM_TOKEN", TOKEN).stderr(Stdio::piped());
        let mut process = Process(command.spawn().unwrap());
        let mut log = BufReader::new(process.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        let address = log.find_map(|line| line.split_once("http://")?.1.strip_suffix("/mcp")?.parse().ok());
        std::thread::spawn(move || log.for_each(drop));
        Self { process, address: address.expect("the server did not start") }
    }

    /// A new connection.
    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(180))).unwrap();
        let headers = [
            ("host", self.address.to_string()),
            ("authorization", format!("Bearer {TOKEN}")),
            ("content-type", "application/json".into()),
            ("accept", "application/json, text/event-stream".into()),
        ];
        Connection { stream: BufReader::new(stream), headers: headers.into() }
    }
}

/// An HTTP connection, with the headers that it sends.
pub struct Connection {
    stream: BufReader<TcpStream>,
    headers: Vec<(&'static str, String)>,
}

/// An HTTP response.
#[derive(Debug)]
pub struct Response {
    /// Its status code.
    pub status: u16,
    /// Its body.
    pub body: String,
    head: String,
}

impl Response {
    /// A header's value, by its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// Its body, which must be JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Connection {
    /// Sets a header or, given no value, leaves it out.
    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(kept, _)| *kept != name);
        self.headers.extend((!value.is_empty()).then(|| (name, value.into())));
        self
    }

    /// Sends a request, such as `GET /health`. The body's length is given unless a header frames it.
    pub fn send(&mut self, target: &str, body: impl ToString) {
        let (mut head, body) = (format!("{target} HTTP/1.1\r\n"), body.to_string());
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        if !head.contains("content-length") && !head.contains("transfer-encoding") {
            head += &format!("content-length: {}\r\n", body.len());
        }
        self.stream.get_mut().write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
    }

    /// The next response.
    pub fn receive(&mut self) -> Response {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.stream.read_line(&mut head).unwrap() > 0, "the server hung up");
        }
        let mut response = Response { status: head[9..12].parse().unwrap(), body: String::new(), head };
        let length = response.header("content-length").map_or(0, |length| length.parse().unwrap());
        (&mut self.stream).take(length).read_to_string(&mut response.body).unwrap();
        response
    }

    /// Posts one message to the endpoint.
    pub fn post(&mut self, message: impl ToString) -> Response {
        self.send("POST /mcp", message);
        self.receive()
    }

    /// A tool's text.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        text(&self.post(tool_call(1_000, tool, arguments)).json())
    }
}
