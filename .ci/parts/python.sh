#!/usr/bin/env bash
# Lints the Python guest SDK and interpreter, against the bindings that the build's own tool makes.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/python-tools
export MYPYPATH=$target/tools/python-bindings
rm -rf "$MYPYPATH"
componentize-py -q -d wit -w embedded-interpreter bindings "$MYPYPATH"

cd guest-sdk/python
ruff check .
ruff check --config pyproject.toml --ignore ANN ../../tests ../../host/fs/tests
ruff format --check --config pyproject.toml . ../../tests ../../host/fs/tests
mypy --python-version 3.14 transom transom_interpreter
mypy --python-version 3.14 transom.pyi
