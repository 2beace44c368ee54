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
        # release/krew.template.yaml names the same targets.
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15, cross: true}
          - {target: aarch64-apple-darwin, runner: macos-15}
          - {target: x86_64-pc-windows-msvc, runner: windows-2025}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      # So that users need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - name: Keep the line ends of the files that the binary embeds
        if: runner.os == 'Windows'
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - name: Check that the tag is the package's version
        run: |
          id=$(cargo pkgid --locked --package tenure)
          version=${id##*[#@]}
          if [[ $TAG != "v$version" ]]; then
            echo "::error::The tag is $TAG, but Cargo.toml says $version."
            exit 1
          fi
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: cargo build --locked --release --package tenure --target "$TARGET"
      - name: Check that the binary starts
        if: ${{ !matrix.cross }}
        run: |
          "target/$TARGET/release/tenure" --version
      - name: Pack
        run: |
          mkdir dist
          cp LICENSE "target/$TARGET/release/"
          cd "target/$TARGET/release"
          archive=../../../dist/tenure-$TAG-$TARGET
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "$archive.zip" tenure.exe LICENSE
          else
            # Without the variable, the tar of macOS adds files that hold extended attributes.
            COPYFILE_DISABLE=1 tar -czf "$archive.tar.gz" tenure LICENSE
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/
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
