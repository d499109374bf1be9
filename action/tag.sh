#!/usr/bin/env bash
# tag.sh FOLDER: commits the digests of the archives that package.sh left in FOLDER on top of the checkout,
# tags that commit with the version, and prints the tag. No branch moves, so only a release has the digests.

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

tag=v$(version_of .)
git switch --quiet --detach
cat "$1"/sealmark-*.tar.gz.sha256 >action/release.sha256
git add action/release.sha256
git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
  commit --quiet --message "Release $tag"
git tag "$tag"
echo "$tag"
