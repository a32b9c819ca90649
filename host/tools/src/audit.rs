//! The audit log: one JSON line for each query and run.
//!
//! Queries report themselves through a view's audit callback, and a run is logged when its
//! [`RunRecord`] is dropped. No line holds an answer or a guest's output. The log names hidden files,
//! so it may not lie under the root. A line that cannot be written is counted, and the host then
//! withholds that request's answer.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::iter::successors;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use transom::{Event, View, Workspace};

use crate::failure::Failure;

/// A guest chooses what it asks, so it must not choose how fast the log grows.
const REQUEST_BYTES: usize = 64 << 10;
/// Past this, one run's queries are only counted.
const RUN_BYTES: usize = 8 << 20;
const REFUSED_PATHS: usize = 100;
/// More than any system follows.
const SYMLINK_HOPS: usize = 64;

pub(crate) struct Audit {
    file: Mutex<File>,
    lost_lines: AtomicU64,
}

/// What one run's queries have come to.
#[derive(Default)]
pub(crate) struct RunQueries {
    refused: Vec<String>,
    unlogged: u64,
    logged_bytes: usize,
}

impl Audit {
    pub(crate) fn open(path: &Path, workspace: &Workspace) -> Result<Arc<Self>, Failure> {
        let under_root = || {
            Failure::other(format!(
                "the audit log {} lies under the root, where guests could read it; put it elsewhere",
                path.display()
            ))
        };
        let unusable =
            |error| Failure::other(format!("the audit log {} cannot be opened: {error}", path.display()));
        // Opening a dangling link would make its target, wherever that is.
        let target = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
        if successors(Some(path.into()), target).take(SYMLINK_HOPS).any(|step| workspace.contains(step)) {
            return Err(under_root());
        }
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path).map_err(unusable)?;
        if workspace.contains(path) {
            Err(under_root())
        } else {
            Ok(Arc::new(Self { file: Mutex::new(file), lost_lines: AtomicU64::new(0) }))
        }
    }

    /// `view`, with its queries logged. With `run`, they are a guest's, and their refusals gather there.
    pub(crate) fn observe(self: &Arc<Self>, view: &View, run: Option<Arc<Mutex<RunQueries>>>) -> View {
        let audit = self.clone();
        view.with_audit(move |event: &Event<'_>| {
            let record = || {
                let request = event.request.map_or_else(|| json!({ "op": "file" }), |request| json!(request));
                let outcome = event.error.map_or("ok", transom::Error::kind);
                audit.record(request, run.is_some(), outcome, event.duration, &event.refused)
            };
            let Some(run) = &run else {
                record();
                return;
            };
            let mut queries = run.lock().unwrap_or_else(PoisonError::into_inner);
            match queries.logged_bytes < RUN_BYTES {
                true => queries.logged_bytes += record(),
                false => queries.unlogged += 1,
            }
            for path in &event.refused {
                if queries.refused.len() < REFUSED_PATHS && !queries.refused.contains(path) {
                    queries.refused.push(path.clone());
                }
            }
        })
    }

    pub(crate) fn lost_lines(&self) -> u64 {
        self.lost_lines.load(SeqCst)
    }

    /// Returns the line's length.
    pub(crate) fn record(
        &self,
        mut request: Value,
        by_guest: bool,
        outcome: &str,
        duration: Duration,
        refused: &[String],
    ) -> usize {
        let whole = request.to_string();
        if whole.len() > REQUEST_BYTES {
            request =
                json!({ "op": request["op"], "cut": whole[..whole.floor_char_boundary(REQUEST_BYTES)] });
        }
        let line = json!({
            "time": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            "by": if by_guest { "guest" } else { "client" },
            "request": request,
            "outcome": outcome,
            "duration_ms": duration.as_secs_f64() * 1e3,
            "refused": refused[..refused.len().min(REFUSED_PATHS)],
        });
        let line = format!("{line}\n");
        // One write to a file opened for appending, so that lines of several processes never mix.
        let written = self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes());
        if let Err(error) = written {
            self.lost_lines.fetch_add(1, SeqCst);
            tracing::error!("the audit log cannot be written: {error}");
        }
        line.len()
    }
}

/// Logs a run when dropped, so that one whose future is dropped is logged too.
pub(crate) struct RunRecord<'a> {
    audit: &'a Audit,
    request: Value,
    started: Instant,
    pub(crate) queries: Arc<Mutex<RunQueries>>,
    pub(crate) outcome: Value,
}

impl<'a> RunRecord<'a> {
    /// The outcome is `cancelled` until it is set.
    pub(crate) fn start(audit: &'a Audit, request: Value) -> Self {
        Self { audit, request, started: Instant::now(), queries: Arc::default(), outcome: json!("cancelled") }
    }
}

impl Drop for RunRecord<'_> {
    fn drop(&mut self) {
        let queries = self.queries.lock().unwrap_or_else(PoisonError::into_inner);
        if queries.unlogged > 0 {
            self.request["unlogged_queries"] = json!(queries.unlogged);
        }
        self.audit.record(
            self.request.take(),
            false,
            self.outcome.as_str().unwrap_or_default(),
            self.started.elapsed(),
            &queries.refused,
        );
    }
}
