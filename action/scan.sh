#!/usr/bin/env bash
# Scans, or merges saved records, and sets the step's outputs. A failed scan does not fail this
# step, so that the record is still published; the action's last step exits with the scan's code.

# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# option FLAG VALUE. With `=`, a value that starts with a dash stays a value.
option() {
  local value
  value=$(trim "$2")
  [[ -z $value ]] || args+=("--$1=$value")
}

# repeated FLAG LIST, where commas or line breaks separate the items.
repeated() {
  local item
  while IFS= read -r item; do option "$1" "$item"; done < <(tr ',' '\n' <<<"$2")
}

# switch NAME VALUE, for an input and a flag of one name.
switch() {
  if is_on "$1" "$2"; then option "$1" true; else option "$1" false; fi
}

scan_arguments() {
  option config "$IN_CONFIG"
  option start "$IN_START"
  option url "$IN_URL"
  option name "$IN_NAME"
  option shard "$IN_SHARD"
  repeated server "$IN_SERVER"
  repeated pack "${IN_PACK// /,}"
  if is_on active "$IN_ACTIVE"; then args+=(--active); fi
  # Left out, the config decides.
  if [[ -n $(trim "$IN_EXPLORE") ]]; then switch explore "$IN_EXPLORE"; fi
}

merge_arguments() {
  local pattern file found IFS=$'\n'
  [[ -z $(trim "$IN_START$IN_URL$IN_SERVER$IN_PACK$IN_SHARD") ]] ||
    fail "With the input records nothing is scanned, so leave out start, url, server, pack and shard."
  # bash 3.2 has no globstar, and reads ** as *.
  shopt -s globstar 2>/dev/null || true
  args+=(--)
  while read -r pattern; do
    pattern=$(trim "$pattern")
    [[ -n $pattern ]] || continue
    found=false
    for file in $pattern; do
      if [[ -f $file ]]; then args+=("$file") && found=true; fi
    done
    $found || fail "The input records matches no file with \"$pattern\". Download the scan's artifacts first."
  done <<<"$IN_RECORDS"
}

# The runner signals only this shell when a job is cancelled. Sealmark must hear it too, to stop
# its servers and write what it has.
run_sealmark() {
  local child
  "$SEALMARK" "${args[@]}" &
  child=$!
  trap 'kill -INT "$child" 2>/dev/null || true' INT
  trap 'kill -TERM "$child" 2>/dev/null || true' TERM
  # A signal ends a wait early.
  while :; do
    wait "$child" && code=0 || code=$?
    kill -0 "$child" 2>/dev/null || break
  done
}

# Reports are written by rename, so a new record has a new inode. One left by an earlier step,
# or committed to the repository, must not be published as this scan's.
record_identity() {
  ls -i "$report.json" 2>/dev/null || true
}

code=2
trap 'set_output exit-code "$code"' EXIT

# These are for the next step, but a typo is better found before the scan than after it.
is_on annotations "$IN_ANNOTATIONS" || true
is_on comment "$IN_COMMENT" || true
is_on upload-sarif "$IN_UPLOAD_SARIF" || true

directory=$(trim "$IN_WORKING_DIRECTORY")
CDPATH='' cd -- "${directory:-.}" 2>/dev/null ||
  fail "The input working-directory names \"$directory\", which is no folder. Is the repository checked out?"

report_dir=$(trim "$IN_REPORT_DIR")
[[ $report_dir == /* ]] || report_dir=$PWD/${report_dir:-sealmark-report}
report=${report_dir%/}/sealmark-report
set_output report-dir "$report_dir"

if [[ -n $(trim "$IN_RECORDS") ]]; then args=(report); else args=(run); fi
option format text,json,sarif,junit,markdown,html,badge
option out-dir "$report_dir"
option profile "$IN_PROFILE"
option fail-under "$IN_FAIL_UNDER"
option min-coverage "$IN_MIN_COVERAGE"
option baseline "$IN_BASELINE"
repeated fail-on "${IN_FAIL_ON// /,}"
# Always stated, or a merge would inherit it from shards that leave the gate to the merge.
switch soft-fail "$IN_SOFT_FAIL"
if [[ ${args[0]} == report ]]; then merge_arguments; else scan_arguments; fi

before=$(record_identity)
run_sealmark
set_output summary "Sealmark ended with exit code $code; the log says why."
if [[ -f $report.json && $(record_identity) != "$before" ]]; then
  set_output json "$report.json"
  set_output sarif "$report.sarif"
  set_output junit "$report.junit.xml"
  set_output html "$report.html"
  set_output badge "$report.svg"
fi
