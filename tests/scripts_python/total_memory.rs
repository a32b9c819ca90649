//! One bound on all guests and repls together.

use std::time::Duration;

use transom::{Language, Outcome, Purpose, Run};

use crate::{Project, printed};

const MIB: usize = 1 << 20;

fn project(total_mib: usize) -> Project {
    Project::limited(|limits| limits.total_memory = total_mib * MIB)
}

#[test]
fn the_oldest_repl_makes_room_and_is_told_why() {
    let project = project(256);
    for name in ["a", "b", "c", "d"] {
        assert_eq!(printed(project.repl(name, "x = bytearray(60 << 20); len(x) >> 20")), "60");
        assert!(project.sandbox.memory_budget().used() <= 256 * MIB);
    }
    assert_eq!(printed(project.repl("d", "len(x) >> 20")), "60");
    assert_eq!(printed(project.repl("c", "len(x) >> 20")), "60");
    project.assert_lost("a", "268435456 bytes of total memory");
}

#[test]
fn runs_that_do_not_fit_together_take_turns() {
    let project = project(256);
    let source = "import time\nx = [(bytearray(5 << 20), time.sleep(0.001)) for _ in range(12)]\nlen(x)";
    std::thread::scope(|scope| {
        let runs: Vec<_> = (0..8).map(|_| scope.spawn(|| project.run(source))).collect();
        while !runs.iter().all(|run| run.is_finished()) {
            assert!(project.sandbox.memory_budget().used() <= 256 * MIB);
            std::thread::sleep(Duration::from_millis(1));
        }
        runs.into_iter().for_each(|run| assert_eq!(printed(run.join().unwrap()), "12"));
    });
}

#[test]
fn a_guest_or_its_output_past_the_total_is_told_which_limit() {
    let project = Project::limited(|limits| (limits.total_memory, limits.output) = (96 * MIB, 1024 * MIB));
    for source in ["bytearray(100 << 20)", "for _ in range(200): print('x' * (1 << 20))"] {
        let report = project.run(&format!("print('trying', flush=True)\n{source}"));
        assert!(report.stdout.starts_with(b"trying\n") && report.stdout.len() < 96 * MIB);
        assert_eq!(report.outcome, Outcome::OutOfMemory, "{source}");
        assert!(report.notes[0].contains("100663296 bytes of total memory"), "{:?}", report.notes);
    }
    project.prints("1 + 1", "2");
}

#[test]
fn waiting_for_memory_counts_toward_the_deadline() {
    let project = project(256);
    project.sandbox.block_on(project.sandbox.prepare(Language::Python)).unwrap();
    let mut other_run = project.sandbox.memory_budget().charge(Purpose::Run { most: 256 * MIB });
    other_run.set(200 * MIB);
    let report = project.run_with(Run::new().timeout(Duration::from_millis(500)), "bytearray(60 << 20)");
    assert_eq!(report.outcome, Outcome::TimedOut);
    assert!(report.stderr_text().contains("it was waiting for memory"), "{:?}", report.notes);
    drop(other_run);
    project.prints("len(bytearray(60 << 20)) >> 20", "60");
}

#[test]
fn an_answer_is_charged_to_its_guest_until_the_next_query() {
    let project = project(1024);
    project.tree.write(&serde_json::json!({ "large": { "join": [["0123456789abcde\n", 1 << 19]] } }));
    let (budget, (samples, sampled)) = (project.sandbox.memory_budget().clone(), std::sync::mpsc::channel());
    let at_each_print = move |_, _: &[u8]| samples.send(budget.used()).map_err(std::io::Error::other);
    // The first passes let the guest's own memory reach its peak.
    let pass = "read('large'); os.write(1, b'.'); read('README.md'); os.write(1, b'.')";
    let source = format!("import os\nfor _ in range(3): {pass}");
    assert!(project.run_with(Run::new().stream(at_each_print), &source).succeeded());
    let samples: Vec<_> = sampled.try_iter().collect();
    assert_eq!(samples[4] - samples[5], 8 * MIB, "{samples:?}");
}
