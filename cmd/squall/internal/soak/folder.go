package soak

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/manifest"
)

const (
	formatName    = "squall-soak"
	formatVersion = 1
	// RecordFile marks a folder as a soak's.
	RecordFile = "soak.json"
	lockFile   = ".lock"

	inputsInWords = "the suite's samples, CRDs or manifests"
)

// claim returns the unfinished soak under out that is the same search as fresh, or
// else fresh in a folder of its own. The folder stays locked until the process ends or
// the lock is closed.
func claim(out string, fresh *Record) (*Record, *flock.Flock, error) {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return nil, nil, fmt.Errorf("cannot make the folder for --out: %w", err)
	}
	entries, err := os.ReadDir(out)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		dir := filepath.Join(out, entry.Name())
		if !strings.HasPrefix(entry.Name(), fresh.prefix()) || fresh.continuing(dir) == nil {
			continue
		}
		lock := flock.New(filepath.Join(dir, lockFile))
		if free, _ := lock.TryLock(); !free {
			continue
		}
		// Its last owner may have written since the look above.
		if earlier := fresh.continuing(dir); earlier != nil {
			earlier.Limits = fresh.Limits
			return earlier, lock, nil
		}
		_ = lock.Close()
	}
	lock, err := fresh.makeFolder(out)
	return fresh, lock, err
}

// passedOver says why a soak under out, of the same subject as r, is left unfinished or unread.
func (r *Record) passedOver(out string) []string {
	var reasons []string
	entries, _ := os.ReadDir(out) // claim has read it
	for _, entry := range entries {
		dir := filepath.Join(out, entry.Name())
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !strings.HasPrefix(entry.Name(), r.prefix()+"-seed") {
			continue
		}
		switch earlier, err := Load(dir); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			reasons = append(reasons, fmt.Sprintf("leaving alone %v", err))
		case earlier.Finished || !reflect.DeepEqual(earlier.Plan, r.Plan):
		case earlier.Build != r.Build:
			reasons = append(reasons, fmt.Sprintf("leaving alone %s: another build began it, and its runs say nothing of this one", dir))
		case slices.EqualFunc(earlier.Suites, r.Suites, sameSuite) && !slices.EqualFunc(earlier.Suites, r.Suites, sameInputs):
			reasons = append(reasons, fmt.Sprintf("leaving alone %s: %s have changed since it began", dir, inputsInWords))
		}
	}
	return reasons
}

// continuing returns the soak in dir if r should go on from it. One that has already
// passed r's limits was a longer search, and must not answer for this one.
func (r *Record) continuing(dir string) *Record {
	earlier, err := Load(dir)
	if err != nil || earlier.Finished || earlier.Build != r.Build || !reflect.DeepEqual(earlier.Plan, r.Plan) ||
		!slices.EqualFunc(earlier.Suites, r.Suites, sameSuite) || !slices.EqualFunc(earlier.Suites, r.Suites, sameInputs) ||
		earlier.Limits != r.Limits && earlier.reached(r.Limits) {
		return nil
	}
	for _, g := range slices.Concat(earlier.Findings, earlier.Inconclusive) {
		g.unsaved = g.File != "" && g.Scenario != readText(earlier.path(g))
	}
	return earlier
}

func sameSuite(a, b *Suite) bool { return a.Package == b.Package && a.ID == b.ID }

// sameInputs cannot tell for a record from a release that kept no digest.
func sameInputs(earlier, now *Suite) bool {
	return earlier.Inputs == "" || earlier.Inputs == now.Inputs
}

func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func (r *Record) prefix() string {
	if r.Plan.Target == "" {
		return fileName(path.Base(r.Plan.Packages[0]))
	}
	return fileName(r.Plan.Subject())
}

