#!/usr/bin/env bash
# Lints and tests the npm package, with the library of the tests' own build. Packing it for a release would
# compile wasmtime again; scripts/check-installs does that.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/python-tools

PYO3_BUILD_EXTENSION_MODULE=1 cargo build --quiet --locked --workspace --lib
(
  cd host/node
  npm ci --ignore-scripts --no-audit --no-fund --loglevel error
  TRANSOM_NODE_LIBRARY=$(ls "$target"/debug/libtransom_node.{so,dylib} 2>/dev/null || true) node tools/build.mjs
  npm run check
  # The benchmark's script is outside this directory, where eslint does not look.
  npx eslint --stdin --stdin-filename bench.mjs <../../tests/bench/node.mjs
)
cargo test --locked --workspace --test node_package
cargo test --locked --workspace --test secrecy -- --ignored through_node

ruff check --config guest-sdk/python/pyproject.toml packaging
ruff format --check --config guest-sdk/python/pyproject.toml packaging
mypy --strict packaging/notices.py
