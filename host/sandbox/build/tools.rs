//! Runs the programs that the build needs, and fetches the ones that a machine does not have.
//!
//! Each is pinned, comes from a package registry, and is installed in the build cache and nowhere else.
//! The one exception is Rust's library for a WebAssembly target, which rustup adds to the toolchain.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{BuildCache, Result};

pub(crate) const PYTHON: &str = "Python 3.9 or later, with pip";

/// Runs a tool, and gives what it printed. If the tool is missing, the error asks for `to_install`.
pub(crate) fn run(command: &mut Command, to_install: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    match command.output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => {
            let said = [output.stdout, output.stderr].concat();
            Err(format!("`{program}` failed ({}):\n{}", output.status, String::from_utf8_lossy(&said).trim())
                .into())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(format!("`{program}` was not found. Install {to_install}.").into())
        }
        Err(error) => Err(format!("`{program}` did not start: {error}").into()),
    }
}

/// The directory that holds PyPI's package `name`. It is a plain one, since many systems ship Python
/// without `venv`.
pub(crate) fn from_pypi(cache: &BuildCache, name: &str, version: &str) -> Result<PathBuf> {
    let pinned = format!("{name}=={version}");
    cache.made(name, pinned.as_bytes(), &[], |directory| {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", &pinned]);
        // Either setting, from the user's own configuration, would make pip refuse `--target`.
        pip.arg("--target").arg(directory).env("PIP_USER", "0").env("PIP_REQUIRE_VIRTUALENV", "0");
        let installed = run(&mut pip, PYTHON).map(drop);
        installed.map_err(|error| format!("{error}\nFetching {pinned} needs {PYTHON}, and PyPI.").into())
    })
}

/// Installs Rust's library for `target`, unless the toolchain has it.
pub(crate) fn add_rust_target(target: &str) -> Result<()> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let libraries = run(rustc.args(["--print", "target-libdir", "--target", target]), "Rust")?;
    if !Path::new(libraries.trim()).exists() {
        let to_install = format!("rustup, or Rust's standard library for {target}");
        run(Command::new("rustup").args(["target", "add", target]), &to_install)?;
    }
    Ok(())
}
