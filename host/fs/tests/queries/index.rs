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

/// Past the first few of each reason, the index gives a subtree's skips without a visit.
#[test]
fn counted_skips_agree_with_a_scan() {
    let tree =
        Tree::new(&[(".gitignore", "*.o\nbuild/\n"), ("transom.toml", "hide = ['h*']\ndeny = ['closed']")]);
    let files =
        ["m.o", "build/x", ".env", "closed/x", "h.o", "hidden/.env", ".hg/x", "text", "e/n.o", "e/.env"];
    for dir in (0..40).map(|number| format!("d{}/s{number:02}", number / 8)) {
        // Each directory has a block of its own, so that the index can rule it out.
        files.iter().for_each(|file| tree.write(format!("{dir}/{file}"), format!("in {dir}\n")));
        tree.write(format!("{dir}/image"), b"\0\x01");
        std::os::unix::fs::symlink("text", tree.join(format!("{dir}/link"))).unwrap();
        drop(std::os::unix::net::UnixListener::bind(tree.join(format!("{dir}/socket"))).unwrap());
    }
    let (scan, warm) = (tree.scanned(), tree.indexed());
    let hook = |path: &str, _: Kind| match path {
        "d1/s12/.env" | "d3/s27/m.o" | "d3/s29/link" | "d4/s35/e" => Verdict::Hide,
        "d0/s00/link" | "d0/s01/image" | "d2/s20" | "d4/s37/text" | "d4/s38/m.o" => Verdict::deny("no"),
        _ => Verdict::Allow,
    };
    let narrowed = [&scan, &warm].map(|workspace| workspace.narrow(hook).narrow(tenant));
    let edits: [&dyn Fn(); 6] = [
        &|| {},
        &|| tree.write("d3/s25/.gitignore", "!m.o\nimage\n"),
        &|| tree.write("d4/s33/image", "now text, in d2/s17"),
        &|| tree.write("d2/transom.toml", "hide = ['link', '*.o']"),
        &|| std::fs::hard_link(tree.join("d1/s09/image"), tree.join("d4/s39/twin")).unwrap(),
        &|| tree.rename("d0", "d9"),
    ];
    let options = [
        json!({}),
        json!({ "limit": 1 }),
        json!({ "limit": 1, "offset": 1 }),
        json!({ "path": "d3" }),
        json!({ "path": ["d3", "."] }),
        json!({ "sort": "modified" }),
        json!({ "exclude": ["e"] }),
        json!({ "dotfiles": false }),
        json!({ "ignored": true }),
    ];
    for edit in edits {
        edit();
        for (pattern, mut request) in ["absent", "d2/s17|s31|s38"]
            .into_iter()
            .flat_map(|pattern| options.clone().map(|it| (pattern, it)))
        {
            (request["op"], request["pattern"]) = ("grep".into(), pattern.into());
            assert_eq!(ask(&warm, &request), ask(&scan, &request), "{request}");
            assert_eq!(ask(&narrowed[1], &request), ask(&narrowed[0], &request), "{request}");
        }
    }
    let skipped = &ask(&warm, &json!({ "op": "grep", "pattern": "absent" }))["skipped"];
    let counts = skipped.as_array().unwrap().iter().map(|skip| skip["count"].as_u64().unwrap());
    assert_eq!(counts.filter(|&count| count > 30).count(), 5, "{skipped}");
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
