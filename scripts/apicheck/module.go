package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
)

// module is the code as it is now, read from the compiler's output.
type module struct {
	types.Importer
	path     string
	public   []*types.Package
	compiled map[string]string // export data files by import path, dependencies included
}

type listedPackage struct {
	ImportPath, Name, Export string
	GoFiles                  []string
	Module                   struct{ Path string }
}

func goList(dir string, args ...string) (all []listedPackage, err error) {
	command := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Export,GoFiles,Module"}, args...)...)
	command.Dir, command.Stderr = dir, os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running go list in %s: %w", dir, err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func load(dir string) (*module, error) {
	own, err := goList(dir, "./...")
	if err != nil {
		return nil, err
	}
	m := &module{compiled: map[string]string{}}
	var public []string
	for _, p := range own {
		if p.Name != "main" && len(p.GoFiles) > 0 && !isInternal(p.ImportPath) {
			m.path, public = p.Module.Path, append(public, p.ImportPath)
		}
	}
	if len(public) == 0 {
		return nil, fmt.Errorf("%s has no package that another module can import", dir)
	}
	all, err := goList(dir, append([]string{"-export", "-deps"}, public...)...)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		m.compiled[p.ImportPath] = p.Export
	}
	m.Importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if m.compiled[path] == "" {
			return nil, fmt.Errorf("the code no longer uses %s", path)
		}
		return os.Open(m.compiled[path])
	})
	for _, path := range public {
		pkg, err := m.Import(path)
		if err != nil {
			return nil, err
		}
		m.public = append(m.public, pkg)
	}
	return m, nil
}

func (m *module) owns(path string) bool { return strings.HasPrefix(path+"/", m.path+"/") }

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }
