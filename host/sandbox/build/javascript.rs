//! Builds the JavaScript and TypeScript interpreters.
//!
//! The two share one engine, which is a guest in Rust. The SDK's `tools/build.js` makes each
//! interpreter as a snapshot of that engine, once it has loaded the runtime.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{BuildCache, Result, copy_tree};
use crate::rust_guest::RustGuest;
use crate::tools::run;

const TO_INSTALL: &str = "Node.js 20 or later, with npm";
const MANIFESTS: [&str; 2] = ["javascript/package.json", "javascript/package-lock.json"];
const INPUTS: [&str; 5] =
    ["javascript/src", "javascript/tools", "javascript/tsconfig.json", MANIFESTS[0], MANIFESTS[1]];

const ENGINE: RustGuest = RustGuest {
    name: "javascript",
    artifact: "transom_javascript.wasm",
    target: "wasm32-wasip1",
    feature: None,
    has_c: true,
    has_simd: false,
    // Otherwise rquickjs would download a C compiler of its own.
    variables: &[("RQUICKJS_SYS_NO_WASI_SDK", "1")],
};

pub(crate) fn javascript_component(cache: &BuildCache) -> Result<PathBuf> {
    component(cache, "javascript")
}

pub(crate) fn typescript_component(cache: &BuildCache) -> Result<PathBuf> {
    component(cache, "typescript")
}

fn component(cache: &BuildCache, language: &str) -> Result<PathBuf> {
    // This comes first, so that a machine without Node.js hears of it before the engine is compiled.
    let packages = cache.made("npm-packages", &[], &MANIFESTS, install)?;
    let engine = ENGINE.build(cache)?;
    let recipe = [include_bytes!("javascript.rs"), &fs::read(&engine)?[..]].concat();
    let made = cache.made(language, &recipe, &INPUTS, |directory| {
        copy_inputs(&INPUTS, directory)?;
        std::os::unix::fs::symlink(packages.join("node_modules"), directory.join("node_modules"))?;
        let mut node = Command::new("node");
        node.current_dir(directory).env("TRANSOM_JAVASCRIPT_ENGINE", &engine);
        node.args(["tools/build.js", "--interpreter", language, "--output", "interpreter.wasm"]);
        run(&mut node, TO_INSTALL).map(drop)
    })?;
    Ok(made.join("interpreter.wasm"))
}

/// A component `name` of any core module, in the state that its initialization leaves it in.
pub(crate) fn snapshot(
    cache: &BuildCache,
    name: &str,
    build_module: impl FnOnce() -> Result<PathBuf>,
) -> Result<PathBuf> {
    const TOOL: &str = "javascript/tools/snapshot.js";
    const SCRIPT: &str =
        "import { snapshot } from './tools/snapshot.js'; snapshot(process.argv[1], '', 'component.wasm')";
    let packages = cache.made("npm-packages", &[], &MANIFESTS, install)?;
    let module = build_module()?;
    let inputs = [TOOL, MANIFESTS[0], MANIFESTS[1]];
    let made =
        cache.made(name, &[SCRIPT.as_bytes(), &fs::read(&module)?].concat(), &inputs, |directory| {
            fs::create_dir(directory.join("tools"))?;
            copy_inputs(&inputs, directory)?;
            std::os::unix::fs::symlink(packages.join("node_modules"), directory.join("node_modules"))?;
            let mut node = Command::new("node");
            node.current_dir(directory).args(["--input-type=module", "--eval", SCRIPT]).arg(&module);
            run(&mut node, TO_INSTALL).map(drop)
        })?;
    Ok(made.join("component.wasm"))
}

fn copy_inputs(inputs: &[&str], directory: &Path) -> Result<()> {
    let mut inputs = inputs.iter().map(Path::new);
    inputs.try_for_each(|input| copy_tree(input, &directory.join(input.strip_prefix("javascript")?)))
}

fn install(directory: &Path) -> Result<()> {
    copy_inputs(&MANIFESTS, directory)?;
    let arguments = ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
    run(Command::new("npm").current_dir(directory).args(arguments), TO_INSTALL).map(drop).map_err(|error| {
        format!("{error}\nFetching the runtime's packages needs {TO_INSTALL}, and npm's registry.").into()
    })
}
