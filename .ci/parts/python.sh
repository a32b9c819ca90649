#!/usr/bin/env bash
# Lints the Python guest SDK and interpreter, against the bindings that the build's own tool makes.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
pins="ruff==0.17.8 mypy==2.5.0 $(grep -o 'componentize-py==[0-9.]*' host/sandbox/build/python.rs)"
tools=$target/tools/python

if [ "$(cat "$tools/pins" 2>/dev/null)" != "$pins" ]; then
    rm -rf "$tools"
    # shellcheck disable=SC2086
    python3 -m pip install --quiet --disable-pip-version-check --target "$tools" $pins
    echo "$pins" >"$tools/pins"
fi
export PYTHONPATH=$tools PATH=$tools/bin:$PATH RUFF_NO_CACHE=true MYPY_CACHE_DIR=$tools/cache
export MYPYPATH=$target/tools/python-bindings
rm -rf "$MYPYPATH"
componentize-py -q -d wit -w column-interpreter bindings "$MYPYPATH"

cd guest-sdk/python
ruff check .
ruff check --config pyproject.toml --ignore ANN ../../tests/bench/*.py
ruff format --check --config pyproject.toml . ../../tests/bench/*.py
mypy --python-version 3.14 transom transom_interpreter
mypy --python-version 3.14 transom.pyi
