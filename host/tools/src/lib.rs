//! What transom's front ends share. The command, the MCP server and the bindings are thin
//! layers over this crate, and it knows none of them: no flag, protocol or binding is named here.
//!
//! # Design
//!
//! A front end describes a workspace and the operator's [`LimitOverrides`], and gets a [`Host`]: the
//! workspace, a sandbox and an audit log under one set of limits. A query is answered by a view of
//! that host. A run, however it arrived, becomes a [`Job`]. Either may end in a [`Failure`].
//!
//! A binding for another language opens a [`Tenant`] instead, which can be narrowed for each of the
//! embedder's own callers.
//!
//! [`tools`] puts the same requests in the form that a model reads and writes. A front end that
//! serves many calls at once passes them to a [`Dispatcher`], which bounds how many have a thread.

mod allocator;
mod audit;
mod dispatcher;
mod failure;
mod host;
mod job;
mod json;
mod limits;
mod log;
mod run_request;
mod stubs;
mod tenant;
pub mod tools;

pub use audit::AuditFunction;
pub use dispatcher::Dispatcher;
pub use failure::Failure;
pub use host::{Host, HostOptions, Status, answer, limits_and_budget, open_workspace};
pub use job::{Job, Program};
pub use json::{check_values, read_arguments, read_inputs};
pub use limits::{LimitOverrides, configured_limits, parse_duration, parse_size};
pub use log::log_to_stderr;
pub use run_request::{Lang, RunRequest, RunResult};
pub use stubs::stubs;
pub use tenant::{Hooks, NarrowOptions, OpenOptions, Storage, Tenant, provider_entry};
