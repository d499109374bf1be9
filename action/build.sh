#!/usr/bin/env bash
# Builds the action's own source as $SEALMARK, unless the cache has already put it there.

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

if [[ -x $SEALMARK ]]; then
  echo "An earlier run's build was restored from the cache."
  exit
fi
if ! command -v cargo >/dev/null; then
  missing="There is no cargo to build Sealmark, and no release could be used. Install Rust"
  command -v curl >/dev/null || missing="There is no curl to download Sealmark, and no cargo to build it. Install either"
  fail "$missing, or set the input binary."
fi
echo "Building takes some minutes. Later runs take the program from the cache."
root=${SEALMARK%/bin/sealmark}
# Away from the workspace, so that the project's rust-toolchain.toml and .cargo/ do not apply.
cd "$root"
cargo install --locked --path "${0%/action/build.sh}" --root "$root" --target-dir "$root/target"
