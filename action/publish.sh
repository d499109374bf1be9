#!/usr/bin/env bash
# Posts the record to GitHub. Nothing that goes wrong here changes the job's result.

# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# The key chooses which comment is edited. It leaves out start and url, which a fix may change.
key="$IN_COMMENT_KEY|$IN_WORKING_DIRECTORY|$IN_CONFIG|$IN_NAME|$IN_SERVER|$IN_PACK|$IN_RECORDS"
# These folders differ from one runner to the next.
key=${key//"$GITHUB_WORKSPACE"/}
key=${key//"$RUNNER_TEMP"/}
# Steps of this job that are alike in all of that are told apart by their order.
tally=$RUNNER_TEMP/sealmark-uses-$(cksum <<<"$key" | cut -d ' ' -f 1)
printf '+' >>"$tally"
key+=$(<"$tally")

args=(publish "--key=$key")
is_on annotations "$IN_ANNOTATIONS" || args+=(--no-annotations)
is_on comment "$IN_COMMENT" || args+=(--no-comment)
is_on upload-sarif "$IN_UPLOAD_SARIF" || args+=(--no-upload-sarif)
[[ -z $IN_COMMENT_AUTHOR ]] || args+=("--comment-author=$(trim "$IN_COMMENT_AUTHOR")")

"$SEALMARK" "${args[@]}" -- "$RECORD" ||
  echo "::warning title=Sealmark::The results could not be published. The job's result is still the scan's."
