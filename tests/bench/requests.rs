//! What a list of paths, a tail and a near miss cost, with an index and without.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use transom::{Glob, Grep, Read, Workspace};
use transom_tests::Tree;

use crate::peers::{fd_ms, output, rg_ms, workspace};
use crate::timing::{header, median_ms, row};

pub(crate) fn run(tree: &Path) {
    let both = |root: &Path| [false, true].map(|index| workspace(root).index(index).open().unwrap());
    let time = |label: &str, peer: f64, views: &[Workspace; 2], ask: &dyn Fn(&Workspace)| {
        views[1].wait_for_index();
        let [scanned, indexed] = views.each_ref().map(|view| median_ms(|| ask(view)));
        row(label, &[peer, scanned, indexed]);
    };
    let views = both(tree);
    header(&["", "peer, ms", "no index, ms", "index, ms"]);

    let files = views[0].glob(&Glob { limit: 2000, ..Glob::new("*.c") }).unwrap().filenames;
    let dirs = ["mm", "kernel", "fs", "net"].map(String::from).to_vec();
    for (label, paths) in
        [("grep of four directories (ripgrep)", dirs), ("grep of 2,000 files (ripgrep)", files)]
    {
        let args: Vec<_> =
            ["spin_lock_irqsave"].into_iter().chain(paths.iter().map(String::as_str)).collect();
        let request = Grep { paths: Some(paths.clone()), ..Grep::new(args[0]) };
        time(label, rg_ms(tree, &args), &views, &|view| _ = view.grep(&request).unwrap());
    }
    for (label, path, peer) in [
        ("A near miss with a line number", "mm/slab.c:12", f64::NAN),
        ("A near miss anywhere (fd)", "slab_common.c", fd_ms(tree, "**/slab_common.c")),
    ] {
        time(label, peer, &views, &|view| {
            assert!(view.read(&Read::new(path)).unwrap_err().to_string().contains("\"mm/slab"));
        });
    }

    let logs =
        Tree::new(json!({ "log": { "join": [["12:00:00 INFO one more request was served\n", 6_400_000]] } }));
    let numbered = median_ms(|| output(Command::new("wc").arg("-l").arg(logs.join("log"))));
    let request = Read { tail: 20, ..Read::new("log") };
    time("The last 20 lines of 256 MiB (`wc -l`)", numbered, &both(logs.path()), &|view| {
        assert_eq!(view.read(&request).unwrap().first_line, 6_399_981);
    });
}
