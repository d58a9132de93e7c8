package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const clean = `apiVersion: v1
kind: ConfigMap
metadata:
  name: a
data:
  url: http://x/é😀
`

func utf16(t *testing.T, order unicode.Endianness, mark unicode.BOMPolicy) string {
	text, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	require.NoError(t, err)
	return text
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const asJSON = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n\t\"metadata\": {\"name\": \"a\"},\n\t\"data\": {\"url\": \"http:\\/\\/x/\\u00e9\\ud83d\\ude00\"}\n}"
	want := map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"url": "http://x/é😀"},
	}
	for name, text := range map[string]string{
		"clean":              clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":    "\ufeff" + clean,
		"mark after a join":  "# first\n---\n\ufeff" + clean,
		"UTF-16 LE":          utf16(t, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":          utf16(t, unicode.BigEndian, unicode.UseBOM),
		"UTF-16 unmarked":    utf16(t, unicode.LittleEndian, unicode.IgnoreBOM),
		"empty documents":    "---\n# nothing\n---\n" + clean + "---\n---\n",
		"no final line feed": strings.TrimSpace(clean),
		"JSON":               asJSON,
		"JSON array":         "[" + asJSON + "]",
		"List":               `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
		"merge key":          "<<: {apiVersion: v1, kind: Secret}\n" + strings.TrimPrefix(clean, "apiVersion: v1\n"),
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := Parse("f.yaml", []byte(text))
			require.NoError(t, err)
			require.Len(t, documents, 1)
			assert.Equal(t, want, documents[0].Object.Object)
		})
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	documents, err := Parse("f.yaml", []byte(clean+`spec: [yes, "yes", off, 0644, 9223372036854775807, 1.0, 1.5, 2024-01-02, 4.2.0, ~]`))
	require.NoError(t, err)
	assert.Equal(t, []any{true, "yes", false, int64(420), int64(9223372036854775807), int64(1), 1.5, "2024-01-02", "4.2.0", nil}, documents[0].Object.Object["spec"])
}

func TestBadInputNamesItsLineAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := '1'; i <= '8'; i++ {
		bomb += "a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+", ", 10) + "]\n"
	}
	for want, text := range map[string]string{
		"f.yaml:4: indented with a tab":                                      strings.Replace(clean, "  name", "\tname", 1),
		"f.yaml:7: the key \"kind\" is repeated":                             clean + "kind: Secret\n",
		`f.yaml:1: apiVersion is missing: found "apiversion" (did you mean`:  strings.Replace(clean, "apiVersion", "apiversion", 1),
		"f.yaml:4: metadata.name must be text, but found \"12\"":             strings.Replace(clean, "name: a", "name: 12", 1),
		"f.yaml:1: want a Kubernetes object":                                 "just words\n",
		"f.yaml:6: not text in UTF-8":                                        strings.Replace(clean, "é", "\xe9", 1),
		"f.yaml:7: not valid YAML or JSON: unknown anchor 'gone'":            clean + "spec: *gone\n",
		"f.yaml:7: a key must be text, but found a mapping; if this is a te": clean + "spec: {{ .Values.spec }}\n",
		"f.yaml:7: nested deeper than the limit":                             clean + "spec: " + strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"aliases expand past the limit":                                      bomb,
		"f.yaml: larger than the limit of 32 MiB":                            strings.Repeat(" ", MaxBytes+1),
	} {
		_, err := Parse("f.yaml", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestReadTakesAFolder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "my samples")
	for name, text := range map[string]string{
		"b.yml": strings.Replace(clean, "name: a", "name: b", 1), "a.YAML": clean, "deep/c.json": `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"c"}}`,
		"kustomization.yaml": "resources: [a.yaml]", "README.md": "#", ".hidden/d.yaml": "{",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	documents, err := Read(folder)
	require.NoError(t, err)
	var names []string
	for _, d := range documents {
		names = append(names, d.Object.GetName())
	}
	assert.Equal(t, []string{"a", "b", "c"}, names)

	_, err = Read(filepath.Join(folder, "absent.yaml"))
	assert.ErrorIs(t, err, os.ErrNotExist)
	t.Chdir(filepath.Join(folder, "deep"))
	_, err = Read("b.yml")
	assert.ErrorContains(t, err, `(did you mean "../b.yml"?)`)
	_, err = Read(t.TempDir())
	assert.ErrorContains(t, err, "holds no Kubernetes objects")
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{clean, "[" + `{"kind":"List","items":[]}` + "]", "a: &a [*a]", "<<: [1]", "kind: List\nitems: &i [*i]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := Parse("f.yaml", data)
		if err != nil {
			assert.True(t, strings.HasPrefix(err.Error(), "f.yaml:"), err.Error())
		}
		for _, d := range documents {
			assert.Equal(t, d.Object, d.Object.DeepCopy(), "only JSON's own types can be copied")
		}
	})
}
