name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  installs:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchains
      - run: scripts/check-installs

  build:
    strategy:
      matrix:
        # The oldest Ubuntu, since a binary needs the glibc that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchains
      - name: Build the command and the wheel
        run: |
          cargo build --release --locked -p transom-cli
          target/release/transom run -c 'assert glob("Cargo.toml")'
          pip install 'maturin>=1.15,<2'
          maturin build --release --manifest-path host/python/Cargo.toml --out dist
          tar czf "dist/transom-$(uname -s)-$(uname -m).tar.gz" LICENSE-* -C target/release transom
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    needs: [installs, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
