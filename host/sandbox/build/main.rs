//! Builds the interpreters and the parsers, and compresses them for `src/embedded.rs` to include.
//!
//! Each kind has a module that says how it is made. They fetch their tools through `tools`, compile
//! any Rust through `rust_guest`, and keep every result in `cache`. A variable can supply a prebuilt
//! component instead, and then none of that runs.
//!
//! A package's build also embeds each component as native code. That is made by an earlier build of the same
//! source, since wasmtime would take minutes to compile a second time for this script.

mod cache;
mod extractors;
mod javascript;
mod outline;
mod python;
mod rust_guest;
mod tools;

use std::path::{Path, PathBuf};
use std::{env, fs};

use cache::{BuildCache, Result};

const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
const ZSTD_LEVEL: i32 = 9;

type Build = fn(&BuildCache) -> Result<PathBuf>;

/// Each component's name, the cargo feature that asks for it, and what makes it.
const COMPONENTS: &[(&str, &str, Build)] = &[
    ("PYTHON", "python", python::component),
    ("JAVASCRIPT", "javascript", javascript::javascript_component),
    ("TYPESCRIPT", "javascript", javascript::typescript_component),
    ("OUTLINE", "outline", outline::component),
    ("DECOMPRESSOR", "documents", extractors::decompressor_component),
    ("DOCUMENTS", "documents", extractors::documents_component),
];

fn main() {
    println!("cargo::rerun-if-changed=build");
    if let Err(error) = embed_all() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn embed_all() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    let cache = BuildCache::open(&out)?;
    let mut code = String::new();
    let mut embedded: Vec<(&str, blake3::Hash)> = Vec::new();
    for &(name, feature, build) in COMPONENTS {
        let mut value = "None".to_owned();
        if let Some(component) = component(&cache, name, feature, build)? {
            let hash = blake3::hash(&component);
            value = match embedded.iter().find(|(_, earlier)| *earlier == hash) {
                Some((same, _)) => (*same).to_owned(),
                None => embed(&cache, name, &component, &hash, &out)?,
            };
            embedded.push((name, hash));
        }
        code += &format!("pub(crate) static {name}: Option<Embedded> = {value};\n");
    }
    let names: Vec<_> = COMPONENTS.iter().map(|(name, ..)| format!("&{name}")).collect();
    code += &format!("static ALL: &[&Option<Embedded>] = &[{}];\n", names.join(", "));
    code += &format!("const TARGET: &str = {:?};\n", env::var("TARGET")?);
    Ok(fs::write(out.join("components.rs"), code)?)
}

/// The prebuilt component if there is one, or else our own. None if the feature is off.
fn component(cache: &BuildCache, name: &str, feature: &str, build: Build) -> Result<Option<Vec<u8>>> {
    // docs.rs builds offline, and runs nothing.
    if env::var_os(format!("CARGO_FEATURE_{}", feature.to_uppercase())).is_none()
        || cache::var("DOCS_RS").is_some()
    {
        return Ok(None);
    }
    let variable = format!("TRANSOM_{name}_WASM");
    let path = match cache::var(&variable) {
        Some(prebuilt) => {
            println!("cargo::rerun-if-changed={}", prebuilt.display());
            prebuilt
        }
        None => build(cache).map_err(|error| {
            format!(
                "{error}\nTo do without this step, set {variable} to a prebuilt component, \
                 or turn off the `{feature}` feature."
            )
        })?,
    };
    match fs::read(&path) {
        Ok(bytes) if bytes.starts_with(COMPONENT_HEADER) => Ok(Some(bytes)),
        Ok(_) => Err(format!("{variable}: {} is not a WebAssembly component", path.display()).into()),
        Err(error) => {
            Err(format!("{variable} needs a file's absolute path: {}: {error}", path.display()).into())
        }
    }
}

/// The expression for an `Embedded` that holds `component`.
fn embed(
    cache: &BuildCache,
    name: &str,
    component: &[u8],
    hash: &blake3::Hash,
    out: &Path,
) -> Result<String> {
    let name = name.to_lowercase();
    let zstd = packed(cache, &format!("{name}.zst"), component, out)?;
    let native = match cache::var("TRANSOM_PRECOMPILED_DIR") {
        None => "None".into(),
        Some(dir) => {
            // The file's name ties it to this very component.
            let path = dir.join(format!("{hash}.cwasm"));
            println!("cargo::rerun-if-changed={}", path.display());
            let code = fs::read(&path).map_err(|error| {
                format!(
                    "TRANSOM_PRECOMPILED_DIR has no code for {name}: {}: {error}\n\
                     Give the absolute path of what `transom precompile` wrote, as built from this source.",
                    path.display()
                )
            })?;
            format!("Some({})", packed(cache, &format!("{name}.cwasm.zst"), &code, out)?)
        }
    };
    Ok(format!("Some(Embedded {{ hash: {:?}, zstd: {zstd}, native_zstd: {native} }})", hash.as_bytes()))
}

/// Compresses `bytes` into `file`, and gives the expression that includes it.
fn packed(cache: &BuildCache, file: &str, bytes: &[u8], out: &Path) -> Result<String> {
    let packed = cache.made(&format!("packed-{file}"), blake3::hash(bytes).as_bytes(), &[], |directory| {
        Ok(fs::write(directory.join(file), zstd::bulk::compress(bytes, ZSTD_LEVEL)?)?)
    })?;
    fs::copy(packed.join(file), out.join(file))?;
    Ok(format!(r#"include_bytes!(concat!(env!("OUT_DIR"), "/{file}"))"#))
}
