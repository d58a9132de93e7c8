package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/squall/squall/internal/exact/overlay"
)

const scratchPrefix = "squall-soak-build-"

var testFunction = regexp.MustCompile(`(?m)^func (Test[\pL\pN_]*)\(`)

// listedPackage is part of what go list prints.
type listedPackage struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
}

// Build compiles the tests of those packages that have one whose name matches tests,
// a -run pattern, and measures the coverage of the packages in cover, if any. The programs last until remove is called.
func Build(ctx context.Context, settings overlay.Settings, patterns []string, tests, cover string, progress io.Writer) (_ []Program, remove func(), _ error) {
	topLevel, _, _ := strings.Cut(tests, "/")
	wanted, err := regexp.Compile(topLevel)
	if err != nil {
		return nil, nil, fmt.Errorf("--run: %w", err)
	}
	packages, err := listPackages(ctx, settings, patterns)
	if err != nil {
		return nil, nil, err
	}
	if packages = slices.DeleteFunc(packages, func(p listedPackage) bool { return !p.hasTest(wanted) }); len(packages) == 0 {
		return nil, nil, fmt.Errorf("%s has no test with %s in its name; write one that calls properties.Check, or choose others with --run", strings.Join(patterns, " "), tests)
	}
	scratch, remove, err := makeScratch()
	if err != nil {
		return nil, nil, err
	}
	var programs []Program
	for i, p := range packages {
		_, _ = fmt.Fprintf(progress, "building the tests of %s\n", p.ImportPath)
		// Windows needs the ending, and other systems do not mind it.
		binary := filepath.Join(scratch, fmt.Sprintf("%s-%d.test.exe", fileName(path.Base(p.ImportPath)), i))
		args := []string{"test", "-c", "-vet=off", "-o", binary}
		if cover != "" {
			args = append(args, "-coverpkg="+cover)
		}
		if output, err := settings.Command(ctx, append(args, p.ImportPath)...).CombinedOutput(); err != nil {
			remove()
			return nil, nil, fmt.Errorf("the tests of %s do not build (%w):\n%s", p.ImportPath, err, bytes.TrimSpace(output))
		}
		programs = append(programs, Program{Package: p.ImportPath, Path: binary, Dir: p.Dir})
	}
	return programs, remove, nil
}

func listPackages(ctx context.Context, settings overlay.Settings, patterns []string) ([]listedPackage, error) {
	var complaints bytes.Buffer
	list := settings.Command(ctx, append([]string{"list", "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles", "--"}, patterns...)...)
	list.Stderr = &complaints
	output, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot load %s (%w):\n%s", strings.Join(patterns, " "), err, bytes.TrimSpace(complaints.Bytes()))
	}
	var packages []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading go list's output: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// hasTest reads the source, to spare ./... the building of every test.
func (p listedPackage) hasTest(wanted *regexp.Regexp) bool {
	for _, file := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		for _, match := range testFunction.FindAllStringSubmatch(readText(filepath.Join(p.Dir, file)), -1) {
			if wanted.MatchString(match[1]) {
				return true
			}
		}
	}
	return false
}

// makeScratch also removes the folders that killed soaks left, since a test binary is large.
func makeScratch() (dir string, remove func(), err error) {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPrefix+"*", lockFile))
	for _, file := range locks {
		// A young one may be about to be locked.
		if info, err := os.Stat(file); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		lock := flock.New(file)
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			_ = os.RemoveAll(filepath.Dir(file))
		}
	}
	if dir, err = os.MkdirTemp("", scratchPrefix); err != nil {
		return "", nil, fmt.Errorf("cannot make a folder for the test binaries: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	remove = func() {
		_ = lock.Close()
		_ = os.RemoveAll(dir)
	}
	if err := lock.Lock(); err != nil {
		remove()
		return "", nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	return dir, remove, nil
}
