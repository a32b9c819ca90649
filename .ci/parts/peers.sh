#!/usr/bin/env bash
# The benchmark's driver for fff is a workspace of its own.
set -euo pipefail
cd "$(dirname "$0")/../../tests/bench/fff"

cargo fmt --check
cargo clippy --quiet --locked --target-dir ../../../target/fff -- -D warnings
