#!/bin/sh
# Builds todos.wasm in the current directory. It needs `wit-bindgen` and Go 1.25.
# To build offline, set GO_WIT_PKG to a copy of the module go.bytecodealliance.org/pkg.
set -eu
here=$(dirname "$0")

cp "$here/main.go" "$here/go.mod" .
wit-bindgen go "$here/../../wit" --world imports --pkg-name todos/bindings --out-dir bindings
if [ -n "${GO_WIT_PKG:-}" ]; then
  go mod edit -replace "go.bytecodealliance.org/pkg=$GO_WIT_PKG"
fi
GOOS=wasip1 GOARCH=wasm go build -mod=mod -ldflags=-checklinkname=0 -o todos.wasm .
