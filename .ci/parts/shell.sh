#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v shellcheck >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq shellcheck >/dev/null
fi
git ls-files -z '*.sh' scripts .ci/run .ci/python-tools | xargs -0 shellcheck --shell=bash --external-sources
