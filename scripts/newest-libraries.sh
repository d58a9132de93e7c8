#!/bin/sh
# Prints the path of a copy of go.mod that has the newest supported libraries, for -modfile.
# The versions here fix all the others, so the copy is the same each time.
set -eu
cd "$(dirname "$0")/.."

controller_runtime=v0.25.3
kubernetes=v0.37.2

mkdir -p out/newest
cp go.mod out/newest/newest.mod
cp go.sum out/newest/newest.sum
export GOFLAGS="-modfile=out/newest/newest.mod"

# Only what a user raises. Every other library must follow of itself.
go mod edit -require "sigs.k8s.io/controller-runtime@$controller_runtime"
for library in api apimachinery client-go; do
	go mod edit -require "k8s.io/$library@$kubernetes"
done
go mod tidy >&2
printf '%s\n' "$PWD/out/newest/newest.mod"
