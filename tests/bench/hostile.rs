//! What hostile guests cost the host: a soak, and how soon a guest stops. Both need Linux's `/proc`.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::task::JoinSet;
use transom::{Cancel, Guest, Outcome, Report, Run, View, Workspace};
use transom_tests::{Tree, guest, sandbox};

use crate::timing::{header, row};

const AT_ONCE: usize = 64;
const FOR_EVER: usize = 1 << 30;
const IDLE_THREAD: Duration = Duration::from_millis(200);

#[derive(Clone)]
struct Stage {
    guest: Guest,
    view: View,
}

fn attempt(name: &str, amount: usize) -> Run {
    Run::new().args([name.to_string(), amount.to_string()])
}

impl Stage {
    fn with(tree: &Path, work: impl AsyncFnOnce(Self)) {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().enable_time().thread_keep_alive(IDLE_THREAD).build();
        runtime.unwrap().block_on(async {
            let guest = sandbox().build().unwrap().load(std::fs::read(guest("hostile")).unwrap()).await;
            work(Self { guest: guest.unwrap(), view: Workspace::open(tree).unwrap().view() }).await;
        });
    }

    fn run(&self, run: Run) -> impl Future<Output = Report> + use<> {
        let Self { guest, view } = self.clone();
        async move { guest.run(&view, run).await.unwrap() }
    }

    /// One run in ten is hostile, and each must end as it should.
    async fn mixed(&self, numbers: std::ops::Range<usize>) {
        let (short, mut running) = (Duration::from_millis(10), JoinSet::new());
        for number in numbers {
            let (run, outcome) = match (number % 10, number / 10 % 8) {
                (0, 0) => (attempt("spin", FOR_EVER).timeout(short), Outcome::TimedOut),
                (0, 1) => (attempt("sleep", FOR_EVER).timeout(short), Outcome::TimedOut),
                (0, 2) => (attempt("search", FOR_EVER).timeout(short), Outcome::TimedOut),
                (0, 3) => (attempt("allocate", FOR_EVER), Outcome::OutOfMemory),
                (0, 4) => (attempt("recurse", FOR_EVER), Outcome::Trapped),
                (0, 5) => (attempt("timers", FOR_EVER), Outcome::Trapped),
                (0, 6) => (attempt("request", 17 << 20), Outcome::Trapped),
                (0, _) => (attempt("print", 1 << 20).output(1000).stream(|_, _| Ok(())), Outcome::Trapped),
                (1..4, _) => (attempt("search", 1), Outcome::Exited),
                (4..7, _) => (attempt("open", 3), Outcome::Exited),
                _ => (attempt("echo", 0).stdin("text"), Outcome::Exited),
            };
            if running.len() == AT_ONCE {
                running.join_next().await.unwrap().unwrap();
            }
            let report = self.run(run);
            running.spawn(async move {
                let report = report.await;
                assert!(
                    report.outcome == outcome && report.succeeded() == (outcome == Outcome::Exited),
                    "{report:?}"
                );
            });
        }
        running.join_all().await;
        tokio::time::sleep(IDLE_THREAD * 3).await;
    }
}

/// Resident megabytes, descriptors and threads.
fn holdings() -> [f64; 3] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1).unwrap();
    let count = |dir| std::fs::read_dir(dir).unwrap().count() as f64;
    [resident.parse::<f64>().unwrap() / 1e3, count("/proc/self/fd"), count("/proc/self/task")]
}

pub(crate) fn soak(_: &Path) {
    let tree = Tree::new(json!({ "plain.txt": "plain\n", "src/a.rs": "a\n" }));
    Stage::with(tree.path(), async |stage| {
        header(&["After runs", "resident, MB", "descriptors", "threads"]);
        for step in [0, 1_000, 10_000, 50_000, 100_000].windows(2) {
            stage.mixed(step[0]..step[1]).await;
            row(&step[1].to_string(), &holdings());
        }
    });
}

/// From the moment that a run should stop until its future is done, in milliseconds.
async fn lateness(stage: &Stage, name: &str, how: &str, after: Duration) -> f64 {
    let (run, cancel, due) = (attempt(name, FOR_EVER), Cancel::new(), Instant::now() + after);
    let running = tokio::spawn(stage.run(if how == "deadline" {
        run.timeout(after)
    } else {
        run.cancel(cancel.clone())
    }));
    tokio::time::sleep_until(due.into()).await;
    match how {
        "cancel" => cancel.cancel(),
        "drop" => running.abort(),
        _ => {}
    }
    assert!(running.await.ok().is_none_or(|report| report.outcome != Outcome::Exited));
    due.elapsed().as_secs_f64() * 1e3
}

pub(crate) fn deadlines(tree: &Path) {
    Stage::with(tree, async |stage| {
        header(&["Worst of ten, ms late", "deadline", "cancel", "dropped future"]);
        let mut spinners = JoinSet::new();
        for (load, count) in [("alone", 0), ("among 63 spinning guests", AT_ONCE - 1)] {
            (0..count).for_each(|_| _ = spinners.spawn(stage.run(attempt("spin", FOR_EVER))));
            tokio::time::sleep(Duration::from_millis(300)).await;
            for name in ["spin", "sleep", "search"] {
                let mut worst = [0f64; 3];
                for (worst, how) in worst.iter_mut().zip(["deadline", "cancel", "drop"]) {
                    for round in 0..10 {
                        *worst =
                            worst.max(lateness(&stage, name, how, Duration::from_millis(40 + round)).await);
                    }
                }
                row(&format!("A {name}, {load}"), &worst);
            }
        }
        let mut slowest = Duration::ZERO;
        for _ in 0..100 {
            let started = Instant::now();
            assert!(tokio::spawn(stage.run(attempt("open", 3))).await.unwrap().succeeded());
            slowest = slowest.max(started.elapsed());
        }
        header(&["Worst of a hundred", "ms"]);
        row("A small run among 63 spinning guests", &[slowest.as_secs_f64() * 1e3]);
    });
}
