//! Builds the Python interpreter.
//!
//! componentize-py holds CPython. It imports the SDK's packages, and takes a snapshot of the result. PyYAML and the
//! time zones are compiled into that snapshot.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{BuildCache, Result, copy_tree};
use crate::tools::{PYTHON, from_pypi, run};

const TOOL_VERSION: &str = "0.25.1";
/// Runs the tool from the directory that the first argument names.
const LAUNCH: &str =
    "import sys; sys.path.insert(0, sys.argv.pop(1)); import componentize_py as c; c.script()";
/// Each package that scripts get, its version, and its directory.
const BUNDLED: [(&str, &str, &str); 2] = [("PyYAML", "6.0.5", "yaml"), ("tzdata", "2026.6", "tzdata")];
const INPUTS: [&str; 3] = ["python/transom", "python/transom_interpreter", "wit"];

pub(crate) fn component(cache: &BuildCache) -> Result<PathBuf> {
    let tool = from_pypi(cache, "componentize-py", TOOL_VERSION)?;
    let bundled = BUNDLED.map(|(name, version, own)| Ok((from_pypi(cache, name, version)?.join(own), own)));
    let bundled = bundled.into_iter().collect::<Result<Vec<_>>>()?;
    let made = cache.made("python", include_bytes!("python.rs"), &INPUTS, |directory| {
        INPUTS.iter().try_for_each(|input| copy_tree(Path::new(input), &directory.join(input)))?;
        for (package, name) in &bundled {
            copy_tree(package, &directory.join("bundled").join(name))?;
        }
        // The tool would try to link PyYAML's optional native module.
        for file in fs::read_dir(directory.join("bundled/yaml"))? {
            let file = file?.path();
            if file.extension().is_none_or(|extension| extension != "py") {
                fs::remove_file(file)?;
            }
        }
        // An empty environment keeps the tool from linking in packages that the machine has.
        fs::create_dir_all(directory.join("lib/site-packages"))?;
        let mut componentize = Command::new("python3");
        componentize.current_dir(directory).env("VIRTUAL_ENV", directory);
        componentize.args(["-I", "-S", "-c", LAUNCH]).arg(&tool);
        componentize.args(["-d", "wit", "-w", "embedded-interpreter"]);
        componentize.args(["componentize", "-p", "python", "-p", "bundled"]);
        componentize.args(["transom_interpreter", "-o", "python.wasm"]);
        run(&mut componentize, PYTHON).map(drop)
    })?;
    Ok(made.join("python.wasm"))
}
