//! The queue, sharing the processor, and stopping. How soon is the benchmark's to say.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::runtime::Builder;
use tokio::task::JoinHandle;
use transom::{Cancel, Guest, Kind, Outcome, Report, Run, SandboxError, Verdict, View, Workspace};
use transom_tests::Tree;

use crate::{attempt, limited, load, plain, said};

const FOR_EVER: usize = 1 << 30;

pub(crate) async fn until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never happened");
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

/// Runs a test on one thread, which is where a guest that never yields does the most harm.
fn with_hostile(concurrency: usize, queue: usize, test: impl AsyncFnOnce(Guest, View)) {
    let sandbox = limited(|limits| (limits.concurrency, limits.queue) = (concurrency, queue));
    let (guest, (_tree, workspace)) = (load(&sandbox, "hostile"), plain());
    Builder::new_current_thread().enable_time().build().unwrap().block_on(test(guest, workspace.view()));
}

fn spawn(guest: &Guest, view: &View, run: Run) -> JoinHandle<Result<Report, SandboxError>> {
    let (guest, view) = (guest.clone(), view.clone());
    tokio::spawn(async move { guest.run(&view, run).await })
}

/// Returns once the guest has got as far as its attempt.
async fn start(guest: &Guest, view: &View, run: Run) -> JoinHandle<Result<Report, SandboxError>> {
    let (sender, mut printed) = tokio::sync::mpsc::unbounded_channel();
    let sink = move |_, _: &[u8]| {
        _ = sender.send(());
        Ok(())
    };
    let running = spawn(guest, view, run.stream(sink));
    printed.recv().await.unwrap();
    running
}

#[test]
fn runs_wait_in_a_bounded_queue() {
    with_hostile(1, 2, async |guest, view| {
        let first = start(&guest, &view, attempt("sleep", FOR_EVER)).await;
        let impatient = spawn(&guest, &view, attempt("spin", 1).timeout(Duration::from_millis(300)));
        let patient = spawn(&guest, &view, attempt("spin", 1));
        let refusal = spawn(&guest, &view, attempt("spin", 1)).await.unwrap().unwrap_err();
        assert_eq!((refusal.kind(), refusal), ("limit-exceeded", SandboxError::Busy(2)));
        let gave_up = impatient.await.unwrap().unwrap();
        assert_eq!((gave_up.outcome, gave_up.stdout.len()), (Outcome::TimedOut, 0));
        assert!(!patient.is_finished());
        first.abort();
        said(&patient.await.unwrap().unwrap());
    });
}

#[test]
fn spinning_guests_do_not_starve_a_small_one() {
    with_hostile(16, 0, async |guest, view| {
        let mut spinners = Vec::new();
        for _ in 0..15 {
            spinners.push(start(&guest, &view, attempt("spin", FOR_EVER)).await);
        }
        said(&guest.run(&view, attempt("search", 10)).await.unwrap());
        assert!(spinners.iter().all(|spinner| !spinner.is_finished()));
    });
}

#[test]
fn a_cancel_ends_a_guest_and_spares_its_neighbour() {
    with_hostile(2, 0, async |guest, view| {
        let neighbour = start(&guest, &view, attempt("sleep", FOR_EVER)).await;
        for name in ["spin", "sleep", "search"] {
            let cancel = Cancel::new();
            let running = start(&guest, &view, attempt(name, FOR_EVER).cancel(cancel.clone())).await;
            cancel.cancel();
            let report = running.await.unwrap().unwrap();
            assert_eq!((report.outcome, report.exit_code), (Outcome::Cancelled, 130));
        }
        assert!(!neighbour.is_finished());
    });
}

#[test]
fn a_dropped_future_ends_the_search_and_frees_the_slot() {
    const FILES: usize = 1000;
    let tree = Tree::new((0..FILES).map(|number| (number.to_string(), json!(""))).collect());
    with_hostile(1, 0, async |guest, plain| {
        let asked = Arc::new(AtomicUsize::new(0));
        let counter = asked.clone();
        let slow = Workspace::open(tree.path()).unwrap().narrow(move |_: &str, _: Kind| {
            counter.fetch_add(1, SeqCst);
            std::thread::sleep(Duration::from_millis(10));
            Verdict::Allow
        });
        let running = spawn(&guest, &slow, attempt("search", 1));
        drop(slow);
        until(|| asked.load(SeqCst) > 0).await;
        running.abort();
        assert!(running.await.unwrap_err().is_cancelled());
        let at_the_drop = asked.load(SeqCst);
        // The search holds the view, and so the hook, for as long as it runs.
        until(|| Arc::strong_count(&asked) == 1).await;
        assert!(asked.load(SeqCst) <= at_the_drop + 1 && at_the_drop < FILES);
        said(&guest.run(&plain, attempt("spin", 1)).await.unwrap());
    });
}
