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
	return find(path, func(files []string) []string {
		return slices.DeleteFunc(files, func(file string) bool { return !isManifest(file) })
	})
}

// find returns path itself or, for a folder, what choose keeps of its visible files.
func find(path string, choose func([]string) []string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w%s", plain(path, err), furtherUp(path))
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	files, err := Below(path, func(name string) bool { return strings.HasPrefix(name, ".") })
	return choose(files), err
}

func isManifest(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	ending := filepath.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, ending) &&
		!slices.Contains([]string{"kustomization", "kustomizeconfig"}, strings.TrimSuffix(name, ending))
}

// Below returns the files in a folder and below it, sorted, less the files and folders whose
// names are skipped. Unlike [filepath.WalkDir] it follows links, and it enters no folder twice.
func Below(root string, skip func(name string) bool) ([]string, error) {
	var files []string
	entered := map[string]bool{}
	var enter func(folder string) error
	enter = func(folder string) error {
		target, err := realPath(folder)
		if err != nil || entered[target] {
			return err
		}
		entered[target] = true
		entries, err := os.ReadDir(folder)
		if err != nil {
			return plain(folder, err)
		}
		for _, entry := range entries {
			if skip(entry.Name()) {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				files = append(files, path)
			} else if err := enter(path); err != nil {
				return err
			}
		}
		return nil
	}
	err := enter(root)
	return files, err
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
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
