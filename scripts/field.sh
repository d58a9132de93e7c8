#!/bin/sh
# Plays the saved findings of each real operator in examples/, searches it, and writes out/field.json.
# Arguments go to each test, such as -squall.runs=1000.
set -eu
cd "$(dirname "$0")/.."

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
mkdir -p out
status=0
members=

# One test at a time, since -squall.json adds up all that a binary runs.
while read -r name module test runtime; do
	result="$results/$name.json"
	go=go
	[ "$runtime" != exact ] || go="go run ./internal/exact/cmd/exactgo"
	$go -C "examples/$module" test -vet=off -count=1 -timeout=0 -v -run "^$test\$" . -squall.json="$result" "$@" </dev/null || status=1
	if [ ! -s "$result" ]; then
		echo "$test left no result" >&2
		echo null >"$result"
		status=1
	fi
	members="${members:+$members,
}\"$name\": $(cat "$result")"
done <<END
kuberay kuberay TestPropertyRayCluster
kueue kueue TestPropertyJobAdmission
jobset field TestPropertyJobSet
alertmanager field TestPropertyAlertmanager
spark-operator spark-operator TestPropertySparkApplication exact
END

printf '{\n%s\n}\n' "$members" >out/field.json
exit "$status"
