//! Scripts in JavaScript and TypeScript: starting one against Node, and taking in rows against JSON.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use transom_tests::{Host, Tree, transom};

use crate::timing::{header, median_ms, row};

const ROWS: usize = 100_000;
const HELLO: &str = "console.log(1)";

fn process_ms(command: &mut Command) -> f64 {
    median_ms(|| assert_eq!(command.output().unwrap().stdout, b"1\n"))
}

fn script_ms(host: &mut Host, language: &str, code: &str, printed: &str) -> f64 {
    let request = json!({ "op": "run", "language": language, "code": code });
    median_ms(|| assert_eq!(host.ask(&request)[1]["stdout"], printed))
}

pub(crate) fn run(_: &Path) {
    let tree = Tree::new(json!({ "rows.txt": { "join": [["a line of about the usual length\n", ROWS]] } }));
    let mut host = Host::call(tree.path(), &["--no-index"]);
    let node = process_ms(Command::new("node").args(["-e", HELLO]));
    header(&["", "`node -e`, ms", "transom, ms", "times as long"]);
    for language in ["javascript", "typescript"] {
        let mut command = transom();
        let whole =
            process_ms(command.current_dir(tree.path()).args(["run", "--lang", language, "-c", HELLO]));
        let fresh = script_ms(&mut host, language, HELLO, "1\n");
        let importing = script_ms(&mut host, language, "import fs from 'fs'; +fs.existsSync('.')", "1\n");
        row(&format!("{language}: the whole process"), &[node, whole, whole / node]);
        row(&format!("{language}: a fresh run in a live host"), &[node, fresh, fresh / node]);
        row(&format!("{language}: the same with an `import`"), &[node, importing, importing / node]);
    }

    let script = script_ms(&mut host, "javascript", "grep('line').length", &format!("{ROWS}\n"));
    let request =
        json!({ "op": "grep", "pattern": "line", "output_mode": "content", "limit": 0 }).to_string();
    let call = median_ms(|| assert!(host.ask_raw(request.as_bytes()).len() > ROWS));
    header(&["", "as JSON from `call`, ms", "in a script's variable, ms", "times as long"]);
    row("100,000 matches", &[call, script, script / call]);
}
