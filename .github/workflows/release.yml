# Run by hand, this releases the version in Cargo.toml: the archives that the action downloads, and the wheels.
name: Release

on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: release

env:
  RUSTUP_TOOLCHAIN: "1.95" # rust-version in Cargo.toml
  MATURIN: maturin==1.17.1

jobs:
  build:
    name: Build ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }} # zizmor: ignore[unpinned-images] pinned by tag below
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          # Debian 11 has glibc 2.31, so these binaries also run on older systems.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:1.95-bullseye" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1.95-bullseye" }
          - { target: x86_64-apple-darwin, runner: macos-latest }
          - { target: aarch64-apple-darwin, runner: macos-latest }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          enable-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: uvx "$MATURIN" build --release --locked --compatibility pypi --target "$TARGET" --out dist
      - name: Pack the wheel's program as an archive too
        run: |
          unzip -j dist/*.whl '*/scripts/sealmark' -d program
          bash action/package.sh program/sealmark "$TARGET" dist
      - name: Install the wheel and run the demo
        if: matrix.target != 'x86_64-apple-darwin' # built on another architecture
        run: uv tool run --from dist/*.whl sealmark demo
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    name: Publish on GitHub
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # the release and the tags
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: List the digests
        working-directory: dist
        run: sha256sum -- *.tar.gz *.whl >SHA256SUMS
      # The tagged commit holds the archives' digests, so whoever pins the action pins its binary too.
      - name: Tag and release
        run: |
          tag=$(bash action/tag.sh dist)
          gh auth setup-git
          git push origin "$tag"
          gh release create "$tag" dist/* --verify-tag --generate-notes
          # Last, so that nobody on the major tag asks for a binary that is not there yet.
          git push --force origin "$tag^{commit}:refs/tags/${tag%%.*}"

  pypi:
    name: Publish on PyPI
    needs: release
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write # trusted publishing, which needs no stored token
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - uses: astral-sh/setup-uv@v7
        with:
          enable-cache: false
      - run: uv publish --trusted-publishing always dist/*.whl
