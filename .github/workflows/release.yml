# Publishes the version that a tag such as v2.0.0 names. It needs the secret NPM_TOKEN.
name: release
on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: test "$GITHUB_REF_NAME" = "v$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')"
      - name: Install the cross-linker
        run: |
          rustup target add aarch64-unknown-linux-gnu aarch64-apple-darwin x86_64-apple-darwin
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install --requirement release/requirements.txt
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - run: release/build
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages

  # The very files that are published, each on its own kind of machine.
  try:
    needs: build
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, platform: linux-x64 }
          - { os: ubuntu-24.04-arm, platform: linux-arm64 }
          - { os: macos-latest, platform: darwin-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: packages
      - env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          npm install --global --offline --prefix "$RUNNER_TEMP/cub" ./packages/cub-cli-[0-9]*.tgz ./packages/cub-cli-"$PLATFORM"-*.tgz
          release/try "$RUNNER_TEMP/cub/bin"

  publish:
    needs: [test, try]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: packages
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." ./*.tar.gz ./*.tgz SHA256SUMS
      # The platforms come first, so that no install finds one missing.
      - name: Publish to npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          for package in ./cub-cli-[a-z]*.tgz ./cub-cli-[0-9]*.tgz; do
            npm publish "$package"
          done
