#!/usr/bin/env bash
# rustfmt and clippy on each of the built-in extractors' components.
set -euo pipefail
cd "$(dirname "$0")/../.."
built=$PWD/target/interpreters/cargo

cd guest-sdk/extractors
cargo fmt --check
for feature in decompressor documents; do
  cargo clippy --locked --release --target wasm32-wasip2 --target-dir "$built" --features $feature -- -D warnings
done
