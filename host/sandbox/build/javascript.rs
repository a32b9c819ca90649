//! Builds the JavaScript and TypeScript interpreters.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::workshop::{Result, Workshop, copy_tree, run};

const TO_INSTALL: &str = "Node.js 20 or later, with npm";
const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];

pub(crate) fn javascript_component(workshop: &Workshop) -> Result<PathBuf> {
    component(workshop, "javascript")
}

pub(crate) fn typescript_component(workshop: &Workshop) -> Result<PathBuf> {
    component(workshop, "typescript")
}

fn component(workshop: &Workshop, language: &str) -> Result<PathBuf> {
    let pinned = ["javascript/package.json", "javascript/package-lock.json"];
    let packages = workshop.made("npm-packages", &[], &pinned, install)?;
    let inputs = ["javascript/src", "javascript/tools", "javascript/wit", pinned[1]];
    let made = workshop.made(language, include_bytes!("javascript.rs"), &inputs, |directory| {
        copy_tree(Path::new("javascript"), directory)?;
        std::os::unix::fs::symlink(packages.join("node_modules"), directory.join("node_modules"))?;
        let arguments = ["tools/build.js", "--interpreter", language, "--output", "interpreter.wasm"];
        run(Command::new("node").current_dir(directory).args(arguments), TO_INSTALL)
    })?;
    Ok(made.join("interpreter.wasm"))
}

fn install(directory: &Path) -> Result<()> {
    for manifest in MANIFESTS {
        copy_tree(&Path::new("javascript").join(manifest), &directory.join(manifest))?;
    }
    let arguments = ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
    run(Command::new("npm").current_dir(directory).args(arguments), TO_INSTALL).map_err(|error| {
        format!("{error}\nFetching componentize-qjs needs {TO_INSTALL}, and npm's registry.").into()
    })
}
