// Package probe sizes what a program holds in memory.
package probe

import (
	"container/list"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/trace"
)

const (
	maxDepth   = 12
	maxVisits  = 200_000
	maxEntries = 1000
)

// Root is a value to walk, and the name that its paths start with.
type Root struct {
	Name  string
	Value reflect.Value
}

// Collections returns every map, slice, list and sync.Map reachable from the roots
// that is not empty, sorted by path. Those inside the entries of another are added
// up under one path, as in Reconciler.byOwner[].pods. Nothing else may be running.
func Collections(roots []Root) []trace.Probe {
	w := walker{found: map[string]*trace.Probe{}, seen: map[visit]bool{}}
	for _, root := range roots {
		w.walk(root.Name, root.Value, 0)
	}
	var probes []trace.Probe
	for _, path := range slices.Sorted(maps.Keys(w.found)) {
		probe := *w.found[path]
		slices.SortFunc(probe.Entries, slices.Compare)
		probe.Entries = probe.Entries[:min(len(probe.Entries), maxEntries)]
		probes = append(probes, probe)
	}
	return probes
}

type visit struct {
	address unsafe.Pointer
	typ     reflect.Type
}

type walker struct {
	found  map[string]*trace.Probe
	seen   map[visit]bool
	visits int
}

func (w *walker) walk(path string, v reflect.Value, depth int) {
	if w.visits++; !v.IsValid() || depth > maxDepth || w.visits > maxVisits {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		w.walk(path, v.Elem(), depth)
	case reflect.Pointer:
		if w.first(v) {
			w.walk(path, v.Elem(), depth)
		}
	case reflect.Map:
		if w.first(v) {
			for entries := v.MapRange(); entries.Next(); {
				w.entry(path, entries.Key(), entries.Value(), depth)
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				w.entry(path, reflect.Value{}, v.Index(i), depth)
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			w.walk(path+"[]", v.Index(i), depth+1)
		}
	case reflect.Struct:
		w.structure(path, v, depth)
	default:
	}
}

func (w *walker) structure(path string, v reflect.Value, depth int) {
	switch {
	case v.Type() == reflect.TypeFor[sync.Map]() && v.CanAddr():
		for key, value := range (*sync.Map)(v.Addr().UnsafePointer()).Range {
			w.entry(path, reflect.ValueOf(key), reflect.ValueOf(value), depth)
		}
	case v.Type() == reflect.TypeFor[list.List]() && v.CanAddr():
		for e := (*list.List)(v.Addr().UnsafePointer()).Front(); e != nil; e = e.Next() {
			w.entry(path, reflect.Value{}, reflect.ValueOf(e.Value), depth)
		}
	case !opaque(v.Type()) && !isAPIObject(v.Type()):
		for i := range v.NumField() {
			w.walk(path+"."+v.Type().Field(i).Name, v.Field(i), depth+1)
		}
	}
}

func (w *walker) entry(path string, key, value reflect.Value, depth int) {
	probe := w.found[path]
	if probe == nil {
		probe = &trace.Probe{Kind: trace.ProbeCollection, Path: path}
		w.found[path] = probe
	}
	probe.Size++
	if names := appendNames(appendNames(nil, key, 0), value, 0); len(names) > 0 {
		probe.Entries = append(probe.Entries, names)
	}
	w.walk(path+"[]", value, depth+1)
}

func (w *walker) first(v reflect.Value) bool {
	at := visit{v.UnsafePointer(), v.Type()}
	if v.IsNil() || w.seen[at] {
		return false
	}
	w.seen[at] = true
	return true
}

var standardPackages = []string{
	"bufio", "bytes", "container", "context", "crypto", "database", "encoding", "html", "internal", "io", "log", "math",
	"net", "os", "reflect", "regexp", "runtime", "strings", "sync", "testing", "text", "time", "unique", "weak",
}

// opaque reports whether a struct is a library's, whose caches are not the
// operator's to answer for.
func opaque(t reflect.Type) bool {
	first, _, _ := strings.Cut(t.PkgPath(), "/")
	return slices.Contains(standardPackages, first) || callsite.Library(t.PkgPath()+"."+t.Name())
}
