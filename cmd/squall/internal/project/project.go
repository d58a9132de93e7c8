// Package project finds the parts of an operator's repository, and writes its first test.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/internal/manifest"
)

// Each list has patterns in the order in which they are tried: kubebuilder's and the
// Operator SDK's layouts, and then other common ones.
var (
	mainFolders     = []string{"cmd", ".", "cmd/manager", "cmd/*"}
	deployFiles     = []string{"config/default/kustomization.y*ml", "dist/chart/Chart.yaml", "charts/*/Chart.yaml", "deploy/*.y*ml"}
	samplesPatterns = []string{"config/samples/*.y*ml", "examples/*.y*ml"}
)

// Project has folders, as paths from Root with slashes.
type Project struct {
	Root, Main, Deploy, Samples string
}

// Find looks in root. Its error lists all that is missing, and where it was looked for.
func Find(root string) (Project, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return Project{}, fmt.Errorf("%s is not a folder", root)
	}
	p := Project{Root: root}
	var noMain, noDeploy, noSamples error
	p.Main, noMain = p.one("func main", mainFolders, func(folder string) (string, bool) { return folder, hasMain(p.path(folder)) })
	inFolder := func(file string) (string, bool) { return path.Dir(file), true }
	p.Deploy, noDeploy = p.one("manifests that install the operator", deployFiles, inFolder)
	p.Samples, noSamples = p.one("samples", samplesPatterns, inFolder)
	if err := errors.Join(noMain, noDeploy, noSamples); err != nil {
		return p, fmt.Errorf("cannot make out an operator in %s:\n%w", root, err)
	}
	_, badDeploy := manifest.Deployed([]string{p.path(p.Deploy)}, nil)
	_, badSamples := manifest.Read(p.path(p.Samples))
	return p, cmp.Or(badDeploy, badSamples)
}

func (p Project) path(below string) string { return filepath.Join(p.Root, filepath.FromSlash(below)) }

// one returns the folder that the first pattern to match anything leads to.
func (p Project) one(what string, patterns []string, folderOf func(match string) (string, bool)) (string, error) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(p.Root), pattern) // the patterns are well formed
		var folders []string
		for _, match := range matches {
			if folder, ok := folderOf(match); ok && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
		if len(folders) > 1 {
			return "", fmt.Errorf("  %s: cannot choose between %s", what, strings.Join(folders, " and "))
		} else if len(folders) == 1 {
			return folders[0], nil
		}
	}
	return "", fmt.Errorf("  no %s: looked for %s", what, strings.Join(patterns, ", "))
}

func hasMain(folder string) bool {
	entries, _ := os.ReadDir(folder) // it may be a file
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if !strings.HasSuffix(entry.Name(), ".go") || strings.HasSuffix(entry.Name(), "_test.go") {
			return false
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, entry.Name()), nil, parser.SkipObjectResolution)
		return err == nil && file.Name.Name == "main" && slices.ContainsFunc(file.Decls, func(declaration ast.Decl) bool {
			function, ok := declaration.(*ast.FuncDecl)
			return ok && function.Recv == nil && function.Name.Name == "main"
		})
	})
}

const testText = `package main

import (
	"testing"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestPropertyOperator(t *testing.T) {
	properties.Check(t, properties.Suite{
		Deploy:   []string{%q},
		Workload: scenarios.Manifests(%q),
		Operator: sim.Main(main),
	})
}
`

// WriteTest writes squall_test.go beside main, unless there is one, and returns its path.
func (p Project) WriteTest() (string, error) {
	fromMain := func(folder string) string {
		relative, _ := filepath.Rel(p.Main, folder) // both are below the root
		return filepath.ToSlash(relative)
	}
	name := p.path(path.Join(p.Main, "squall_test.go"))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s is there already, and is left as it is", name)
	} else if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, testText, fromMain(p.Deploy), fromMain(p.Samples))
	return name, errors.Join(err, file.Close())
}
