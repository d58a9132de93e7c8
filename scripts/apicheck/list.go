package main

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/format"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

const preface = `The exported API, as Go with no bodies. "make api" writes this file and "make api-check" holds the code to it.
A type that is unexported or internal is here if users can reach it. A field named _ stands for a struct's hidden ones.

`

// lister gathers a section for each package.
type lister struct {
	module   *module
	sections map[*types.Package]*section
}

type section struct {
	pkg          *types.Package
	imports      map[string]string // paths by name
	declarations map[string]string // text by name
}

func list(m *module) ([]byte, error) {
	l := lister{m, map[*types.Package]*section{}}
	for _, pkg := range m.public {
		l.section(pkg)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				l.declare(object)
			}
		}
	}
	archive := txtar.Archive{Comment: []byte(preface)}
	for _, s := range l.sections {
		source, err := s.source()
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", s.pkg.Path(), err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: s.pkg.Path(), Data: source})
	}
	slices.SortFunc(archive.Files, func(a, b txtar.File) int { return cmp.Compare(a.Name, b.Name) })
	return txtar.Format(&archive), nil
}

func (l lister) section(pkg *types.Package) *section {
	if l.sections[pkg] == nil {
		l.sections[pkg] = &section{pkg, map[string]string{}, map[string]string{}}
	}
	return l.sections[pkg]
}

// declare lists an object of this module, and the types that it leads to.
func (l lister) declare(object types.Object) {
	if object.Pkg() == nil || !l.module.owns(object.Pkg().Path()) {
		return
	}
	s := l.section(object.Pkg())
	if _, seen := s.declarations[object.Name()]; !seen {
		s.declarations[object.Name()] = "" // types may refer to themselves
		s.declarations[object.Name()] = l.declaration(s, object)
	}
}

func (l lister) declaration(s *section, object types.Object) string {
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		value := object.Val().ExactString()
		if object.Val().Kind() == constant.Float {
			value = "1.0 * " + value // it may be a ratio of integers
		}
		if basic, ok := object.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return "const " + name + " = " + value
		}
		return "const " + name + " " + l.spell(s, object.Type()) + " = " + value
	case *types.Func:
		return "func " + name + strings.TrimPrefix(l.spell(s, object.Type()), "func")
	case *types.Var:
		return "var " + name + " " + l.spell(s, object.Type())
	}
	head := "type " + l.spell(s, object.Type())
	if alias, ok := object.Type().(*types.Alias); ok {
		return head + " = " + l.spell(s, alias.Rhs())
	}
	named := object.Type().(*types.Named)
	lines := []string{head + " " + l.body(s, named.Underlying())}
	for _, method := range slices.SortedFunc(named.Methods(), func(a, b *types.Func) int { return cmp.Compare(a.Name(), b.Name()) }) {
		if method.Exported() {
			signature := strings.TrimPrefix(l.spell(s, method.Type()), "func")
			lines = append(lines, "func ("+l.spell(s, method.Signature().Recv().Type())+") "+method.Name()+signature)
		}
	}
	return strings.Join(lines, "\n")
}

// body gives a struct a line for each field that users can reach.
func (l lister) body(s *section, t types.Type) string {
	fields, ok := t.(*types.Struct)
	if !ok {
		return l.spell(s, t)
	}
	text, hidden := "struct {\n", ""
	for i := range fields.NumFields() {
		switch field := fields.Field(i); {
		case field.Exported() || field.Embedded():
			if !field.Embedded() {
				text += field.Name() + " "
			}
			text += l.spell(s, field.Type())
			if tag := fields.Tag(i); tag != "" {
				text += " `" + tag + "`"
			}
			text += "\n"
		case !types.Comparable(field.Type()):
			hidden = "_ func()\n"
		default:
			hidden = cmp.Or(hidden, "_ struct{}\n")
		}
	}
	return text + hidden + "}"
}

func (l lister) spell(s *section, t types.Type) string {
	l.follow(t)
	return types.TypeString(t, s.qualify)
}

// follow declares every named type in t.
func (l lister) follow(t types.Type) {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		l.declare(t.Obj())
		for argument := range t.TypeArgs().Types() {
			l.follow(argument)
		}
	case *types.Map:
		l.follow(t.Key())
		l.follow(t.Elem())
	case interface{ Elem() types.Type }:
		l.follow(t.Elem())
	case *types.Signature:
		for parameter := range t.TypeParams().TypeParams() {
			l.follow(parameter.Constraint())
		}
		for _, variable := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			l.follow(variable.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			l.follow(field.Type())
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			l.follow(embedded)
		}
		for method := range t.ExplicitMethods() {
			l.follow(method.Type())
		}
	}
}

// qualify names an import, with a version after its group, as in metav1.
func (s *section) qualify(other *types.Package) string {
	if other == s.pkg {
		return ""
	}
	name := other.Name()
	if strings.HasPrefix(name, "v1") {
		name = path.Base(path.Dir(other.Path())) + name
	}
	for s.imports[name] != "" && s.imports[name] != other.Path() {
		name += "_"
	}
	s.imports[name] = other.Path()
	return name
}

func (s *section) source() ([]byte, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n\n", s.pkg.Name())
	for _, name := range slices.Sorted(maps.Keys(s.imports)) {
		fmt.Fprintf(&text, "import %s %q\n", name, s.imports[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.declarations)) {
		fmt.Fprintf(&text, "%s\n", s.declarations[name])
	}
	return format.Source([]byte(text.String()))
}
