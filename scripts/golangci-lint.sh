#!/bin/sh
# Prints the path of the pinned golangci-lint, installing it if need be.
set -eu

version=2.12.2
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/squall/golangci-lint-$version
program=$prefix/bin/golangci-lint

# A prebuilt one saves a few minutes of compiling.
if [ ! -x "$program" ] && command -v micromamba >/dev/null; then
	micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "golangci-lint=$version" >&2 || true
fi
if [ ! -x "$program" ]; then
	GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version" >&2
fi
printf '%s\n' "$program"
