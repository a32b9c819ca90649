//! Builds the Python interpreter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::workshop::{Result, Workshop, copy_tree, run};

const TOOL: &str = "componentize-py==0.25.1";
const TO_INSTALL: &str = "Python 3.9 or later, with pip";
/// Runs the tool from the directory that the first argument names.
const LAUNCH: &str =
    "import sys; sys.path.insert(0, sys.argv.pop(1)); import componentize_py as c; c.script()";
const INPUTS: [&str; 3] = ["python/transom", "python/transom_interpreter", "wit"];

pub(crate) fn component(workshop: &Workshop) -> Result<PathBuf> {
    let tool = workshop.made("componentize-py", TOOL.as_bytes(), &[], install)?;
    let made = workshop.made("python", include_bytes!("python.rs"), &INPUTS, |directory| {
        INPUTS.iter().try_for_each(|input| copy_tree(Path::new(input), &directory.join(input)))?;
        // An empty environment keeps the tool from linking in packages that the machine has.
        fs::create_dir_all(directory.join("lib/site-packages"))?;
        let mut componentize = Command::new("python3");
        componentize.current_dir(directory).env("VIRTUAL_ENV", directory);
        componentize.args(["-I", "-S", "-c", LAUNCH]).arg(&tool);
        componentize.args(["-d", "wit", "-w", "column-interpreter"]);
        componentize.args(["componentize", "-p", "python", "transom_interpreter", "-o", "python.wasm"]);
        run(&mut componentize, TO_INSTALL)
    })?;
    Ok(made.join("python.wasm"))
}

/// Into a plain directory, since many systems ship Python without `venv`.
fn install(directory: &Path) -> Result<()> {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", TOOL, "--target"]);
    // Either setting, from the user's own configuration, would make pip refuse `--target`.
    pip.arg(directory).env("PIP_USER", "0").env("PIP_REQUIRE_VIRTUALENV", "0");
    run(&mut pip, TO_INSTALL)
        .map_err(|error| format!("{error}\nFetching {TOOL} needs {TO_INSTALL}, and PyPI.").into())
}
