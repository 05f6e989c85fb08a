#!/usr/bin/env bash
# Unpack a Debian suite's packages, with all that they need, in DEST/root. The host's apt state is untouched.
# usage: unpack-debian.sh SUITE DEST PACKAGE...
set -euo pipefail
suite=$1 root=$2/root apt=$2/apt
shift 2
known_mirror() { apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p; }
[ -n "$(known_mirror)" ] || [ "$(id -u)" != 0 ] || apt-get -qq update
mirror=$(known_mirror)
[ -n "$mirror" ] || { echo "no Debian mirror known: run apt-get update first"; exit 1; }

rm -rf "$root"
mkdir -p "$root" "$apt"/{lists/partial,cache/archives/partial,none}
: >"$apt/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$apt/sources.list"
get() {
  apt-get -qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/none" \
    -o Dir::State="$apt" -o Dir::State::Lists="$apt/lists" -o Dir::State::status="$apt/status" \
    -o Dir::Cache="$apt/cache" -o Acquire::Retries=3 "$@"
}
get update
get install -y --download-only --no-install-recommends "$@"
printf '%s\0' "$apt"/cache/archives/*.deb | xargs -0 -P2 -I{} dpkg-deb -x {} "$root"
rm -rf "$apt"
