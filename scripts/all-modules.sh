#!/bin/sh
# Runs a command on every package of every module at once, such as `all-modules.sh go vet`.
#
# An analyser's time goes on the Kubernetes libraries, again for each module and each version of
# them. In one workspace it goes once. The libraries are then Kueue's, which are the newest.
set -eu
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOWORK="$work/go.work"

go work init
for file in go.mod examples/*/go.mod scripts/*/go.mod; do
	go work use "$PWD/$(dirname "$file")"
	set -- "$@" "./${file%go.mod}..."
done
"$@"
