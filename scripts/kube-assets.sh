#!/bin/sh
# Prints the folder that holds a real etcd and kube-apiserver, installing them if
# need be. Everything else goes to standard error.
set -eu

version=1.34.3
# setup-envtest has its own list of releases, and no kube-controller-manager.
envtest_version=1.34.1
setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.24.1

if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
	printf '%s\n' "$KUBEBUILDER_ASSETS"
	exit
fi

cache=${XDG_CACHE_HOME:-$HOME/.cache}/squall
prefix=$cache/kubernetes-$version

installed() {
	for program in etcd kube-apiserver kube-controller-manager kubectl; do
		[ -x "$prefix/bin/$program" ] || return 1
	done
}

if ! installed && command -v micromamba >/dev/null; then
	micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
		"kubernetes-server=$version" "kubernetes-client=$version" etcd >&2 ||
		echo "kube-assets: micromamba could not install Kubernetes $version" >&2
fi
if installed; then
	printf '%s\n' "$prefix/bin"
	exit
fi

echo "kube-assets: using setup-envtest, which has no kube-controller-manager: the controller cases will be skipped" >&2
go run "$setup_envtest" use "$envtest_version" --bin-dir "$cache/envtest" --print path
