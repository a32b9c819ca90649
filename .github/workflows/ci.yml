name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchains
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - run: bash .ci/run

  # Many end-to-end tests read /proc, so macOS runs the queries' tests and the contract's cases.
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchains
      - run: scripts/test --test queries --test contract
      - run: scripts/test --test sandbox a_forked_worker
