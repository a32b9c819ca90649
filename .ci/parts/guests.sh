#!/usr/bin/env bash
# Builds, lints and runs the guests in C and Go, after installing their toolchains under target/.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
tools=$target/tools
bindgen=0.61.1
# The build has installed zig, for the JavaScript engine, unless it was given that ready made.
export PATH=$tools/bin:$tools/go/bin:$target/interpreters/ziglang/ziglang:$tools/zig/ziglang:$PATH

if ! command -v zig >/dev/null; then
  python3 -m pip install --quiet --disable-pip-version-check --target "$tools/zig" ziglang==0.15.2
fi
if ! go version 2>/dev/null | grep -Eq ' go1\.(2[5-9]|[3-9][0-9])'; then
  command -v micromamba >/dev/null || { echo "this needs Go 1.25, or micromamba to install it" >&2; exit 1; }
  micromamba create --quiet --yes --prefix "$tools/go" --channel conda-forge 'go-nocgo=1.26'
fi
if ! wit-bindgen --version 2>/dev/null | grep -Fq " $bindgen"; then
  cargo install --quiet --locked --debug --root "$tools" "wit-bindgen-cli@$bindgen" --no-default-features --features c,go
fi
# The generator's crate holds the Go module that its bindings need, so no Go proxy is asked.
(cd / && cargo info --quiet "wit-bindgen-go@$bindgen" >/dev/null)
sources=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"wit-bindgen-go-$bindgen"/src/pkg)
export GO_WIT_PKG=${sources[0]} GOPROXY=off GOTOOLCHAIN=local

cargo test --workspace --locked --test sandbox toolchains:: -- --ignored

# C is compiled with warnings as errors.
cargo clippy --quiet --locked --target wasm32-wasip1 -p transom-test-guests --bin files --target-dir "$target/guests" -- -D warnings
gofmt -d guest-sdk/go tests/guests/plain/go | diff /dev/null -
export GOOS=wasip1 GOARCH=wasm
go vet tests/guests/plain/go/main.go
checkout=$PWD
mkdir -p "$tools/go-example" && cd "$tools/go-example"
"$checkout/guest-sdk/go/build.sh"
go vet .
