#!/bin/sh
# The fuzz targets are a workspace of their own, so they are formatted and linted here.
set -eu
cd "$(dirname "$0")/../.."
cargo fmt --manifest-path fuzz/Cargo.toml --check
# Nothing is linked, so this spares building libFuzzer.
export CUSTOM_LIBFUZZER_PATH=unused/libfuzzer.a
cargo clippy --manifest-path fuzz/Cargo.toml --locked --target-dir target --all-targets -- -D warnings
