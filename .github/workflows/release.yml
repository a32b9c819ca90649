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
        # Each runner is of its platform's processor, so that it can run what it built.
        include:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { platform: linux-x64-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/toolchains
      - run: scripts/build-packages --out dist "$PLATFORM" npm
      - if: ${{ !endsWith(matrix.platform, 'musl') }}
        run: scripts/check-packages "$PLATFORM" dist
      - if: ${{ endsWith(matrix.platform, 'musl') }}
        run: |
          docker run --rm --volume "$PWD:/project:ro" --workdir /project --env PLATFORM node:20-alpine \
            sh -c 'apk add bash python3 && scripts/check-packages "$PLATFORM" dist'
      # Every job has made the npm package that is the same for all, and one copy is enough.
      - if: ${{ matrix.platform != 'linux-x64-gnu' }}
        run: rm dist/transom-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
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
