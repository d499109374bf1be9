#!/usr/bin/env bash
# Finds the sealmark program and sets the step's `path` output. In order: the `binary` input, the release of this
# action's own commit, a build of that commit. For a build it sets `build-key`, and the next steps make the program.

# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# github.action_ref would say `v0`, a branch or a commit; the manifest always has the version.
version=$(version_of "$GITHUB_ACTION_PATH")
releases=${SEALMARK_RELEASES_URL:-https://github.com/sealmark/action/releases/download}
# Only a release's own commit has this file, so pinning that commit pins the program.
digests=$GITHUB_ACTION_PATH/action/release.sha256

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

# Tells one state of the source from another, wherever it is checked out.
source_id() {
  (cd "$GITHUB_ACTION_PATH" && find . -type f \( -path './src/*' -o -path './Cargo.*' \) | LC_ALL=C sort |
    while IFS= read -r file; do echo "$file" && cat "$file"; done) | sha256 | cut -c 1-16
}

# What a built program depends on, beside its source.
system_id() {
  { uname -sm && { getconf GNU_LIBC_VERSION 2>/dev/null || true; }; } | tr -cs 'A-Za-z0-9._' -
}

# Says why no release is used.
without_release() {
  echo "$1, so Sealmark is built from the action's source."
  return 1
}

# Returns 1 if there is no release to be had here. A release that fails its checksum ends the job.
download() {
  local target archive expected actual
  [[ -f $digests || -n ${SEALMARK_RELEASES_URL:-} ]] || without_release "This commit of the action is no release" || return
  target=$(release_target) || without_release "There is no release for $(uname -sm)" || return
  command -v curl >/dev/null || without_release "curl is not installed, and release v$version cannot be downloaded without it" || return
  archive=sealmark-$target.tar.gz
  # For any other commit, a mirror that the user chose vouches for its own files.
  [[ -f $digests ]] || digests=$root/$archive.sha256
  { [[ -f $digests ]] || fetch "$archive.sha256"; } && fetch "$archive" ||
    without_release "Release v$version could not be downloaded" || return
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$digests")
  actual=$(sha256 <"$root/$archive")
  [[ -n $actual && $actual == "$expected" ]] ||
    fail "The checksum of $archive is $actual, but release v$version lists ${expected:-none}. It was not run."
  # A system with an older C library, or another one, cannot run the release.
  if ! { tar -xzf "$root/$archive" -C "$root/bin" sealmark && "$program" --version; }; then
    rm -f "$program"
    without_release "Release v$version does not run on this system" || return
  fi
  echo "Installed release v$version for $target; its checksum matches."
}

ask_for_build() {
  mkdir -p "$GITHUB_WORKSPACE/.sealmark-build"
  cp "$GITHUB_ACTION_PATH/action/build.yml" "$GITHUB_WORKSPACE/.sealmark-build/action.yml"
  set_output build-script "$GITHUB_ACTION_PATH/action/build.sh"
  set_output build-key "$(system_id)$name"
}

case $(uname -s) in
  Linux | Darwin) ;;
  *) fail "Sealmark runs on Linux and macOS. Use runs-on: ubuntu-latest." ;;
esac

binary=$(trim "$IN_BINARY")
if [[ -n $binary ]]; then
  use_input "$binary"
else
  name=sealmark-$version-$(source_id)
  root=$RUNNER_TEMP/$name
  program=$root/bin/sealmark
  mkdir -p "$root/bin"
  # An earlier use of the action in this job may have installed it.
  [[ -x $program ]] || download || ask_for_build
  set_output path "$program"
fi
