// Package saved keeps the scenarios that a test has saved, and tells which bugs they mark as known.
package saved

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

var unsafeInFileName = regexp.MustCompile(`[^\w.-]+|^\.`)

// Folder returns the folder of a test's or a suite's name.
func Folder(name string) string {
	parts := []string{"testdata", "squall"}
	for part := range strings.SplitSeq(name, "/") {
		parts = append(parts, unsafeInFileName.ReplaceAllString(part, "_"))
	}
	return filepath.Join(parts...)
}

// Write saves a scenario under a name made of an invariant and of its content, and returns the path.
func Write(folder, invariant string, scenario scenarios.Scenario) (string, error) {
	text, err := scenario.YAML()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	return writeAs(folder, fmt.Sprintf("%s-%x", invariant, sum[:3]), text)
}

// WriteUnconfirmed keeps one file for each identity, in a folder that no test replays.
func WriteUnconfirmed(folder string, scenario scenarios.Scenario) (string, error) {
	text, err := scenario.YAML()
	if err != nil {
		return "", err
	}
	return writeAs(filepath.Join(folder, "unconfirmed"), scenario.Finding.Invariant+"-"+scenario.Finding.ID, text)
}

// WriteSnapshot never replaces a file, since the release that saved it cannot be had again.
func WriteSnapshot(folder, name string, scenario scenarios.Scenario) (string, error) {
	text, err := scenario.YAML()
	if err != nil {
		return "", err
	}
	name = "snapshot-" + name
	if _, err := os.Stat(pathOf(folder, name)); err == nil {
		return "", fmt.Errorf("%s is there already: delete it, or choose another name", pathOf(folder, name))
	}
	return writeAs(folder, name, text)
}

func pathOf(folder, name string) string {
	return filepath.Join(folder, unsafeInFileName.ReplaceAllString(name, "_")+".yaml")
}

func writeAs(folder, name string, text []byte) (string, error) {
	path := pathOf(folder, name)
	return path, atomicfile.WriteBytes(path, text)
}

// File is a saved scenario.
type File struct {
	Path string
	scenarios.Scenario
}

// Known reports whether the file marks a bug as not fixed yet.
func (f File) Known() bool { return f.Finding != nil && f.Finding.Known }

// Read returns a folder's scenarios, the known ones first. It leaves out sub-folders, which belong to subtests.
func Read(folder string) ([]File, error) {
	paths, err := manifest.Files(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var known, others []File
	for _, path := range paths {
		if filepath.Dir(path) != folder {
			continue
		}
		scenario, err := scenarios.Load(path)
		if err != nil {
			return nil, err
		}
		if file := (File{path, scenario}); file.Known() {
			known = append(known, file)
		} else {
			others = append(others, file)
		}
	}
	return append(known, others...), nil
}

// Identities returns the bug that a finding stands for, if a replay of its file shows it.
// A file that states no ID was written by hand, or by a release that worded causes otherwise,
// and takes its identity from the replay. With no cause either, it covers each that is there.
func Identities(f scenarios.Finding, replay play.Outcome) (ids []judge.Identity) {
	stated := judge.IdentityOf(trace.Violation{Invariant: f.Invariant, Cause: f.Cause})
	if stated.In(replay.Violations) >= 0 {
		return withRestated(stated, replay)
	}
	if f.ID != "" {
		return nil
	}
	for _, v := range replay.Violations {
		if v.Invariant != f.Invariant {
			continue
		}
		if f.Cause != "" && mentions(replay.Trace, v, stated.Cause) {
			return []judge.Identity{judge.IdentityOf(v)}
		}
		ids = append(ids, judge.IdentityOf(v))
	}
	if f.Cause != "" {
		return ids[:min(len(ids), 1)]
	}
	return ids
}

// withRestated adds the violation that tells of the same bug in another invariant's words.
func withRestated(id judge.Identity, replay play.Outcome) []judge.Identity {
	if first, follows := replay.Follows[id]; follows && first.Cause == id.Cause {
		return []judge.Identity{id, first}
	}
	return []judge.Identity{id}
}

// mentions reports whether a violation's cause or its story has an older cause, which was mostly a source file.
func mentions(record *trace.Trace, v trace.Violation, cause string) bool {
	return strings.Contains(v.Cause, cause) || slices.ContainsFunc(v.Events, func(seq int) bool {
		event := record.Events[seq]
		return event.Call != nil && strings.Contains(event.Call.Source, cause) || strings.Contains(event.Stack, path.Base(cause))
	})
}
