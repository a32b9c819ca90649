#!/usr/bin/env bash
# rustfmt and clippy on the parser behind `outline`.
set -euo pipefail
cd "$(dirname "$0")/../.."

# The tests' build has left the C compiler and the compiled grammars in place. These are the names of the
# variables that it set, so that nothing is compiled again.
cache=$PWD/target/interpreters
cd guest-sdk/outline
cargo fmt --check
env ZIG="$cache/ziglang/ziglang/zig" ZIG_GLOBAL_CACHE_DIR="$cache/zig-cache" ZIG_LOCAL_CACHE_DIR="$cache/zig-cache" \
  CC_wasm32-wasip1="$cache/c-compiler/cc" AR_wasm32-wasip1="$cache/c-compiler/ar" CARGO_ENCODED_RUSTFLAGS= \
  cargo clippy --locked --release --target wasm32-wasip1 --target-dir "$cache/cargo" -- -D warnings
