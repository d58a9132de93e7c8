#!/bin/sh
# Builds squall with the Go that GOTOOLCHAIN picks, and checks that its runs are exact.
set -eu
cd "$(dirname "$0")/.."

fail() {
	echo "exact-check: $*" >&2
	exit 1
}

go_version=$(go env GOVERSION)
squall=out/$go_version/squall
go run ./internal/exact/cmd/exactgo build -o "$squall" ./cmd/squall
"$squall" version | grep -F "$go_version, exact runtime" || fail "$squall is not on the exact runtime of $go_version"
"$squall" repro --all

# digest plays a seed in a new process.
digest() {
	result=$("$squall" run scenarios/catalog/spark/retry-no-due-time.yaml --no-defects --seed "$1" --json) || fail "seed $1 did not pass: $result"
	echo "$result" | grep -q '"exact": true' || fail "seed $1 was not exact: $result"
	echo "$result" | grep '"digest"' || fail "seed $1 has no digest: $result"
}

previous=
for seed in 1 2 3 4 5 6 7 8 9 10; do
	first=$(digest $seed)
	[ "$first" != "$previous" ] || fail "seed $seed has the digest of the seed before it"
	for replay in 1 2; do
		again=$(digest $seed)
		[ "$again" = "$first" ] || fail "seed $seed changed at replay $replay: $first $again"
	done
	previous=$first
done
echo "exact-check: 10 seeds each gave one digest in three plays on $go_version"
