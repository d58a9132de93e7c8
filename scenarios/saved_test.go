package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim"
)

// savers each write YAML documents as some tool or editor does, and return the files by name.
func savers(t *testing.T) map[string]func(documents ...string) map[string]string {
	joined := func(documents []string) string { return strings.Join(documents, "\n---\n") }
	windows := func(documents []string) string { return strings.ReplaceAll(joined(documents), "\n", "\r\n") }
	asJSON := func(documents []string, separator string) string {
		var items []string
		for _, document := range documents {
			item, err := yaml.YAMLToJSON([]byte(document))
			require.NoError(t, err)
			items = append(items, string(item))
		}
		return strings.Join(items, separator)
	}
	one := func(text func([]string) string) func(...string) map[string]string {
		return func(documents ...string) map[string]string { return map[string]string{"my file.yaml": text(documents)} }
	}
	return map[string]func(...string) map[string]string{
		"clean":                      one(joined),
		"CRLF and a byte-order mark": one(func(d []string) string { return "\ufeff" + windows(d) }),
		"UTF-16": one(func(d []string) string {
			text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(d))
			require.NoError(t, err)
			return text
		}),
		"comments and empty documents": one(func(d []string) string { return "# a\n---\n---\n" + joined(d) + "\n---\n# b\n" }),
		"a JSON List": one(func(d []string) string {
			return `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON(d, ",") + "]}"
		}),
		"JSON lines": one(func(d []string) string { return asJSON(d, "\n") }),
		"a folder": func(d ...string) map[string]string {
			return map[string]string{"a.json": asJSON(d[:1], ""), "b c/d.yml": joined(d[1:]), "kustomizeconfig.yaml": "nameReference: []", "README.md": "# a"}
		},
	}
}

func TestEveryWayInTakesFilesAsPeopleSaveThem(t *testing.T) {
	results := map[string][]string{}
	for name, saver := range savers(t) {
		save := func(documents ...string) (path string) {
			folder, files := filepath.Join(t.TempDir(), "my folder"), saver(documents...)
			for file, text := range files {
				path = filepath.Join(folder, file)
				require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
				require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			}
			if len(files) > 1 {
				return folder
			}
			return path
		}
		samples := strings.Split(widgetSamples, "---")
		world := sim.Options{CRDs: []string{save(widgetCRD)}, Install: []string{save(samples[2])}}
		loaded, err := Load(save(header+"seed: 3\nsteps: [{apply: Widget/a, wait: 1s}]", samples[0]))
		require.NoError(t, err, name)
		plain, err := Plain(save(samples...))
		require.NoError(t, err, name)
		workload, err := Manifests(save(samples...)).Generator(world)
		require.NoError(t, err, name)
		record := sim.Test(t, world, func(t *testing.T, w *sim.World) {
			require.NoError(t, loaded.Play(w, nil), name)
			require.NoError(t, w.ApplyFile(save(samples[1])), name)
		})
		results[name] = []string{loaded.String(), plain.String(), workload.Example(1).String(), record.Digest()}
	}
	for name, result := range results {
		assert.Equal(t, results["clean"], result, name)
	}
}
