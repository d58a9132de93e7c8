package overlay

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

func TestAnchorMustMatchOnce(t *testing.T) {
	src := fstest.MapFS{"a.go": {Data: []byte("one two two")}}
	files, err := apply(src, []edit{before("a.go", "one", "<"), after("a.go", "one", ">"), swap("a.go", "two two", "two", "2")})
	if want := "<one> 2 two"; err != nil || files["a.go"] != want {
		t.Errorf("got %q, %v; want %q", files["a.go"], err, want)
	}
	for e, want := range map[edit]string{
		after("a.go", "two", "!"):   `a.go has "two" 2 times`,
		after("a.go", "three", "!"): `a.go has "three" 0 times`,
		after("b.go", "one", "!"):   "b.go",
	} {
		if _, err := apply(src, []edit{e}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEditsChangeTextButNotLineNumbers(t *testing.T) {
	for _, e := range slices.Concat(editsFor("go1.26"), editsFor("go1.27")) {
		if e.anchor == e.replacement || strings.Count(e.anchor, "\n") != strings.Count(e.replacement, "\n") {
			t.Errorf("%s: %q becomes %q", e.file, e.anchor, e.replacement)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := ensureFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

// fakeToolchain makes a GOROOT that holds nothing but the anchors.
func fakeToolchain(t *testing.T) toolchain {
	tc := toolchain{GOVERSION: "go1.26.3", GOROOT: filepath.Join(t.TempDir(), "go"), GOMODCACHE: t.TempDir()}
	files := map[string]string{}
	for _, e := range editsFor("go1.26") {
		files[e.file] += e.anchor + "\n"
	}
	for name, text := range files {
		write(t, filepath.Join(tc.GOROOT, "src", name), text)
	}
	return tc
}

func TestVersions(t *testing.T) {
	tc := fakeToolchain(t)
	for version, supported := range map[string]bool{
		"go1.26.0": true, "go1.26rc1": true, "go1.26.8 X:nodwarf5": true, "go1.26.8-X:nodwarf5": true,
		"go1.25.9": false, "go1.28.0": false, "devel go1.28-abc": false, "": false,
	} {
		tc.GOVERSION = version
		_, err := tc.prepare(t.TempDir())
		if _, refused := errors.AsType[*UnsupportedError](err); refused == supported || supported && err != nil {
			t.Errorf("%q: got %v, want supported = %v", version, err, supported)
		}
	}
}

func TestChangedSourceIsUnsupported(t *testing.T) {
	tc, cache := fakeToolchain(t), t.TempDir()
	write(t, filepath.Join(tc.GOROOT, "src", "runtime", "coro.go"), "package runtime")
	s, err := tc.prepare(cache)
	if _, ok := errors.AsType[*UnsupportedError](err); !ok || !strings.Contains(err.Error(), "runtime/coro.go") {
		t.Errorf("got %v", err)
	}
	if s.Env() != nil || len(must(os.ReadDir(cache))) != 0 {
		t.Error("a refusal left settings or files behind")
	}
}

func TestCacheIsSharedAndMendsItself(t *testing.T) {
	tc, cache := fakeToolchain(t), t.TempDir()
	source := filepath.Join(tc.GOROOT, "src", "runtime", "coro.go")
	original := string(must(os.ReadFile(source)))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { must(tc.prepare(cache)) })
	}
	wg.Wait()
	if entries := must(os.ReadDir(cache)); len(entries) != 1 {
		t.Fatalf("the cache holds %v, want one entry", entries)
	}

	first := must(tc.prepare(cache))
	edited := must(readIndex(first.File))[source]
	write(t, edited, "damaged")
	if again := must(tc.prepare(cache)); again != first || !strings.Contains(string(must(os.ReadFile(edited))), "exactSwitched") {
		t.Error("a damaged entry was not mended in place")
	}
	if string(must(os.ReadFile(source))) != original {
		t.Error("GOROOT was changed")
	}
	write(t, source, original+"// patched by a vendor\n")
	if must(tc.prepare(cache)).File == first.File {
		t.Error("different source got the same entry")
	}
}

func TestUserFlagsAndOverlayAreKept(t *testing.T) {
	tc, cache := fakeToolchain(t), filepath.Join(t.TempDir(), "my cache")
	own := filepath.Join(t.TempDir(), "own.json")
	write(t, own, `{"Replace": {"a.go": "b.go"}}`)
	tc.GOFLAGS = `-mod=mod '-ldflags=-s -w' "-overlay=` + own + `"`
	s := must(tc.prepare(cache))
	if want := []string{`GOFLAGS=-mod=mod "-ldflags=-s -w" "-overlay=` + s.File + `"`}; !slices.Equal(s.Env(), want) {
		t.Errorf("got %q, want %q", s.Env(), want)
	}
	if got := must(readIndex(s.File))[must(filepath.Abs("a.go"))]; got != must(filepath.Abs("b.go")) {
		t.Errorf("a.go is replaced by %q", got)
	}
	tc.GOFLAGS = s.goflags
	if again := must(tc.prepare(cache)); again != s {
		t.Errorf("with its own settings in force: got %+v, want %+v", again, s)
	}
}

func TestBadFlags(t *testing.T) {
	tc := fakeToolchain(t)
	clash := filepath.Join(t.TempDir(), "clash.json")
	write(t, clash, `{"Replace": {"`+filepath.ToSlash(tc.GOROOT)+`/src/runtime/proc.go": "mine.go"}}`)
	for goflags, want := range map[string]string{
		`"-ldflags=-s`:             "unclosed",
		"-overlay=missing.json":    "missing.json",
		`"-overlay=` + clash + `"`: "proc.go",
	} {
		tc.GOFLAGS = goflags
		if _, err := tc.prepare(t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", goflags, err, want)
		}
	}
	if _, err := joinFlags([]string{`-overlay=/it's a "path"`}); err == nil {
		t.Error("joined a flag that cannot be quoted")
	}
}

func TestDownloadedToolchainIsReachedThroughALink(t *testing.T) {
	tc, cache := fakeToolchain(t), t.TempDir()
	if err := os.Symlink(cache, filepath.Join(t.TempDir(), "probe")); err != nil {
		t.Skip(err)
	}
	tc.GOMODCACHE = filepath.Dir(tc.GOROOT)
	must(tc.prepare(cache))
	s := must(tc.prepare(cache))
	if got := must(os.Readlink(s.goroot)); got != tc.GOROOT {
		t.Errorf("the link points at %s", got)
	}
	for original := range maps.Keys(must(readIndex(s.File))) {
		if !within(s.goroot, original) {
			t.Errorf("%s is not under the link", original)
		}
	}
	if env := s.Env(); !slices.Contains(env, "GOROOT="+s.goroot) || !slices.Contains(env, "GOTOOLCHAIN=local") {
		t.Errorf("got %q", env)
	}
	if name := s.Command(t.Context()).Args[0]; !within(s.goroot, name) {
		t.Errorf("Command starts %s", name)
	}
}
