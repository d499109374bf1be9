#!/usr/bin/env bash
# Posts the record to GitHub. Nothing that goes wrong here changes the job's result.

# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

# The inputs that choose what is scanned also choose which comment is edited.
key=
[[ $MATRIX == null || $MATRIX == '{}' ]] || key=$MATRIX
[[ $IN_WORKING_DIRECTORY == . ]] || key+=$IN_WORKING_DIRECTORY
inputs=(IN_SERVER IN_PACK IN_RECORDS)
# A named server is the same one wherever it runs, such as at a new preview URL for each push.
[[ -n $IN_NAME ]] || inputs+=(IN_START IN_URL)
for input in "${inputs[@]}"; do
  [[ -z ${!input} ]] || key+=" $input=${!input}"
done
# These folders differ from one runner to the next.
key=${key//"$GITHUB_WORKSPACE"/}
key=${key//"$RUNNER_TEMP"/}

args=(publish "--key=$key")
is_on annotations "$IN_ANNOTATIONS" || args+=(--no-annotations)
is_on comment "$IN_COMMENT" || args+=(--no-comment)
is_on upload-sarif "$IN_UPLOAD_SARIF" || args+=(--no-upload-sarif)
[[ -z $IN_COMMENT_AUTHOR ]] || args+=("--comment-author=$(trim "$IN_COMMENT_AUTHOR")")

"$SEALMARK" "${args[@]}" -- "$RECORD" ||
  echo "::warning title=Sealmark::The results could not be published. The job's result is still the scan's."
