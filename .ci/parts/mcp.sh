#!/usr/bin/env bash
# The MCP server against the official TypeScript and Python clients and the conformance suite.
# `mcp.sh install` only installs them, with the reference server that the benchmark runs.
set -euo pipefail
cd "$(dirname "$0")/../.."
clients=$PWD/tests/mcp/clients
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
tools=$target/tools/mcp

mkdir -p "$tools"
pins=$(cat "$clients/package-lock.json" "$clients/requirements.txt" | cksum)
if [ "$(cat "$tools/pins" 2>/dev/null)" != "$pins" ]; then
    cp "$clients"/package{,-lock}.json "$tools"
    npm ci --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel error
    python3 -m venv "$tools/venv"
    "$tools/venv/bin/pip" install --quiet --disable-pip-version-check -r "$clients/requirements.txt"
    echo "$pins" >"$tools/pins"
fi
[ "${1:-}" = install ] && exit

# Node looks for packages beside the script that imports them.
cp "$clients"/*.mjs "$tools"
export TRANSOM=${TRANSOM:-$target/debug/transom-under-test} TRANSOM_CACHE_DIR=$target/transom-cache
[ -x "$TRANSOM" ] || cargo build --locked --workspace --bin transom-under-test
node --test --test-reporter spec "$tools"/{client,conformance}.test.mjs
"$tools/venv/bin/python" "$clients/test_client.py"
