//! The examples in the README and under `docs/`, taken from the pages themselves.

use std::path::Path;
use std::process::Command;

use crate::{binary, cache_dir, project_dir, target_dir};

/// A page, by its path in the checkout.
#[derive(Clone, Copy)]
pub struct Page(pub &'static str);

/// The kind and the text of each fenced block of a page.
pub fn fenced(page: &Path) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(project_dir().join(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(kind, text)| (kind.into(), text.into())).collect()
}

impl Page {
    /// Its fenced blocks of one kind. There must be just `N`, so that a new one cannot go untested.
    #[track_caller]
    pub fn blocks<const N: usize>(self, kind: &str) -> [String; N] {
        self.all(kind).try_into().expect("the page has another number of these blocks")
    }

    /// Its fenced blocks of one kind, of which there must be some.
    pub fn all(self, kind: &str) -> Vec<String> {
        let blocks = fenced(self.0.as_ref()).into_iter().filter(|block| block.0 == kind);
        let blocks: Vec<_> = blocks.map(|block| block.1).collect();
        assert!(!blocks.is_empty(), "{} has no {kind} block", self.0);
        blocks
    }

    /// Types the `$` lines of each console into a shell, after `prelude`, and expects the same console back.
    pub fn replay(self, dir: &Path, prelude: &str) {
        for console in self.all("console") {
            let typed = console.lines().filter_map(|line| line.strip_prefix("$ "));
            let echoed = typed.map(|line| format!("cat <<'TYPED'\n$ {line}\nTYPED\n{line}\n"));
            assert_eq!(shell(dir, &format!("{prelude}\n{}", String::from_iter(echoed))), console);
        }
    }
}

/// What a script prints. Each of its commands must succeed. It has `transom`, the checkout in
/// `$TRANSOM`, and the build directory in `$TARGET`.
pub fn shell(dir: &Path, script: &str) -> String {
    let mut shell = Command::new("bash");
    shell.arg("-ec").arg(format!("transom() {{ \"$0\" \"$@\"; }}\n{script}")).arg(binary());
    shell.env("TRANSOM_CACHE_DIR", cache_dir()).env("TRANSOM", project_dir()).env("TARGET", target_dir());
    let output = shell.current_dir(dir).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
