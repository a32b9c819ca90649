#!/usr/bin/env bash
# Lints and tests the Python package, laid out as in its wheel. Building the wheel itself would
# compile wasmtime again; scripts/check-installs does that.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/python-tools
staged=$target/python-package

PYO3_BUILD_EXTENSION_MODULE=1 cargo build --quiet --locked --workspace --lib
rm -rf "$staged" && mkdir "$staged"
cp -RL host/python/python/transom "$staged"
cp "$(ls "$target"/debug/lib_native.{so,dylib} 2>/dev/null)" "$staged/transom/_native.abi3.so"

# The adapters are checked against their real frameworks, which need Python 3.11.
frameworks=$target/tools/frameworks
if ! cmp -s host/python/tests/requirements.txt "$frameworks/requirements.txt"; then
    python3 -m venv --clear "$frameworks"
    # With the linters on its path, pip would leave out the packages that they also have.
    PYTHONPATH="" "$frameworks/bin/pip" install --quiet --disable-pip-version-check --no-compile -r host/python/tests/requirements.txt
    cp host/python/tests/requirements.txt "$frameworks"
fi

(
    cd host/python
    ruff check
    ruff format --check
    mypy --python-version 3.10 --exclude adapters python/transom examples
    mypy --python-executable "$frameworks/bin/python" python/transom/adapters
)
export PYTHONPATH=$staged PYTHONDONTWRITEBYTECODE=1 TRANSOM_CACHE_DIR=$target/transom-cache
cargo test --locked --workspace --test python_package
cargo test --locked --workspace --test secrecy -- --ignored through_python
"$frameworks/bin/python" host/python/tests/test_adapters.py
