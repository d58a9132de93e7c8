package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

// baseline type-checks the packages of a listing. Other modules' packages are today's.
type baseline struct {
	module  *module
	sources map[string][]byte
	checked map[string]*types.Package
}

func (b baseline) Import(path string) (*types.Package, error) {
	source, listed := b.sources[path]
	if !listed {
		return b.module.Import(path)
	}
	if pkg := b.checked[path]; pkg != nil {
		return pkg, nil
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = &ast.BlockStmt{} // a generic one must have it
		}
	}
	config := types.Config{Importer: b, IgnoreFuncBodies: true}
	b.checked[path], err = config.Check(path, positions, []*ast.File{file}, nil)
	return b.checked[path], err
}

// compare returns what apidiff finds between a listing and the code.
func compare(listing []byte, m *module) (breaking, added []string, err error) {
	b := baseline{m, map[string][]byte{}, map[string]*types.Package{}}
	for _, file := range txtar.Parse(listing).Files {
		b.sources[file.Name] = file.Data
	}
	for _, path := range slices.Sorted(maps.Keys(b.sources)) {
		if m.compiled[path] == "" {
			breaking = append(breaking, path+": removed")
			continue
		}
		before, err := b.Import(path)
		if err != nil {
			return nil, nil, fmt.Errorf("%s no longer type-checks: %w", listingName, err)
		}
		after, err := m.Import(path)
		if err != nil {
			return nil, nil, err
		}
		for _, change := range apidiff.Changes(before, after).Changes {
			if !change.Compatible {
				breaking = append(breaking, path+": "+change.Message)
			} else if !isInternal(path) { // of an internal package, only a part is listed
				added = append(added, path+": "+change.Message)
			}
		}
	}
	return breaking, added, nil
}
