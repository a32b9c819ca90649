//! Compiles a guest that is written in Rust, and whose crates may hold C.
//!
//! Such a guest is a cargo workspace of its own, which this crate reaches by the symlinks in
//! `guests/NAME`. There its `Cargo.toml` and `Cargo.lock` are called `manifest` and `lock`, since cargo
//! leaves a directory with a manifest out of a package. A second cargo builds a copy of it, in release
//! mode whatever our own profile is. All guests share one target directory, and so their dependencies.
//!
//! The C compiler is Zig's, which PyPI has for every platform, with WASI's headers inside.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::cache::{BuildCache, Result, copy_tree};
use crate::tools::{add_rust_target, from_pypi, run};

const ZIG_VERSION: &str = "0.15.2";

/// The `cc` crate names the target as Rust does, which Zig does not accept.
const CC_SCRIPT: &str = r#"#!/bin/sh
for argument; do
  shift
  case $argument in --target=*) ;; *) set -- "$@" "$argument" ;; esac
done
exec "$ZIG" cc -target wasm32-wasi -fno-sanitize=all "$@"
"#;
const AR_SCRIPT: &str = "#!/bin/sh\nexec \"$ZIG\" ar \"$@\"\n";

/// The starts of the variables that describe the host's build, and would spoil a guest's.
const HOST_SETTINGS: [&str; 10] = [
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CFLAGS",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
    "TARGET_CFLAGS",
];

#[derive(Debug)]
pub(crate) struct RustGuest {
    /// Its directory under `guests`.
    pub(crate) name: &'static str,
    /// The file that cargo makes of it.
    pub(crate) artifact: &'static str,
    /// `wasm32-wasip2` gives a component. `wasm32-wasip1` gives a core module, of which
    /// `javascript/tools/snapshot.js` can take a snapshot.
    pub(crate) target: &'static str,
    /// A cargo feature to turn on, for a crate that gives several guests.
    pub(crate) feature: Option<&'static str>,
    /// Whether it needs the C compiler.
    pub(crate) has_c: bool,
    /// Whether it may use WebAssembly's vector instructions.
    pub(crate) has_simd: bool,
    /// What the build scripts of its dependencies need to be told.
    pub(crate) variables: &'static [(&'static str, &'static str)],
}

impl RustGuest {
    /// The path of the compiled guest.
    pub(crate) fn build(&self, cache: &BuildCache) -> Result<PathBuf> {
        let sources = format!("guests/{}", self.name);
        let recipe = format!("{self:?} {}", include_str!("rust_guest.rs"));
        let made = cache.made(
            &format!("{}-guest", self.feature.unwrap_or(self.name)),
            recipe.as_bytes(),
            &[&sources],
            |directory| {
                copy_tree(Path::new(&sources), directory)?;
                fs::rename(directory.join("manifest"), directory.join("Cargo.toml"))?;
                fs::rename(directory.join("lock"), directory.join("Cargo.lock"))?;
                fs::copy(self.compile(cache, directory)?, directory.join("module.wasm"))?;
                Ok(())
            },
        )?;
        Ok(made.join("module.wasm"))
    }

    fn compile(&self, cache: &BuildCache, workspace: &Path) -> Result<PathBuf> {
        add_rust_target(self.target)?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        for (name, _) in env::vars_os() {
            if HOST_SETTINGS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                cargo.env_remove(name);
            }
        }
        let built = cache.kept("cargo");
        // Even empty flags override any that the user's own configuration has for the host's processor.
        let flags = if self.has_simd { "-Ctarget-feature=+simd128" } else { "" };
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("CARGO_BUILD_BUILD_DIR", &built);
        cargo.envs(self.variables.iter().copied());
        if self.has_c {
            self.use_zig(cache, &mut cargo)?;
        }
        cargo.current_dir(workspace).args(["build", "--quiet", "--release", "--locked"]);
        cargo.args(self.feature.iter().flat_map(|feature| ["--features", feature]));
        run(cargo.args(["--target", self.target, "--target-dir"]).arg(&built), "Rust")?;
        Ok(built.join(self.target).join("release").join(self.artifact))
    }

    fn use_zig(&self, cache: &BuildCache, cargo: &mut Command) -> Result<()> {
        let scripts = [("CC", CC_SCRIPT), ("AR", AR_SCRIPT)];
        let directory =
            cache.made("c-compiler", [CC_SCRIPT, AR_SCRIPT].concat().as_bytes(), &[], |directory| {
                for (tool, script) in scripts {
                    let path = directory.join(tool.to_lowercase());
                    fs::write(&path, script)?;
                    fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
                }
                Ok(())
            })?;
        for (tool, _) in scripts {
            cargo.env(format!("{tool}_{}", self.target), directory.join(tool.to_lowercase()));
        }
        cargo.env("ZIG", from_pypi(cache, "ziglang", ZIG_VERSION)?.join("ziglang/zig"));
        // Otherwise Zig would write in the user's home directory.
        cargo.envs(
            ["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"].map(|name| (name, cache.kept("zig-cache"))),
        );
        Ok(())
    }
}
