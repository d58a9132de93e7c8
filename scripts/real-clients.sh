#!/bin/sh
# Runs a real kubectl and two releases of spark-submit against `squall serve`, installing
# them from conda-forge if need be. Arguments go to `go test`.
set -eu
cd "$(dirname "$0")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/squall

# need FOLDER FILE PACKAGE... installs into FOLDER, unless FILE is there already.
need() {
	prefix=$cache/$1 proof=$2
	shift 2
	[ -x "$prefix/$proof" ] && return
	if ! command -v micromamba >/dev/null; then
		echo "real-clients: micromamba is needed to install $* from conda-forge" >&2
		exit 2
	fi
	echo "real-clients: installing $* in $prefix" >&2
	micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
}

# The folder of scripts/kube-assets.sh has the same kubectl.
kubectl=kubernetes-1.34.3
if [ ! -x "$cache/$kubectl/bin/kubectl" ]; then
	kubectl=kubectl-1.34.3
	need $kubectl bin/kubectl kubernetes-client=1.34.3
fi
need openjdk-11 bin/java openjdk=11
for version in 3.0.0 3.0.3; do
	# Only Spark's jars and scripts are used, so Python is left out.
	need pyspark-$version bin/spark-submit --no-deps pyspark=$version
done

if [ -z "${SQUALL:-}" ]; then
	make build
	SQUALL=$PWD/bin/squall
fi
PATH=$cache/$kubectl/bin:$PATH JAVA_HOME=$cache/openjdk-11 SQUALL=$SQUALL SQUALL_REAL_CLIENTS=$cache \
	go test -count=1 -v "$@" ./cmd/squall/internal/realclients
