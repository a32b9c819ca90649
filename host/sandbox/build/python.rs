//! Builds the Python interpreter.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::workshop::{Result, Workshop, copy_tree, run};

const TOOL: &str = "componentize-py==0.25.1";
const TO_INSTALL: &str = "Python 3.9 or later, with pip";

pub(crate) fn component(workshop: &Workshop) -> Result<PathBuf> {
    let tool = workshop.made("componentize-py", TOOL.as_bytes(), &[], install)?;
    let made = workshop.made("python", include_bytes!("python.rs"), &["python", "wit"], |directory| {
        copy_tree(Path::new("python"), &directory.join("source"))?;
        copy_tree(Path::new("wit"), &directory.join("wit"))?;
        std::fs::create_dir(directory.join("lib"))?;
        let mut componentize = Command::new("python3");
        componentize
            .current_dir(directory)
            // Keeps it from searching the machine's own packages for things to link in.
            .env("VIRTUAL_ENV", directory)
            .args([
                "-I",
                "-S",
                "-c",
                "import sys; sys.path.insert(0, sys.argv.pop(1)); import componentize_py as c; c.script()",
            ])
            .arg(&tool)
            .args([
                "-d",
                "wit",
                "-w",
                "interpreter",
                "componentize",
                "-p",
                "source",
                "transom_interpreter",
                "-o",
                "python.wasm",
            ]);
        run(&mut componentize, TO_INSTALL)
    })?;
    Ok(made.join("python.wasm"))
}

/// Into a plain directory, since many systems ship Python without `venv`.
fn install(directory: &Path) -> Result<()> {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", TOOL, "--target"])
        .arg(directory);
    run(&mut pip, TO_INSTALL)
        .map_err(|error| format!("{error}\nFetching {TOOL} needs {TO_INSTALL}, and PyPI.").into())
}
