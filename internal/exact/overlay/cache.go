package overlay

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// indexName also tells our overlay from a user's when GOFLAGS already names one.
const indexName = "squall-overlay.json"

// index is the format of the go command's -overlay file.
type index struct {
	Replace map[string]string
}

// digest names a cache entry after everything that it holds.
func digest(goroot string, tables ...map[string]string) string {
	text := fmt.Appendf(nil, "%q", goroot)
	for _, table := range tables {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			text = fmt.Appendf(text, "%q %d %s", key, len(table[key]), table[key])
		}
	}
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}

// store writes files into dir and returns the path of an index that lays them
// over goroot, along with the user's own replacements.
func store(dir, goroot string, files, own map[string]string) (string, error) {
	replace := map[string]string{}
	maps.Copy(replace, own)
	for name, text := range files {
		original := filepath.Join(goroot, "src", filepath.FromSlash(name))
		if _, taken := own[original]; taken {
			return "", fmt.Errorf("the -overlay in GOFLAGS replaces %s, which the exact runtime also needs to", original)
		}
		replace[original] = filepath.Join(dir, "src", filepath.FromSlash(name))
		if err := ensureFile(replace[original], []byte(text)); err != nil {
			return "", err
		}
	}
	data, err := json.MarshalIndent(index{replace}, "", "\t")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, indexName)
	return path, ensureFile(path, data)
}

// ensureFile leaves a correct file alone and replaces any other in one step, so
// that processes can share the cache and a damaged entry mends itself.
func ensureFile(path string, data []byte) error {
	holdsData := func() bool {
		old, err := os.ReadFile(path)
		return err == nil && slices.Equal(old, data)
	}
	if holdsData() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".tmp-*")
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
		if holdsData() { // Windows refuses to replace a file that another process has open.
			return nil
		}
	}
	return err
}

// ensureLink makes link point at target. The link's name is derived from target,
// so one that exists is either right or was not made by us.
func ensureLink(link, target string) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	err := os.Symlink(target, link)
	if existing, _ := os.Readlink(link); existing == target {
		return nil
	}
	return err
}

// readIndex reads a user's overlay, with its paths made absolute.
func readIndex(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var parsed index
	if err := json.Unmarshal(data, &parsed); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	replace := map[string]string{}
	for from, to := range parsed.Replace {
		if from, err = filepath.Abs(from); err != nil {
			return nil, err
		}
		if to != "" { // empty means deleted
			if to, err = filepath.Abs(to); err != nil {
				return nil, err
			}
		}
		replace[from] = to
	}
	return replace, nil
}
