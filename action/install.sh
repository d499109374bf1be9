#!/usr/bin/env bash
# Finds the sealmark program and sets the step's `path` output. In order: the `binary` input,
# the release of this action's own version, a build of this action's checkout.

# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# github.action_ref would say `v0`, a branch or a commit; the manifest always has the version.
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml" | head -n 1)
releases=${SEALMARK_RELEASES_URL:-https://github.com/sealmark/action/releases/download}
root=$RUNNER_TEMP/sealmark-$version
program=$root/bin/sealmark

use_input() {
  local path=$1
  [[ -f $path ]] || path=$(command -v -- "$1") ||
    fail "The input binary names \"$1\", which is no file. Give a path from the workspace, or leave it out."
  [[ -x $path ]] || fail "The input binary names \"$1\", which is not executable. Run chmod +x on it first."
  [[ $path == /* ]] || path=$PWD/$path
  set_output path "$path"
}

release_target() {
  case "$(uname -s) $(uname -m)" in
    'Linux x86_64') echo x86_64-unknown-linux-gnu ;;
    'Linux aarch64' | 'Linux arm64') echo aarch64-unknown-linux-gnu ;;
    'Darwin x86_64') echo x86_64-apple-darwin ;;
    'Darwin arm64') echo aarch64-apple-darwin ;;
    *) return 1 ;;
  esac
}

fetch() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 300 \
    --output "$root/$1" "${releases%/}/v$version/$1"
}

# Returns 1 if there is no release to be had here. A release that fails its checksum ends the job.
download() {
  local target archive expected actual
  target=$(release_target) || return 1
  archive=sealmark-$target.tar.gz
  fetch "$archive.sha256" && fetch "$archive" || return 1
  expected=$(cut -d ' ' -f 1 "$root/$archive.sha256")
  actual=$(sha256_of "$root/$archive")
  [[ -n $actual && $actual == "$expected" ]] ||
    fail "The checksum of $archive is $actual, but release v$version lists $expected. It was not run."
  tar -xzf "$root/$archive" -C "$root/bin" sealmark || return 1
  # A system with an older C library, or another one, cannot run the release.
  "$program" --version || { rm -f "$program" && return 1; }
  echo "Installed release v$version for $target; its checksum matches."
}

build() {
  command -v cargo >/dev/null ||
    fail "No release v$version could be installed, and there is no cargo to build it. Install Rust or set the input binary."
  echo "No release v$version could be installed, so Sealmark is built from the action's source. This takes some minutes."
  # Away from the workspace, so that the project's rust-toolchain.toml and .cargo/ do not apply.
  (cd "$root" && cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root" --target-dir "$root/target")
}

case $(uname -s) in
  Linux | Darwin) ;;
  *) fail "Sealmark runs on Linux and macOS. Use runs-on: ubuntu-latest." ;;
esac

binary=$(trim "$IN_BINARY")
if [[ -n $binary ]]; then
  use_input "$binary"
else
  mkdir -p "$root/bin"
  # An earlier use of the action in this job may have installed it.
  [[ -x $program ]] || download || build
  set_output path "$program"
fi
