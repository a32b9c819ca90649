//! The audit log: one JSON line for each query, run and call of a function.
//!
//! Lines go to the operator's file, or to an embedder's functions. Queries report themselves through a
//! view's audit callback, and a run is logged when its [`RunRecord`] is dropped. No line holds an answer
//! or a guest's output. The log names hidden files, so it may not lie under the root. A line that cannot
//! be written is counted, and that request's answer is then withheld. If it is a guest's, the run is stopped.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::iter::successors;
use std::os::unix::fs::OpenOptionsExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use transom::{CallEvent, Cancel, Event, Report, Sandbox, View, Workspace};

use crate::{Failure, Job};

/// A guest chooses what it asks, so it must not choose how fast the log grows.
const REQUEST_BYTES: usize = 64 << 10;
/// Past this, one run's queries are only counted, and its calls are logged without their arguments.
const RUN_BYTES: usize = 8 << 20;
const REFUSED_PATHS: usize = 100;
/// More than any system follows.
const SYMLINK_HOPS: usize = 64;

/// Takes each line of an audit, on any thread. If it fails, the answer to that request is withheld.
pub type AuditFunction = Box<dyn Fn(&Value) -> Result<(), String> + Send + Sync>;

enum Sink {
    File(Mutex<File>),
    Function(AuditFunction),
}

