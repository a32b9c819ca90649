//! The index, against a plain scan.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;
use transom_fs::{Kind, Verdict, Workspace, WorkspaceBuilder};

use crate::random;
use crate::support::{Tree, ask, indexed, rounds};

fn tenant(path: &str, _: Kind) -> Verdict {
    match path.rsplit('/').next() {
        Some("n.rs" | "a.b") => Verdict::Hide,
        Some("x.txt") if path.starts_with("a/") => Verdict::deny("private"),
        Some("src") if path.contains('/') => Verdict::deny("closed"),
        _ => Verdict::Allow,
    }
}

/// Edits and queries take turns, with no pause before a query.
fn agrees_with_a_scan(trees: u64, open: impl Fn(&Tree) -> Workspace) {
    let mut with_rows = 0;
    for seed in rounds(trees) {
        let mut random = Rng::with_seed(seed);
        let tree = random::tree(&mut random);
        // Only a file that is older than a tick of the clock is trusted by its stamp.
        std::thread::sleep(Duration::from_millis(if seed % 2 == 0 { 60 } else { 0 }));
        let pairs = [(tree.scanned(), open(&tree))]
            .map(|(scan, warm)| [(scan.view(), warm.view()), (scan.narrow(tenant), warm.narrow(tenant))]);
        for step in 0..120 {
            if step > 30 && random.u8(..3) == 0 {
                (0..random.u8(1..4)).for_each(|_| random::edit(&mut random, &tree));
            }
            // Now and then the edited files are given time to be indexed again.
            if step == 80 && seed % 4 == 0 {
                std::thread::sleep(Duration::from_millis(500));
            }
            let (request, (scan, warm)) = (random::request(&mut random), &pairs[0][random.usize(..2)]);
            let (got, expected) = (ask(warm, &request), ask(scan, &request));
            assert!(
                got == expected,
                "seed {seed}, step {step}: {request}\n{:.1500}\nby scanning:\n{:.1500}",
                got.to_string(),
                expected.to_string()
            );
            with_rows += u64::from(got.to_string().contains("\"path\":"));
        }
    }
    assert!(with_rows > 20 * trees, "only {with_rows} answers had rows");
}

#[test]
fn a_watched_index_agrees_with_a_scan() {
    agrees_with_a_scan(16, Tree::indexed);
}

#[test]
fn an_index_with_no_events_agrees_with_a_scan() {
    agrees_with_a_scan(6, |tree| indexed(tree.builder("").portable(true)));
}

#[test]
fn an_index_out_of_watches_agrees_with_a_scan() {
    agrees_with_a_scan(6, |tree| indexed(tree.builder("").max_watches(4)));
}

#[test]
fn an_index_out_of_memory_agrees_with_a_scan() {
    agrees_with_a_scan(6, |tree| indexed(tree.builder("").index_bytes(16 << 10)));
}

/// It has room for signatures and little text, so blocks are read from the disk.
#[test]
fn an_index_that_keeps_little_text_agrees_with_a_scan() {
    agrees_with_a_scan(12, |tree| indexed(tree.builder("").index_bytes(300 << 10)));
}

#[test]
fn an_index_that_is_still_building_agrees_with_a_scan() {
    agrees_with_a_scan(6, |tree| tree.builder("").index(true).open().unwrap());
}

/// Opens the tree once an index of it has been saved, and a few edits made since.
fn after_saving(tree: &Tree, open: impl Fn(WorkspaceBuilder) -> Workspace) -> Workspace {
    tree.cached().open().unwrap().save_index(|_| {}).unwrap();
    tree.write("a/m.rs", "kiwi plum\n");
    _ = std::fs::rename(tree.join("b"), tree.join("a/src"));
    open(tree.cached())
}

#[test]
fn a_saved_index_agrees_with_a_scan() {
    agrees_with_a_scan(10, |tree| after_saving(tree, |builder| builder.open().unwrap()));
}

#[test]
fn an_index_that_starts_from_a_saved_one_agrees_with_a_scan() {
    agrees_with_a_scan(6, |tree| after_saving(tree, indexed));
}

/// It has too little memory to copy the signatures, so it reads them from the file.
#[test]
fn an_index_that_shares_a_saved_one_agrees_with_a_scan() {
    agrees_with_a_scan(6, |tree| after_saving(tree, |builder| indexed(builder.index_bytes(300 << 10))));
}

/// A second store to a mapped page leaves the file's stamp as it was.
#[test]
fn rows_of_an_unwatched_file_come_from_the_disk() {
    const STORE_TWICE: &str = "import mmap
with open('a.txt', 'r+b') as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[6:9] = b'old'
    print(flush=True)
    input()
    mapped[6:9] = b'new'";
    let tree = Tree::new(&[("a.txt", "token ...\n")]);
    let mut python = Command::new("python3");
    python.args(["-c", STORE_TWICE]).current_dir(tree.join("")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut writer = python.spawn().unwrap();
    writer.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    std::thread::sleep(Duration::from_millis(60));
    let workspace = indexed(tree.builder("").portable(true));
    let row = || {
        ask(&workspace.view(), &json!({ "op": "grep", "pattern": "token", "output_mode": "content" }))
            .to_string()
    };
    assert!(row().contains("token old"), "{}", row());
    writer.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    assert!(writer.wait().unwrap().success());
    assert!(row().contains("token new"), "{}", row());
}
