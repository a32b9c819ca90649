//! Scripts in JavaScript and TypeScript, as `transom call` and `transom run` take them.

mod guide;
mod language;
mod modules;
mod node;
mod queries;
mod repl;
mod types;

use serde_json::{Value, json};
use transom_tests::{Host, Tree};

fn tree() -> Tree {
    Tree::new(json!({
        "README.md": "# Café\nTODO: write\n",
        "package.json": "\u{feff}{\"name\": \"demo\"}\r\n",
        "src/a.js": "export const a = 1; // TODO\nexport default function twice(x) { return 2 * x; }\n",
        "src/b.cjs": "exports.b = require('./a.js').a + 1;\n",
        "src/c.ts": "export const c: number = 3;\n",
        "data.bin": { "hex": "00ff61e282" },
        "link": { "link": "src/a.js" },
        ".env": "TOKEN=1\n",
        "vault/key": "TODO\n",
    }))
}

struct Scripts {
    host: Host,
    tree: Tree,
}

impl Scripts {
    fn new() -> Self {
        let tree = tree();
        Self { host: Host::call(tree.path(), &["--no-index", "--hide", "vault"]), tree }
    }

    /// Runs `code` as JavaScript, unless `more` names another language.
    fn run(&mut self, code: &str, more: Value) -> Value {
        let mut request = json!({ "op": "run", "language": "javascript", "code": code });
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let answer = self.host.ask(&request);
        assert_eq!(answer[0], true, "{answer}");
        answer[1].clone()
    }

    /// Each script succeeds and prints its text.
    fn print(&mut self, more: Value, cases: &[(&str, &str)]) {
        self.check(cases, more, |ran, text| {
            ran["exit_code"] == 0 && ran["stderr"] == "" && ran["stdout"].as_str().unwrap().trim_end() == text
        });
    }

    /// Each script exits with 1 and has its text on stderr.
    fn fail(&mut self, more: Value, cases: &[(&str, &str)]) {
        self.check(cases, more, |ran, text| {
            ran["exit_code"] == 1 && ran["stderr"].as_str().unwrap().contains(text)
        });
    }

    fn check(&mut self, cases: &[(&str, &str)], more: Value, is_right: fn(&Value, &str) -> bool) {
        let wrong = cases.iter().filter_map(|(code, text)| {
            let ran = self.run(code, more.clone());
            (!is_right(&ran, text)).then(|| format!("{code}\n  wanted {text:?}\n  got {ran}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "{wrong}");
    }
}
