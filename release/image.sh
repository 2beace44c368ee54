#!/usr/bin/env bash
# Builds an OCI image with no daemon. Each PROGRAM is copied from the PATH, with the libraries that it needs.
# It takes Debian or Ubuntu, umoci, and a BINARY for this machine.
set -euo pipefail

if [[ $# -lt 2 || $2 != *:* ]]; then
  echo "usage: image.sh BINARY FOLDER:TAG [PROGRAM...]" >&2
  exit 2
fi
binary=$1 image=$2
shift 2
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
umask 022

# Copies the licence of the Debian package that holds a file, if one does.
add_licence() {
  local package
  package=$(dpkg --search "*/$(basename "$(realpath "$1")")" 2>/dev/null | grep -m 1 -E "/(s?bin|lib[^ ]*)/" | cut -d : -f 1) || return 0
  install -D -m 644 "/usr/share/doc/$package/copyright" "$root/usr/share/licenses/$package/copyright" || true
}

add_program() {
  install -D "$1" "$root$2"
  # A static program has no libraries, and ldd fails on it.
  for library in $(ldd "$1" 2>/dev/null | grep -o '/[^ ]*' || true); do
    install -D "$(realpath "$library")" "$root$library"
    add_licence "$library"
  done
}

add_program "$binary" /usr/local/bin/tenure
install -D -m 644 "$(dirname "$0")/../LICENSE" "$root/usr/share/licenses/tenure/LICENSE"
for name in "$@"; do
  program=$(command -v "$name") || {
    echo "image.sh: there is no $name on the PATH" >&2
    exit 2
  }
  add_program "$program" "/usr/local/bin/$name"
  add_licence "$program"
  if [[ $name == git ]]; then
    # For the remote bases of a kustomization.
    helper=$(git --exec-path)/git-remote-https
    add_program "$helper" "$helper"
  fi
done
# The public authorities alone, for notifications and charts. This machine's own bundle may trust others too.
install -d "$root/etc/ssl/certs"
cat /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
install -d -m 1777 "$root/tmp"
chmod 755 "$root"

[[ -e ${image%:*} ]] || umoci init --layout "${image%:*}"
umoci new --image "$image"
umoci insert --rootless --image "$image" "$root" /
# The user has no home folder, and is a number so that the kubelet can verify `runAsNonRoot`.
umoci config --image "$image" --config.user 65532:65532 --config.entrypoint /usr/local/bin/tenure \
  --config.env PATH=/usr/local/bin --config.env HOME=/tmp --config.env XDG_CACHE_HOME=/tmp
umoci gc --layout "${image%:*}"
