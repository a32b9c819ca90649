#!/bin/sh
# Builds todos.wasm in the current directory. It needs `wit-bindgen` and `zig`.
set -eu
here=$(dirname "$0")

wit-bindgen c "$here/../../wit" --world imports --out-dir bindings
zig cc -target wasm32-wasi -O2 -Wall -Wextra -Werror -I bindings -c "$here/todos.c" -o todos.o
zig cc -target wasm32-wasi -O2 -s todos.o bindings/imports.c bindings/imports_component_type.o -o todos.wasm
