name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  notices:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: .ci/notices
      - uses: actions/upload-artifact@v5
        with:
          name: notices
          path: LICENSE-THIRD-PARTY
          if-no-files-found: error

  build:
    needs: notices
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs a glibc as new as the one that it was built with. AlmaLinux 8 has 2.28.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, image: "almalinux:8" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, image: "almalinux:8" }
          - { os: macos-26, target: aarch64-apple-darwin }
          - { os: macos-26-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.image }}
    env:
      NAME: hornbeam-${{ matrix.target }}
    steps:
      - if: matrix.image
        run: dnf install -y gcc git make tar gzip
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: notices
      - name: Build
        run: |
          cargo install --locked --path . --root "$RUNNER_TEMP/install"
          mkdir "$NAME"
          cp "$RUNNER_TEMP"/install/bin/hornbeam* "$NAME"
          cp -r LICENSE* README.md CHANGELOG.md docs examples "$NAME"
      - name: Learn outside the checkout
        run: |
          cd "$RUNNER_TEMP"
          install/bin/hornbeam new
          install/bin/hornbeam learn starter | grep chilli
      - name: Pack
        run: |
          mkdir dist
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  wheels:
    needs: notices
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-26, macos-26-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: notices
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Each wheel uses Python's stable ABI, so it serves every later version too.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --out dist
      - name: Learn outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          python -m pip install "$GITHUB_WORKSPACE"/dist/*.whl
          hornbeam new
          hornbeam learn starter | grep chilli
          python -c "
          import hornbeam
          rows, labels = {'plan': ['basic', 'plus', 'premium'] * 20}, [True, False, False] * 20
          assert hornbeam.RelationalClassifier().fit(rows, labels).score(rows, labels) == 1"
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [build, wheels]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum hornbeam* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes hornbeam* SHA256SUMS
