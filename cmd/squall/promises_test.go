package main

import (
	"cmp"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/soak"
	"github.com/squall/squall/cmd/squall/internal/status"
)

const promisesFile = "testdata/promises.txt"

var writePromises = flag.Bool("write-promises", false, "rewrite "+promisesFile)

// Scripts rely on every command, flag and JSON key. The file makes a change to them show in review.
func TestPromises(t *testing.T) {
	var lines []string
	for _, command := range completions(t, "") {
		if command == "help" || command == "completion" {
			continue // cobra's own
		}
		lines = append(lines, "squall "+command)
		for _, name := range completions(t, command, "-") {
			lines = append(lines, "squall "+command+" "+name)
		}
	}
	flag.VisitAll(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, "squall.") {
			lines = append(lines, "go test -"+f.Name)
		}
	})
	for command, document := range map[string]reflect.Type{
		"list":    reflect.TypeFor[listing](),
		"report":  reflect.TypeFor[reportResult](),
		"repro":   reflect.TypeFor[[]reproduction](),
		"run":     reflect.TypeFor[runResult](),
		"serve":   reflect.TypeFor[serveResult](),
		"soak":    reflect.TypeFor[soak.Summary](),
		"version": reflect.TypeFor[versionInfo](),
	} {
		lines = append(lines, jsonKeys("squall "+command+" --json ", document)...)
	}
	slices.Sort(lines)
	current := strings.Join(lines, "\n") + "\n"

	if *writePromises {
		require.NoError(t, os.WriteFile(promisesFile, []byte(current), 0o644))
	}
	saved, err := os.ReadFile(promisesFile)
	require.NoError(t, err)
	require.Equal(t, strings.ReplaceAll(string(saved), "\r\n", "\n"), current, "a line that goes breaks users' scripts; `make api` records new ones")
}

// completions are the words that a shell would offer for the last argument.
func completions(t *testing.T, args ...string) (words []string) {
	p := call(t, append([]string{cobra.ShellCompNoDescRequestCmd}, args...)...)
	require.Equal(t, status.Held, p.code, p.stderr)
	return slices.DeleteFunc(strings.Fields(p.stdout), func(word string) bool {
		return word[0] == ':' || word == "--help" || word == "-h"
	})
}

// jsonKeys gives the path and the kind of each value in a document.
func jsonKeys(path string, t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonKeys(path, t.Elem())
	case reflect.Slice:
		return jsonKeys(path+"[]", t.Elem())
	case reflect.Map:
		return jsonKeys(path+".*", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous && name == "" {
				keys = append(keys, jsonKeys(path, field.Type)...)
			} else if field.IsExported() && name != "-" {
				keys = append(keys, jsonKeys(path+"."+cmp.Or(name, field.Name), field.Type)...)
			}
		}
	}
	if keys == nil {
		return []string{path + " " + t.Kind().String()}
	}
	return keys
}
