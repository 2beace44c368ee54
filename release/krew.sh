#!/usr/bin/env bash
# Prints the krew manifest of a release. FOLDER holds its archives, each named tenure-TAG-TARGET.tar.gz or .zip.
set -euo pipefail

fail() {
  echo "krew.sh: $1" >&2
  exit 2
}

# macOS may have only shasum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

[[ $# -eq 3 ]] || fail "usage: krew.sh REPOSITORY_URL TAG FOLDER"
url=${1%/} tag=$2 folder=$3
[[ $url =~ ^https://[A-Za-z0-9.:-]+/[A-Za-z0-9._-]+/[A-Za-z0-9._-]+$ ]] || fail "'$url' is not like https://HOST/OWNER/NAME"
[[ $tag =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[A-Za-z0-9.-]+)?$ ]] || fail "'$tag' is not like v1.2.3 or v1.2.3-rc.1"

manifest=$(sed -e "s|@REPOSITORY_URL@|$url|g" -e "s|@TAG@|$tag|g" "$(dirname "$0")/krew.template.yaml")
while [[ $manifest =~ @SHA256:([^@]+)@ ]]; do
  placeholder=${BASH_REMATCH[0]}
  archive=$folder/tenure-$tag-${BASH_REMATCH[1]}
  [[ -f $archive && -s $archive ]] || fail "$archive is missing or empty"
  sum=$(sha256 <"$archive")
  manifest=${manifest//$placeholder/$sum}
done
printf '%s\n' "$manifest"
