//! Interpreters that keep their variables from one run to the next.
//!
//! A repl is known by its name, its language and its view's policy, and its runs take turns. It ends
//! when it is idle too long, when others need its place or its memory, when a run of it is stopped, or
//! when the policy changes, since its variables may hold what is now hidden. The reason is
//! remembered, so that the next run under that name is told why it starts afresh.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use transom_fs::{PolicyWatch, View};

use super::interpreter::{Instance, Interpreter, Script};
use crate::run::Session;
use crate::stop::unless_cancelled;
use crate::threads::off_runtime;
use crate::{Language, Limits, Outcome, Report, SandboxError};

const NAME_BYTES: usize = 256;
/// How many ended repls are remembered, so that the next run of each can be told.
const ENDINGS: usize = 4096;

/// Views with different policies never share a repl, whatever they call it.
#[derive(Clone, PartialEq, Eq)]
struct Key {
    name: String,
    language: Language,
    policy: u64,
}

struct ReplState {
    instance: Instance,
    watch: Arc<PolicyWatch>,
}

/// Runs of one repl wait for each other here.
type Slot = Arc<tokio::sync::Mutex<Option<ReplState>>>;

#[derive(Default)]
pub(super) struct Repls(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// Least recently used first. One is in use while a run holds a clone of its slot.
    live: Vec<(Key, Slot, Instant)>,
    ended: VecDeque<(Key, String)>,
    has_idle_timer: bool,
}

impl Table {
    fn end(&mut self, at: usize, why: String) {
        let (key, ..) = self.live.remove(at);
        self.note_ending(key, why);
    }

    fn note_ending(&mut self, key: Key, why: String) {
        self.ended.retain(|(ended, _)| *ended != key);
        self.ended.truncate(ENDINGS - 1);
        self.ended.push_front((key, why));
    }

    fn take_ending(&mut self, key: &Key) -> Option<String> {
        let at = self.ended.iter().position(|(ended, _)| ended == key)?;
        self.ended.remove(at).map(|(_, why)| why)
    }

    fn unused(&self, for_at_least: Duration) -> Option<usize> {
        self.live
            .iter()
            .position(|(_, slot, used)| Arc::strong_count(slot) == 1 && used.elapsed() >= for_at_least)
    }

    /// The oldest unused repl of the view that has the most, so that one tenant cannot clear out another's.
    fn next_to_evict(&self) -> Option<usize> {
        let held = |key: &Key| self.live.iter().filter(|(other, ..)| other.policy == key.policy).count();
        let unused = self.live.iter().enumerate().filter(|(_, (_, slot, _))| Arc::strong_count(slot) == 1);
        unused.min_by_key(|(_, (key, ..))| std::cmp::Reverse(held(key))).map(|(at, _)| at)
    }

    fn end_idle(&mut self, idle: Duration) {
        while let Some(at) = self.unused(idle) {
            self.end(at, format!("it was unused past the idle limit of {idle:?}"));
        }
    }

    /// The repl's slot, which is now the most recently used.
    fn touch(&mut self, key: &Key) -> Slot {
        let at = self.live.iter().position(|(live, ..)| live == key);
        let slot = at.map(|at| self.live.remove(at).1).unwrap_or_default();
        self.live.push((key.clone(), slot.clone(), Instant::now()));
        slot
    }

    /// Ends a run's turn. `unreported` is a loss that the next run must hear of.
    fn finish(&mut self, key: &Key, slot: &Slot, is_kept: bool, unreported: Option<String>) {
        self.take_ending(key);
        if let Some(why) = unreported {
            self.note_ending(key.clone(), why);
        }
        // Its owner may have ended it meanwhile.
        if !self.live.iter().any(|(_, live, _)| Arc::ptr_eq(live, slot)) {
            return;
        }
        self.touch(key);
        // An ended repl must not crowd out a live one. The table and the run each hold its slot.
        if !is_kept && Arc::strong_count(slot) == 2 {
            self.live.pop();
        }
    }
}

impl Repls {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the unused repl that is easiest to spare, to give its memory back. False if there is none.
    pub(super) fn evict(&self, total_memory: usize) -> bool {
        let mut table = self.table();
        let why =
            format!("other work needed its memory under the limit of {total_memory} bytes of total memory");
        table.next_to_evict().map(|at| table.end(at, why)).is_some()
    }

