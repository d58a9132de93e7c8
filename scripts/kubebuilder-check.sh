#!/bin/sh
# Scaffolds an operator with kubebuilder, and tests it as `squall init` says, with no edit.
# Then takes a verb out of its role, which `permitted` must notice. Arguments go to go test.
set -eu
cd "$(dirname "$0")/.."

checkout=$PWD
module=$(go list -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

fail() {
	cat "$work/log"
	echo "kubebuilder-check: $*" >&2
	exit 1
}

GOBIN=$work/bin go install sigs.k8s.io/kubebuilder/v4@v4.16.0
go build -o "$work/bin/squall" ./cmd/squall
PATH=$work/bin:$PATH

mkdir "$work/memcached"
cd "$work/memcached"
{
	kubebuilder init --domain example.com --repo example.com/memcached &&
		kubebuilder create api --group cache --version v1alpha1 --kind Memcached --plugins=deploy-image/v1-alpha \
			--image=memcached:1.6.26-alpine3.19 --image-container-port=11211 --run-as-user=1001
} >"$work/log" 2>&1 || fail "kubebuilder could not make the project"

squall init
go mod edit -replace "$module=$checkout"
go mod tidy
search() { go test ./cmd -run Property -vet=off -count=1 -v "$@" >"$work/log" 2>&1; }

echo "== As kubebuilder made it"
# The scaffold has one real bug: it never carries an edit of containerPort to the Deployment.
if ! search "$@"; then
	saved=$(ls cmd/testdata/squall/*/*.yaml) || fail "the search failed"
	[ "$(echo "$saved" | wc -l)" -eq 1 ] && grep -q 'fresh-start: .*containerPort' "$work/log" || fail "the search found something new"
	! grep -q 'inconclusive,' "$work/log" || fail "a run was inconclusive"
	rm "$saved"
fi
cat "$work/log"

echo "== With no create in its role"
sed '/^  - create$/d' config/rbac/role.yaml >"$work/role.yaml"
cp "$work/role.yaml" config/rbac/role.yaml
! search "$@" -squall.runs=1 || fail "the search passed"
grep -F '+kubebuilder:rbac:groups=apps,resources=deployments,verbs=create' "$work/log" || fail "permitted did not give the missing rule"
echo "kubebuilder-check: passed"