impl Sink {
    fn write(&self, line: &Value) -> Result<(), String> {
        match self {
            // One write to a file opened for appending, so that lines of several processes never mix.
            Self::File(file) => {
                let text = format!("{line}\n");
                lock(file).write_all(text.as_bytes()).map_err(|error| error.to_string())
            }
            Self::Function(function) => catch_unwind(AssertUnwindSafe(|| function(line)))
                .unwrap_or_else(|_| Err("it panicked".into())),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where lines go, and what they all carry. The default logs nothing.
#[derive(Clone, Default)]
pub(crate) struct Audit {
    sinks: Vec<Arc<Sink>>,
    label: Option<Arc<str>>,
    run_id: Option<Arc<str>>,
    lost_lines: Arc<AtomicU64>,
}

impl Audit {
    pub(crate) fn open(path: &Path, workspace: &Workspace) -> Result<Self, Failure> {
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
            Ok(Self { sinks: vec![Arc::new(Sink::File(file.into()))], ..Self::default() })
        }
    }

    /// Adds to this audit. A label goes after the present one, so that no view can pass for another's.
    pub(crate) fn extended(&self, label: Option<String>, function: Option<AuditFunction>) -> Self {
        let mut extended = self.clone();
        extended.sinks.extend(function.map(|function| Arc::new(Sink::Function(function))));
        extended.label = match (&self.label, label) {
            (Some(outer), Some(inner)) => Some(format!("{outer}/{inner}").into()),
            (outer, inner) => inner.map(Into::into).or(outer.clone()),
        };
        extended
    }

    /// The same audit with a count of its own, so that only this request fails if it loses a line.
    pub(crate) fn for_request(&self) -> Self {
        if self.is_on() { Self { lost_lines: Arc::default(), ..self.clone() } } else { self.clone() }
    }

    pub(crate) fn is_on(&self) -> bool {
        !self.sinks.is_empty()
    }

    /// `view`, with its queries logged as a client's.
    pub(crate) fn observe(&self, view: View) -> View {
        if !self.is_on() {
            return view;
        }
        let audit = self.clone();
        view.with_audit(move |event| _ = audit.record_event(event, false))
    }

    pub(crate) fn lost_lines(&self) -> u64 {
        self.lost_lines.load(SeqCst)
    }

    /// Withholds `served` if more than `lost_before` lines have been lost. A failure is withheld too,
    /// since it tells what exists.
    pub(crate) fn if_logged<T>(&self, lost_before: u64, served: Result<T, Failure>) -> Result<T, Failure> {
        match self.lost_lines() == lost_before {
            true => served,
            false => {
                Err(Failure::other("the request could not be logged; the operator's log has the details"))
            }
        }
    }

    /// Runs a job, and logs it, its queries and its calls under one id.
    pub(crate) async fn run(
        &self,
        mut job: Job,
        sandbox: &Sandbox,
        view: &View,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Result<Report, Failure> {
        if !self.is_on() {
            return job.run(sandbox, view, cancel, on_start).await;
        }
        let cancel = &cancel.child();
        let mut record = RunRecord::start(self, job.summary(), cancel.clone());
        let (for_queries, for_calls) = (record.guest.clone(), record.guest.clone());
        job.run = job.run.on_call(move |event| for_calls.record_call(event));
        let view = view.with_audit(move |event| for_queries.record_query(event));
        let result = job.run(sandbox, &view, cancel, on_start).await;
        record.outcome =
            result.as_ref().map_or_else(|failure| json!(failure.kind()), |report| json!(report.outcome));
        result
    }

    /// Logs a request that was refused before it could be read.
    pub(crate) fn record_refusal(&self, op: &str, failure: &Failure) {
        self.record(json!({ "op": format!("{op:.40}") }), false, failure.kind(), Duration::ZERO, &[]);
    }

    fn record_event(&self, event: &Event<'_>, by_guest: bool) -> usize {
        let request = event.request.map_or_else(|| json!({ "op": "file" }), |request| json!(request));
        let outcome = event.error.map_or("ok", transom::Error::kind);
        self.record(request, by_guest, outcome, event.duration, &event.refused)
    }

    /// Returns about how long the line is.
    pub(crate) fn record(
        &self,
        mut request: Value,
        by_guest: bool,
        outcome: &str,
        duration: Duration,
        refused: &[String],
    ) -> usize {
        const OTHER_FIELDS_BYTES: usize = 128;
        if !self.is_on() {
            return 0;
        }
        let whole = request.to_string();
        if whole.len() > REQUEST_BYTES {
            request =
                json!({ "op": request["op"], "cut": whole[..whole.floor_char_boundary(REQUEST_BYTES)] });
        }
        let refused = &refused[..refused.len().min(REFUSED_PATHS)];
        let mut line = json!({
            "time": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            "by": if by_guest { "guest" } else { "client" },
            "request": request,
            "outcome": outcome,
            "duration_ms": duration.as_secs_f64() * 1e3,
            "refused": refused,
        });
        for (field, text) in [("label", &self.label), ("run", &self.run_id)] {
            text.iter().for_each(|text| line[field] = json!(text));
        }
        for error in self.sinks.iter().filter_map(|sink| sink.write(&line).err()) {
            self.lost_lines.fetch_add(1, SeqCst);
            tracing::error!("the audit log cannot be written: {error}");
        }
        OTHER_FIELDS_BYTES + whole.len().min(REQUEST_BYTES) + refused.iter().map(String::len).sum::<usize>()
    }
}

/// Logs what one run's guest asks for.
struct GuestLog {
    audit: Audit,
    totals: Mutex<GuestTotals>,
    /// The audit's count when the run began.
    lost_before: u64,
    run: Cancel,
}

#[derive(Default)]
struct GuestTotals {
    refused: Vec<String>,
    unlogged_queries: u64,
    unlogged_calls: u64,
    logged_bytes: usize,
}

impl GuestLog {
    fn has_room(&self) -> bool {
        lock(&self.totals).logged_bytes < RUN_BYTES
    }

    /// Withholding the report is not enough: a guest that went on could pass what it read to a function,
    /// to an observer of its output, or to its repl's next run.
    fn stop_if_unlogged(&self) {
        if self.audit.lost_lines() != self.lost_before {
            self.run.cancel();
        }
    }

    fn record_query(&self, event: &Event<'_>) {
        let logged = self.has_room().then(|| self.audit.record_event(event, true));
        self.stop_if_unlogged();
        let mut totals = lock(&self.totals);
        totals.logged_bytes += logged.unwrap_or(0);
        totals.unlogged_queries += u64::from(logged.is_none());
        for path in &event.refused {
            if totals.refused.len() < REFUSED_PATHS && !totals.refused.contains(path) {
                totals.refused.push(path.clone());
            }
        }
    }

    /// A call that reached its function always has a line, or a guest could fill the log to hide one.
    /// The run's budget bounds those. Refused calls have no such bound.
    fn record_call(&self, event: &CallEvent) {
        let has_room = self.has_room();
        if !has_room && !event.was_made {
            lock(&self.totals).unlogged_calls += 1;
            return;
        }
        let mut request = json!({ "op": "call", "function": format!("{:.256}", event.name) });
        for (field, text) in [("arguments", &event.arguments), ("keywords", &event.keywords)] {
            if has_room && !text.is_empty() {
                // Text keeps a big integer's digits, and two cut texts still fit a line once escaped.
                request[field] = json!(text[..text.floor_char_boundary(REQUEST_BYTES / 16)]);
            }
        }
        let logged = self.audit.record(request, true, event.outcome, event.duration, &[]);
        self.stop_if_unlogged();
        lock(&self.totals).logged_bytes += logged;
    }
}

/// Logs a run when dropped, so that one whose future is dropped is logged too.
struct RunRecord {
    guest: Arc<GuestLog>,
    request: Value,
    started: Instant,
    outcome: Value,
}

impl RunRecord {
    /// The outcome is `cancelled` until it is set.
    fn start(audit: &Audit, request: Value, run: Cancel) -> Self {
        let started = Instant::now();
        // It is random, so that processes which share a log do not share ids.
        let id = format!("{:016x}", RandomState::new().hash_one((started, std::process::id())));
        let audit = Audit { run_id: Some(id.into()), ..audit.clone() };
        let guest =
            Arc::new(GuestLog { lost_before: audit.lost_lines(), audit, totals: Mutex::default(), run });
        Self { guest, request, started, outcome: json!("cancelled") }
    }
}

impl Drop for RunRecord {
    fn drop(&mut self) {
        let totals = std::mem::take(&mut *lock(&self.guest.totals));
        let unlogged =
            [("unlogged_queries", totals.unlogged_queries), ("unlogged_calls", totals.unlogged_calls)];
        for (field, count) in unlogged.into_iter().filter(|(_, count)| *count > 0) {
            self.request[field] = json!(count);
        }
        let outcome = self.outcome.as_str().unwrap_or_default();
        self.guest.audit.record(self.request.take(), false, outcome, self.started.elapsed(), &totals.refused);
    }
}
