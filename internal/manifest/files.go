package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Files returns path itself or, for a folder, the YAML and JSON files in it and
// below, sorted. Hidden files and kustomize's own are left out.
func Files(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w%s", plain(path, err), furtherUp(path))
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	return filesBelow(path, []fs.FileInfo{info})
}

// filesBelow follows links, except one to a folder above, which would never end.
func filesBelow(folder string, above []fs.FileInfo) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, plain(folder, err)
	}
	var files []string
	for _, entry := range entries {
		path, name := filepath.Join(folder, entry.Name()), strings.ToLower(entry.Name())
		ending := filepath.Ext(name)
		switch info, err := os.Stat(path); {
		case strings.HasPrefix(name, "."):
		case err == nil && info.IsDir():
			if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
				continue
			}
			below, err := filesBelow(path, append(above, info))
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case slices.Contains([]string{"kustomization", "kustomizeconfig"}, strings.TrimSuffix(name, ending)):
		case slices.Contains([]string{".yaml", ".yml", ".json"}, ending):
			files = append(files, path)
		}
	}
	return files, nil
}

// furtherUp suggests the same path from a folder above, as a test runs in its package's folder.
func furtherUp(path string) string {
	for i := 0; i < 4 && !filepath.IsAbs(path); i++ {
		path = filepath.Join("..", path)
		if _, err := os.Stat(path); err == nil {
			return fmt.Sprintf(" (did you mean %q?)", filepath.ToSlash(path))
		}
	}
	return ""
}

// piped has what was read from each pipe, such as /dev/stdin, which gives it only once.
var piped sync.Map // path to []byte

// ReadFile stops reading just past [MaxBytes], which parsing then refuses.
func ReadFile(path string) ([]byte, error) {
	if data, read := piped.Load(path); read {
		return data.([]byte), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, plain(path, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, plain(path, err)
	}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		piped.Store(path, data)
	}
	return data, nil
}

// plain drops the name of the system call from a file's error.
func plain(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
