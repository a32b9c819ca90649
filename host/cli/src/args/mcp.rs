//! The MCP server's flags: which tools it serves, and for HTTP, where it listens and whom it admits.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::path::PathBuf;

use axum::http::Uri;
use axum::http::uri::Authority;
use clap::Args;
use transom_tools::{parse_size, tools};

use super::{IndexFlags, LimitFlags, PolicyFlags};

#[derive(Args)]
#[command(after_help = "\
Examples:
  transom mcp --root ~/project --hide /secrets
  transom mcp --tools run
  transom mcp --http 8080 --token-file /etc/transom/token

The policy covers these tools only, and not a client's own shell or file tools.")]
pub(crate) struct McpArgs {
    /// Serve only these tools
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = tools::NAMES)]
    pub(crate) tools: Vec<String>,
    /// The most text in one answer [default: 39000]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) max_answer: Option<usize>,
    #[command(flatten)]
    pub(crate) policy: PolicyFlags,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
    #[command(flatten)]
    pub(crate) index: IndexFlags,
    #[command(flatten)]
    pub(crate) http: HttpFlags,
}

#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub(crate) struct HttpFlags {
    /// Serve streamable HTTP in place of stdio: a port on loopback, or IP:PORT
    #[arg(long = "http", value_name = "ADDRESS", value_parser = address)]
    pub(crate) address: Option<SocketAddr>,
    /// A file that holds the bearer token [default: the value of TRANSOM_TOKEN]
    #[arg(long, value_name = "FILE", requires = "address")]
    pub(crate) token_file: Option<PathBuf>,
    /// A name that clients reach this server by, besides loopback and its own address
    #[arg(long, value_name = "HOST[:PORT]", requires = "address")]
    pub(crate) allow_host: Vec<Authority>,
    /// A web origin that may call, besides those on loopback
    #[arg(long, value_name = "ORIGIN", requires = "address", value_parser = origin)]
    pub(crate) allow_origin: Vec<String>,
    /// Requests at once; more are told to retry
    #[arg(long, value_name = "COUNT", requires = "address", default_value = "128")]
    pub(crate) max_requests: NonZeroU16,
    /// The largest request
    #[arg(long, value_name = "SIZE", requires = "address", default_value = "4MiB", value_parser = parse_size)]
    pub(crate) max_body: usize,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text).parse();
    let address = port.map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "give a port, or an address such as 0.0.0.0:8080 or [::1]:8080")
}

/// With its port spelled out, since rmcp takes an origin without one to mean every port.
fn origin(text: &str) -> Result<String, &'static str> {
    let spelled = text.parse().ok().and_then(|uri: Uri| {
        let usual_port = match uri.scheme_str().filter(|_| uri.path() == "/")? {
            "http" => 80,
            "https" => 443,
            _ => return None,
        };
        Some(format!("{}://{}:{}", uri.scheme()?, uri.host()?, uri.port_u16().unwrap_or(usual_port)))
    });
    spelled.ok_or("give an origin such as https://app.example.com")
}
