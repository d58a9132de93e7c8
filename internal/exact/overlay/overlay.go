// Package overlay builds the exact runtime from the user's own Go installation.
//
// It makes small edits to copies of a few standard library files, adds files of
// its own, and hands the result to the go command's -overlay flag. GOROOT is only
// read. Package exact is the other half, which drives that runtime.
package overlay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// UnsupportedError says why a Go installation cannot give the exact runtime.
// Callers print it and carry on with the stock runtime.
type UnsupportedError struct {
	GoVersion string
	Reason    string
}

func (e *UnsupportedError) Error() string {
	return "no exact runtime for " + e.GoVersion + ": " + e.Reason
}

// Settings make the go command build on the exact runtime. The zero value
// changes nothing, and so builds on the stock runtime.
type Settings struct {
	GoVersion string // such as "go1.26.8"
	File      string // the value for the -overlay flag

	goflags string
	goroot  string // set only if the toolchain must be reached through a link
}

// Env returns the NAME=value pairs to add to the environment. They may change
// PATH, which exec.Command does not notice: use Command to start go.
func (s Settings) Env() []string {
	if s.goflags == "" {
		return nil
	}
	env := []string{"GOFLAGS=" + s.goflags}
	if s.goroot != "" {
		path := filepath.Join(s.goroot, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
		env = append(env, "GOROOT="+s.goroot, "GOTOOLCHAIN=local", "PATH="+path)
	}
	return env
}

// Command returns the go command with the given arguments and these settings.
func (s Settings) Command(ctx context.Context, args ...string) *exec.Cmd {
	name := "go"
	if s.goroot != "" {
		name = filepath.Join(s.goroot, "bin", "go")
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), s.Env()...)
	return cmd
}

// Prepare writes the overlay for the toolchain that the go command on PATH picks
// in the current directory. It returns an *UnsupportedError if that toolchain is
// unknown or its source is not as expected.
func Prepare(ctx context.Context) (Settings, error) {
	tc, err := askGo(ctx)
	if err != nil {
		return Settings{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Settings{}, fmt.Errorf("finding a place for the exact runtime: %w", err)
	}
	return tc.prepare(filepath.Join(cache, "squall"))
}

// toolchain is what "go env" reports.
type toolchain struct {
	GOVERSION, GOROOT, GOMODCACHE, GOFLAGS string
}

func askGo(ctx context.Context) (toolchain, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "GOFLAGS")
	cmd.Stderr = &stderr
	var tc toolchain
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &tc)
	}
	if err != nil {
		return tc, fmt.Errorf("running go env: %w", withOutput(err, stderr.String()))
	}
	return tc, nil
}

func withOutput(err error, output string) error {
	if output = strings.TrimSpace(output); output != "" {
		return fmt.Errorf("%w: %s", err, output)
	}
	return err
}

func (tc toolchain) prepare(cache string) (Settings, error) {
	release, _, _ := strings.Cut(strings.ReplaceAll(tc.GOVERSION, "-", " "), " ") // drop vendor and experiment suffixes
	edits := editsFor(version.Lang(release))
	if edits == nil {
		return Settings{}, &UnsupportedError{tc.GOVERSION, "Squall knows Go 1.26 and 1.27; choose one with GOTOOLCHAIN"}
	}
	files, err := generate(os.DirFS(filepath.Join(tc.GOROOT, "src")), edits)
	if err != nil {
		return Settings{}, &UnsupportedError{tc.GOVERSION, fmt.Sprintf("unexpected source in %s: %v", tc.GOROOT, err)}
	}
	flags, own, err := tc.userFlags()
	if err != nil {
		return Settings{}, err
	}

	s, goroot := Settings{GoVersion: tc.GOVERSION}, tc.GOROOT
	if tc.inModuleCache() {
		// The go command refuses to overlay the module cache, but goes by the path alone.
		goroot = filepath.Join(cache, release+"-goroot-"+digest(tc.GOROOT))
		if err := ensureLink(goroot, tc.GOROOT); err != nil {
			return Settings{}, &UnsupportedError{tc.GOVERSION, fmt.Sprintf("a downloaded toolchain needs a symbolic link (%v); install this Go version instead", err)}
		}
		s.goroot = goroot
	}
	dir := filepath.Join(cache, release+"-"+digest(goroot, files, own))
	if s.File, err = store(dir, goroot, files, own); err != nil {
		return Settings{}, fmt.Errorf("writing the exact runtime: %w", err)
	}
	if s.goflags, err = joinFlags(append(flags, "-overlay="+s.File)); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// userFlags returns GOFLAGS without -overlay, and what the user's own overlay
// replaces. The go command takes one overlay, so the two have to be merged.
func (tc toolchain) userFlags() (flags []string, own map[string]string, err error) {
	if flags, err = splitFlags(tc.GOFLAGS); err != nil {
		return nil, nil, err
	}
	flags, path := cutOverlay(flags)
	if path == "" {
		return flags, nil, nil
	}
	own, err = readIndex(path)
	if filepath.Base(path) == indexName {
		// One of ours, perhaps stale or gone: keep only what was merged into it.
		for from, to := range own {
			if within(filepath.Dir(path), to) {
				delete(own, from)
			}
		}
	} else if err != nil {
		return nil, nil, fmt.Errorf("reading the -overlay in GOFLAGS: %w", err)
	}
	return flags, own, nil
}

func (tc toolchain) inModuleCache() bool {
	return tc.GOMODCACHE != "" && within(tc.GOMODCACHE, tc.GOROOT)
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
