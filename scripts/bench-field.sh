#!/bin/sh
# Measures the search on the real operators in examples/, with the last release and with this
# checkout, and writes out/bench-field.json. Arguments go to each test, such as -fieldbench.cpu=2m.
set -eu
cd "$(dirname "$0")/.."

release=99b4e5a
old=$PWD/out/release-$release
mkdir -p "$old"
git archive $release | tar -x -C "$old"
# The same suites and the same measuring code, on the same libraries.
rm -rf "$old/examples"
cp -R examples "$old"
rm "$old/examples/field/jobset_test.go" # it needs Deploy
cp -R internal/testkit "$old/internal"

measure() {
	root=$1 side=$2
	shift 2
	separator=
	printf '"%s": {' "$side"
	for suite in field:JobSet field:Alertmanager kuberay:KubeRay kueue:Kueue; do
		go -C "$root/examples/${suite%:*}" test -mod=mod -vet=off -count=1 -timeout=0 -run "^TestBench${suite#*:}\$" . -fieldbench.out="$old/result.json" "$@" >&2
		printf '%s\n  "%s": %s' "$separator" "${suite#*:}" "$(cat "$old/result.json")"
		separator=,
	done
	printf '\n}'
}

{
	printf '{'
	measure "$old" release "$@"
	printf ', '
	measure "$PWD" current "$@"
	# The last release cannot start this one.
	go run ./internal/exact/cmd/exactgo -C examples/spark-operator test -vet=off -count=1 -timeout=0 -run '^TestBenchSpark$' . -fieldbench.out="$old/result.json" "$@" >&2
	printf ', "spark": %s}\n' "$(cat "$old/result.json")"
} >"$old/both.json"
mv "$old/both.json" out/bench-field.json
cat out/bench-field.json
