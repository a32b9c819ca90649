#!/usr/bin/env bash
# eslint and tsc, on a copy, so that their packages stay under target/.
set -euo pipefail
cd "$(dirname "$0")/../.."

copy=target/tools/javascript
mkdir -p "$copy"
rm -rf "$copy/src" "$copy/tools" "$copy/examples" "$copy/clients"
cp -R guest-sdk/javascript/{src,tools,examples,*.json,*.js,*.ts} "$copy"
cp -R tests/mcp/clients "$copy"
cd "$copy"
npm ci --ignore-scripts --no-audit --no-fund
npm run check