    /// Ends the repls of a view that are not running.
    pub(super) fn end_all(&self, view: &View) {
        let mut table = self.table();
        table.live.retain(|(key, slot, _)| key.policy != view.policy_id() || Arc::strong_count(slot) > 1);
    }

    /// Ends a view's repls of this name, in every language. False if there was none.
    pub(super) fn end_named(&self, view: &View, name: &str) -> bool {
        let is_named = |key: &Key| key.policy == view.policy_id() && key.name == name;
        let mut table = self.table();
        table.ended.retain(|(key, _)| !is_named(key));
        table.live.extract_if(.., |(key, ..)| is_named(key)).count() > 0
    }

    fn claim(self: &Arc<Self>, key: &Key, most: usize, idle: Duration) -> Result<Slot, SandboxError> {
        let mut table = self.table();
        table.end_idle(idle);
        if table.live.len() >= most && table.live.iter().all(|(live, ..)| live != key) {
            let oldest = table
                .next_to_evict()
                .ok_or(SandboxError::LimitExceeded { limit: "repls in use", value: most as u64 })?;
            table.end(oldest, format!("newer ones took its place under the limit of {most} repls"));
        }
        if !std::mem::replace(&mut table.has_idle_timer, true) {
            let repls = Arc::downgrade(self);
            tokio::spawn(async move {
                while repls.upgrade().map(|repls| repls.table().end_idle(idle)).is_some() {
                    tokio::time::sleep((idle / 4).max(Duration::from_secs(1))).await;
                }
            });
        }
        Ok(table.touch(key))
    }

    pub(super) async fn run(
        self: &Arc<Self>,
        limits: &Limits,
        interpreter: &Arc<Interpreter>,
        session: &mut Session<'_>,
        view: &View,
        name: String,
        script: Script<'_>,
    ) -> Result<Report, SandboxError> {
        SandboxError::check(name.len(), NAME_BYTES, "bytes in a repl's name")?;
        let key = Key { name, language: interpreter.language, policy: view.policy_id() };
        let slot = self.claim(&key, limits.repls, limits.repl_idle)?;
        let Ok(mut state) = unless_cancelled(session.cancel(), slot.lock()).await else {
            // The session has been stopped, so this only makes its report.
            let mut unused = interpreter.new_instance();
            return Ok(interpreter.evaluate(session, &mut unused, view, script).await.0);
        };
        let mut lost = self.table().take_ending(&key);
        // Stands if this future is dropped.
        self.table().note_ending(key.clone(), "its last run was cancelled".into());
        let mut kept = state.take();
        if let Some(watch) = kept.as_ref().map(|kept| kept.watch.clone())
            && let cancel = session.cancel().clone()
            && off_runtime(move || watch.has_changed_within(&cancel)).await.unwrap_or(true)
        {
            (kept, lost) = (None, Some("the policy changed".into()));
        }
        let mut kept = match kept {
            Some(kept) => kept,
            None => {
                let watch = view.watch_policy().map_err(|error| {
                    self.table().finish(&key, &slot, false, lost.take());
                    SandboxError::Unavailable(error.to_string())
                })?;
                ReplState { instance: interpreter.instance(), watch: Arc::new(watch) }
            }
        };

        let (mut report, has_returned) =
            interpreter.evaluate(session, &mut kept.instance, &kept.watch.observe(view), script).await;
        let name = &key.name;
        report
            .notes
            .extend(lost.map(|why| format!("the earlier state of the repl {name:?} is gone, since {why}")));
        let is_kept = has_returned && report.outcome == Outcome::Exited;
        let charge = kept.instance.charge.clone();
        if is_kept {
            *state = Some(kept);
        } else {
            report.notes.push(format!("the state of the repl {name:?} is gone; its next run starts afresh"));
            interpreter.replace(Some(kept.instance));
        }
        // The repl must be evictable by the time that the budget counts it as kept, or work that
        // needs its memory would be refused. The table's lock makes those one step.
        let mut table = self.table();
        table.finish(&key, &slot, is_kept, None);
        if is_kept {
            charge.set_kept();
            interpreter.replace(None);
        }
        drop(state);
        drop(slot);
        drop(table);
        Ok(report)
    }
}
