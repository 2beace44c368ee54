name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  TAG: ${{ github.ref_name }}

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, native: true}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, native: true}
          - {target: x86_64-apple-darwin, runner: macos-15}
          - {target: aarch64-apple-darwin, runner: macos-15, native: true}
          - {target: x86_64-pc-windows-gnu, runner: ubuntu-24.04}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - name: Install Zig
        if: runner.os == 'Linux'
        run: |
          python3 -m venv target/zig
          target/zig/bin/pip install --requirement release/requirements.txt
          echo "$PWD/target/zig/bin" >>"$GITHUB_PATH"
      - name: Build
        run: cargo xtask dist --tag "$TAG" "$TARGET"
      - name: Check that the binary starts
        if: matrix.native
        run: |
          "target/$TARGET/release/tenure" --version
      # The runner has git, Helm and kustomize.
      - name: Build the images and the chart
        if: matrix.target == 'x86_64-unknown-linux-musl'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes umoci
          release/image.sh "target/$TARGET/release/tenure" "target/image:$TAG"
          release/image.sh "target/$TARGET/release/tenure" "target/image-tools:$TAG" git helm kustomize
          for name in image image-tools; do
            tar -cf "target/dist/tenure-$TAG-$name.tar" -C "target/$name" .
          done
          helm package release/chart --destination target/dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: target/dist/
          if-no-files-found: error
          retention-days: 7

  # The only job that may write, and it runs no code of any dependency.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Write the krew manifest and the checksums
        run: |
          release/krew.sh "$REPOSITORY_URL" "$TAG" dist >dist/tenure.yaml
          cd dist
          sha256sum tenure-* tenure.yaml >SHA256SUMS
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$TAG" dist/* --repo "$REPOSITORY_URL" --verify-tag --generate-notes --prerelease="$PRERELEASE"
