#!/bin/sh
# Queries cannot cross the view's boundary, and the removals of policy checks still fit the source.
set -eu
cd "$(dirname "$0")/../.."
python3 host/fs/tests/boundary/check.py
python3 tests/secrecy/remove_checks.py --still-applies