func (r *Record) makeFolder(out string) (*flock.Flock, error) {
	name := fmt.Sprintf("%s-seed%d", r.prefix(), r.FirstSeed)
	if shard := r.Plan.Shard; shard.Count > 1 {
		name += fmt.Sprintf("-shard%dof%d", shard.Index, shard.Count)
	}
	r.Dir = filepath.Join(out, name)
	err := os.Mkdir(r.Dir, 0o755)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		r.Dir = filepath.Join(out, fmt.Sprintf("%s.%d", name, n))
		err = os.Mkdir(r.Dir, 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the soak's folder: %w", err)
	}
	lock := flock.New(filepath.Join(r.Dir, lockFile))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", r.Dir, err)
	}
	return lock, nil
}

func (r *Record) path(g *Group) string { return filepath.Join(r.Dir, filepath.FromSlash(g.File)) }

func (r *Record) pagePath(g *Group) string { return strings.TrimSuffix(r.path(g), ".yaml") + ".html" }

// savePage writes the page at once, since it is too large to keep in the record.
func (r *Record) savePage(g *Group, page string) error {
	if page == "" {
		return nil
	}
	err := atomicfile.WriteBytes(r.pagePath(g), []byte(page))
	g.Paged = err == nil
	return err
}

// Files names the files that the soak has written.
func (r *Record) Files() []string {
	files := []string{filepath.Join(r.Dir, RecordFile)}
	for _, g := range slices.Concat(r.Findings, r.Inconclusive) {
		if g.File != "" {
			files = append(files, r.path(g))
		}
		if g.Paged {
			files = append(files, r.pagePath(g))
		}
	}
	return files
}

// save writes the record before the scenario files, since they can be made again from it.
func (r *Record) save() error {
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	recordErr := atomicfile.WriteBytes(filepath.Join(r.Dir, RecordFile), append(data, '\n'))
	for _, g := range slices.Concat(r.Findings, r.Inconclusive) {
		if !g.unsaved {
			continue
		}
		if err := atomicfile.WriteBytes(r.path(g), []byte(g.Scenario)); err != nil {
			return err
		}
		g.unsaved = false
	}
	return recordErr
}

// Load reads the soak in a folder.
func Load(dir string) (*Record, error) {
	file := filepath.Join(dir, RecordFile)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	r, err := parseRecord(file, data)
	if err != nil {
		return nil, err
	}
	r.Dir = dir
	r.folder, err = os.Stat(dir)
	return r, err
}

func parseRecord(file string, data []byte) (*Record, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	r := &Record{}
	// The version comes first: a later one may give the other keys other types.
	switch err := json.Unmarshal(data, r); {
	case r.Format == formatName && r.Version > formatVersion:
		return nil, fmt.Errorf("%s: the format's version is %d, but this release reads %d: upgrade Squall", file, r.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: not a soak's record: %w", file, lineOf(err, data), err)
	case r.Format != formatName || r.Version < 1 || !r.whole():
		return nil, fmt.Errorf("%s: not a soak's record, or a damaged one", file)
	}
	return r, nil
}

func lineOf(err error, data []byte) int {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
	}
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}

func (r *Record) whole() bool {
	if r.Fired == nil || r.Judged == nil || r.Matrix == nil || len(r.Suites) == 0 || slices.Contains(r.Suites, nil) ||
		r.Plan.Shard.Index >= r.Plan.Shard.Count || r.Plan.Shard.Count >= 1<<shardBits ||
		slices.ContainsFunc(r.Suites, func(s *Suite) bool { return s.Runs < 0 }) {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(r.Findings, r.Inconclusive, r.Warnings), func(g *Group) bool {
		return g == nil || g.Suite < 0 || g.Suite >= len(r.Suites) || g.File != "" && !filepath.IsLocal(g.File)
	})
}

// Find returns the soaks in a folder, at any depth and behind any link.
func Find(root string) ([]*Record, error) {
	files, err := manifest.Below(root, func(string) bool { return false })
	if err != nil {
		return nil, err
	}
	var records []*Record
	for _, file := range files {
		if filepath.Base(file) != RecordFile {
			continue
		}
		record, err := Load(filepath.Dir(file))
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}
