name: Toolchains
description: Installs the Rust, Python and Node.js that the project is built with
runs:
  using: composite
  steps:
    - run: rustup toolchain install 1.95.0 --profile default && rustup default 1.95.0
      shell: bash
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - uses: actions/setup-node@v4
      with:
        node-version: "20"
