#!/bin/sh
# Runs a command on every package of every module, such as `all-modules.sh go vet`.
#
# An analyser's time goes on the Kubernetes libraries, again for each module and each version of
# them. In one workspace it goes once. The libraries are then Kueue's, which are the newest.
# JobSet does not compile with those, so examples/field takes its turn alone.
set -eu
cd "$(dirname "$0")/.."

(cd examples/field && GOWORK=off "$@" ./...)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GOWORK="$work/go.work"

go work init
for file in go.mod examples/*/go.mod scripts/*/go.mod; do
	[ "$file" != examples/field/go.mod ] || continue
	go work use "$PWD/$(dirname "$file")"
	set -- "$@" "./${file%go.mod}..."
done
"$@"
