#!/usr/bin/env bash
# Type-checks the host for macOS, so that code behind `cfg` cannot rot on a Linux machine.
set -euo pipefail
cd "$(dirname "$0")/../.."

rustup target add aarch64-apple-darwin
# A check links nothing, so the dependencies' C need not be compiled, and no Apple SDK is needed.
export CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true
# The interpreters are the same bytes on every system, so they are left out.
cargo check --quiet --locked --target aarch64-apple-darwin --no-default-features \
  -p transom-fs -p transom -p transom-tools -p transom-cli
