# What needs only Rust, a C compiler and git. The tests that need the corpus are left to .ci/run.
name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: "0"
      INSTA_UPDATE: "no"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # A newer clippy has new lints, which must not stop a release.
      - run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked
