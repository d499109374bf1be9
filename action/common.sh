# shellcheck shell=bash
# What the action's steps share. Every script here must run on macOS's bash 3.2.

set -euo pipefail

# Ends the step with an error annotation. The message may hold an input, so it is escaped.
fail() {
  local message=${1//'%'/%25}
  message=${message//$'\r'/%0D}
  printf '::error title=Sealmark::%s\n' "${message//$'\n'/%0A}"
  exit 2
}

set_output() {
  case $2 in
    *$'\n'* | *$'\r'*) fail "The value of $1 has a line break in it: $2" ;;
  esac
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# Drops the spaces and line breaks that a YAML block leaves around a value.
trim() {
  local text=${1#"${1%%[![:space:]]*}"}
  printf '%s' "${text%"${text##*[![:space:]]}"}"
}

# is_on INPUT VALUE. A typo must not switch something off silently.
is_on() {
  case $(trim "$2") in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | '') return 1 ;;
    *) fail "The input $1 must be true or false, not \"$2\"." ;;
  esac
}

# Prints the SHA-256 of standard input, in hex.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Prints the version in the manifest of the given checkout.
version_of() {
  sed -n 's/^version = "\(.*\)"/\1/p' "$1/Cargo.toml" | head -n 1
}
