#!/bin/sh
# Uses the last commit as a stranger would, outside the checkout: installs the command from a git
# URL and from a module zip, and follows the README's quick start in a new module, on the
# oldest and the newest libraries.
set -eu
cd "$(dirname "$0")/.."

checkout=$PWD
module=$(go list -m)
# No release has this version, and it names its content, so no cache can hold a stale copy.
version=v0.0.0-check.g$(git rev-parse --short=12 HEAD)
cache=$(go env GOMODCACHE)
work=$(mktemp -d)

fail() {
	echo "release-check: $*" >&2
	exit 1
}

# The usual module cache is used, since another would mean compiling every library again.
forget_version() {
	[ ! -d "$cache/$module@$version" ] || chmod -R u+w "$cache/$module@$version"
	rm -rf "${cache:?}/$module@$version" "$cache/cache/download/$module/@v/$version".* "$cache/cache/download/$module/@v/list"
	for note in "$cache"/cache/vcs/*.info; do
		if grep -qs "https://$module\$" "$note"; then
			rm -rf "${note%.info}" "${note%.info}".*
		fi
	done
}
trap 'forget_version; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

check_command() {
	said=$("$1" version)
	echo "$said"
	case $said in
	"squall $version, go1."*" runtime") ;;
	*) fail "squall version does not say $version" ;;
	esac
	"$1" repro --all >"$work/repro.log" 2>&1 || fail "squall repro --all failed: $(cat "$work/repro.log")"
	tail -n 1 "$work/repro.log"
}

! grep -Eq '^(replace|exclude)' go.mod || fail "go install refuses a go.mod with replace or exclude"
go mod download
git init --quiet --bare "$work/squall.git"
git -C "$work/squall.git" fetch --quiet --depth=1 "file://$checkout" "HEAD:refs/tags/$version"
git -C "$work/squall.git" update-ref HEAD "$version"
cd "$work"

echo "== go install, from a git URL"
GOPRIVATE=$module GOBIN=$work/from-git GIT_ALLOW_PROTOCOL=file \
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/squall.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	go install "$module/cmd/squall@$version"
check_command from-git/squall

echo "== go install, from a module zip"
# The go command made the zip just now, by the rules that a proxy follows.
served=$work/proxy/$module/@v
mkdir -p "$served"
for part in info mod zip; do
	cp "$cache/cache/download/$module/@v/$version.$part" "$served"
done
echo "$version" >"$served/list"
forget_version
GOPROXY=file://$work/proxy,$(go env GOPROXY)
export GOPROXY GONOSUMDB="$module" GONOPROXY=none GIT_ALLOW_PROTOCOL=file
GOBIN=$work/from-zip go install "$module/cmd/squall@latest"
check_command from-zip/squall

echo "== The quick start, in a new module"
mkdir widgets
git -C "$checkout" archive HEAD:examples/quickstart api config internal property_test.go | tar -x -C widgets
cd widgets
edit() { sed "$1" "$2" >"$work/edited" && cat "$work/edited" >"$2"; }
grep -rl "$module/examples/quickstart" . | while read -r file; do
	edit "s|$module/examples/quickstart|example.com/widgets|" "$file"
done
go mod init example.com/widgets
go get "$module"
go mod tidy
quick_start() { go test -vet=off -count=1 -run TestPropertyWidgets .; }
quick_start

controller=internal/controller/widget_controller.go
cp $controller "$work/correct.go"
edit 's/return ctrl.Result{}, err/return ctrl.Result{}, nil/' $controller
! quick_start >"$work/finding.log" 2>&1 || fail "the quick start passed with errors swallowed"
ls testdata/squall/*/*.yaml || fail "the quick start failed, but saved no scenario: $(cat "$work/finding.log")"
cp "$work/correct.go" $controller
quick_start

# As in a project that kubebuilder has just made: its libraries are there before Squall is.
on_libraries_of() {
	libraries=$(go -C "$checkout" list -modfile="$1" -m -f '{{.Path}}@{{.Version}}' \
		sigs.k8s.io/controller-runtime k8s.io/api k8s.io/apimachinery k8s.io/client-go)
	shift
	rm go.mod go.sum
	go mod init example.com/widgets
	echo "$libraries" | xargs go get
	go get "$module"
	go mod tidy
	for library in $libraries; do
		[ "$(go list -m -f '{{.Path}}@{{.Version}}' "${library%@*}")" = "$library" ] || fail "adding Squall moved $library"
	done
	go test "$@" -vet=off -count=1 -run TestPropertyWidgets .
}
echo "== The quick start, on the oldest libraries"
on_libraries_of "$checkout/go.mod"
echo "== The quick start, on the newest libraries"
newest=$("$checkout/scripts/newest-libraries.sh")
on_libraries_of "$newest" -gcflags=all=-l
echo "release-check: passed"
