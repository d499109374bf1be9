#!/usr/bin/env bash
# package.sh PROGRAM TARGET FOLDER: makes the two files of a release that install.sh asks for.

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

archive=sealmark-$2.tar.gz
mkdir -p "$3"
tar -czf "$3/$archive" -C "$(dirname "$1")" sealmark
echo "$(sha256 <"$3/$archive")  $archive" >"$3/$archive.sha256"
