#!/usr/bin/env bash
# rustfmt and clippy on the engine, then eslint and tsc on a copy, so that their packages stay under target/.
set -euo pipefail
cd "$(dirname "$0")/../.."

# The tests' build has left the C compiler and the WebAssembly target in place.
cache=$PWD/target/interpreters
(
  cd guest-sdk/javascript/engine
  export ZIG=$cache/ziglang/ziglang/zig ZIG_GLOBAL_CACHE_DIR=$cache/zig-cache ZIG_LOCAL_CACHE_DIR=$cache/zig-cache
  export CC_wasm32_wasip1=$cache/c-compiler/cc AR_wasm32_wasip1=$cache/c-compiler/ar RQUICKJS_SYS_NO_WASI_SDK=1
  cargo fmt --check
  cargo clippy --locked --release --target wasm32-wasip1 --target-dir "$cache/cargo" -- -D warnings
)

copy=target/tools/javascript
mkdir -p "$copy"
rm -rf "$copy/src" "$copy/tools" "$copy/examples" "$copy/clients"
cp -R guest-sdk/javascript/{src,tools,examples,*.json,*.js,*.ts} "$copy"
cp -R tests/mcp/clients "$copy"
cd "$copy"
npm ci --ignore-scripts --no-audit --no-fund
npm run check
