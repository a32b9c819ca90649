//! Extractors: the built-in ones, on the files that `samples.py` makes, and the limits on any.

mod built_in;
mod limits;

use std::sync::LazyLock;

use serde_json::json;
use transom::{Error, Parsers, Read, View};
use transom_tests::{Tree, project_dir};

fn parsers(change: impl FnOnce(&mut transom::Limits)) -> Parsers {
    transom_tests::parsers().limits(&crate::limits(change))
}

/// The directories `good` and `bad`. They are made once, under `target/`.
static SAMPLES: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
    let dir = transom_tests::target_dir().join("sample-documents");
    std::fs::create_dir_all(&dir).unwrap();
    let script = project_dir().join("tests/sandbox/extractors/samples.py");
    assert!(std::process::Command::new("python3").arg(script).current_dir(&dir).status().unwrap().success());
    dir
});

/// A tree of copies of some samples.
fn tree_of(samples: &[&str]) -> Tree {
    let tree = Tree::new(json!({}));
    for sample in samples {
        std::fs::copy(SAMPLES.join(sample), tree.join(sample.rsplit('/').next().unwrap())).unwrap();
    }
    tree
}

fn text(view: &View, path: &str) -> Result<String, Error> {
    view.read(&Read::new(path)).map(|result| result.text)
}
