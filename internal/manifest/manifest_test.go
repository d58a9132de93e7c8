package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubectlyaml "sigs.k8s.io/yaml"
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
		"empty items":        "[null, " + asJSON + `, {"kind": "List", "items": null}]`,
		"merged items":       "kind: List\n<<:\n  items:\n  - " + strings.ReplaceAll(clean, "\n", "\n    "),
		"JSON stream":        `{"kind": "List", "items": []}` + "\n" + asJSON + "[]",
		"comments":           "# a\u00a0b\n" + strings.ReplaceAll(clean, "\n", " # note\n"),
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

func TestYAMLIsReadAsKubectlReadsIt(t *testing.T) {
	for _, spec := range []string{
		`[yes, "yes", off, Y, n, !!str on, ~, null, "", 0644, 0o17, 0x1F, 1_000, +1, 1e3, 1.0, 1.5, .5, 1:30, 2024-01-02, 4.2.0]`,
		`[9223372036854775807, 9223372036854775808, -9223372036854775808, 123456789012345678901234567890]`,
		`{on: 1, n: 2, "yes": 3, 0x10: 4, 1.50: 5, 2024-01-02: 6, 80: 7}`,
		`[!!binary aGk=, !custom text, &a {x: 1}, {<<: *a, z: 2}, {<<: [*a, {x: 2, w: 3}]}, {<<: *a, x: 4}]`,
		"|\n  \u00a0a text\n  key:\u00a0value\n  ```\n  \ttabbed",
	} {
		text := []byte(clean + "spec: " + spec)
		asJSON, err := kubectlyaml.YAMLToJSON(text)
		require.NoError(t, err)
		var want map[string]any
		require.NoError(t, utiljson.Unmarshal(asJSON, &want))
		documents, err := Parse("f.yaml", text)
		require.NoError(t, err)
		assert.Equal(t, want, documents[0].Object.Object)
	}
}

func TestJSONKeepsCharactersThatYAMLTakesForLineEnds(t *testing.T) {
	const odd = "a\u0085 b\u2028 c\x7f"
	documents, err := Parse("f.json", []byte(`{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "spec": "`+odd+`\\/\\ud83d"}`))
	require.NoError(t, err)
	assert.Equal(t, odd+`\/\ud83d`, documents[0].Object.Object["spec"])
}

func TestBadInputNamesItsLineAndCause(t *testing.T) {
	with := func(old, new string) string { return strings.Replace(clean, old, new, 1) }
	for _, c := range []struct{ text, want string }{
		{with("  name", "\tname"), "4: indented with a tab"},
		{clean + "\tmore: x\n", "7: indented with a tab"},
		{with("  url", "\u00a0\u00a0url"), `6: holds a no-break or other special space, "\u00a0"`},
		{with("name: a", "name:\u00a0a"), "4: holds a no-break"},
		{with("kind: ", "kind:\u00a0"), "2: holds a no-break"},
		{with("apiVersion: ", "apiVersion:\u00a0"), "1: holds a no-break"},
		{"```yaml\n" + clean + "```\n", "1: a Markdown code fence"},
		{clean + "```\n", "7: a Markdown code fence"},
		{with("data:\n  url", "<<<<<<< HEAD\ndata:\n  url"), "5: a marker of a merge conflict"},
		{clean + "  a: b\n c: d\n  e: f\n", "8: not valid YAML or JSON: did not find expected key; check this line's indentation"},
		{with("name: a", "name: a: b"), "4: not valid YAML or JSON: mapping values are not allowed in this context; check"},
		{with("name: a", `name: "a`), "4: not valid YAML or JSON: found unexpected end of stream; is a closing quote missing?"},
		{"{\n\"a\": 1,\n\"b\": 2\n\"c\": 3\n}", "3: not valid YAML or JSON: did not find expected ','"},
		{"{\n// note\n\"a\": 1}", "2: a comment, which JSON does not allow"},
		{"// note\n{\n\"a\": 1}", "1: a comment"},
		{"{\"a\": \"b // c\",\n\"d\": 1, /* note */\n\"e\": 1}", "2: a comment"},
		{clean + "kind: Secret\n", `7: the key "kind" is repeated`},
		{"kind: List\nitems: []\nitems: []\n", `3: the key "items" is repeated`},
		{"kind: List\nitem: []\n", `2: items is missing: found "item"`},
		{"kind: List\nitems:\n  kind: Pod\n", "3: items must be a list, but found a mapping"},
		{with("apiVersion", "apiversion"), `1: apiVersion is missing: found "apiversion" (did you mean`},
		{with("name: a", "name: 12"), `4: metadata.name must be text, but found "12": put it in quotes`},
		{with("name: a", "name:"), "4: metadata.name is empty"},
		{with("name: a", "name: a\n  namespace: no"), `5: metadata.namespace must be text, but found "no"`},
		{with("name: a", "name: a\n  labels: {version: 1.10}"), `5: metadata.labels.version must be text, but found "1.10"`},
		{"just words\n", "1: want a Kubernetes object"},
		{"{}\n\n{}", "1: apiVersion is missing"},
		{"[]\n\n{}", "3: apiVersion is missing"},
		{"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "1: a kustomization"},
		{"apiVersion: squall/v1\nkind: Scenario\n", "1: a scenario, where only manifests are wanted"},
		{with("é", "\xe9"), "6: not text in UTF-8"},
		{with("data:\n  url", "\x1b[0mdata:\n  url"), "5: holds the control character U+001B"},
		{clean + "spec: *gone\n", "7: not valid YAML or JSON: unknown anchor 'gone'"},
		{clean + "spec: {{ .Values.spec }}\n", "7: a key must be text, but found a mapping; if this is a template"},
		{clean + "{{- if .Values.spec }}\nspec: {}\n", "7: not valid YAML or JSON: could not find expected ':'; if this is a template"},
	} {
		_, err := Parse("f.yaml", []byte(c.text))
		assert.ErrorContains(t, err, "f.yaml:"+c.want)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	bomb := func(first string, levels int) string {
		text := clean + "a0: &a0 " + first + "\n"
		for i := range levels {
			text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
		}
		return text
	}
	nested := func(depth int) string {
		return clean + "spec: " + strings.Repeat("[", depth) + strings.Repeat("]", depth)
	}
	for _, c := range []struct{ text, want string }{
		{nested(maxDepth + 1), "f.yaml:7: nested deeper than the limit of 200 levels"},
		{nested(20_000), "f.yaml:7: nested deeper than the limit of 200 levels"},
		{clean + "spec: &a {<<: *a}", "f.yaml:7: nested deeper"},
		{bomb("x", 9), "f.yaml:13: aliases expand past the limit of a million values"},
		{strings.Repeat(bomb("x", 4)+"---\n", 100), "aliases expand past the limit of a million values"},
		{bomb(strings.Repeat("x", 40_000), 3), "f.yaml:10: aliases expand past the limit of 32 MiB"},
		{strings.Repeat(" ", MaxBytes+1), "f.yaml: larger than the limit of 32 MiB"},
	} {
		_, err := Parse("f.yaml", []byte(c.text))
		assert.ErrorContains(t, err, c.want)
	}
	for _, within := range []string{nested(maxDepth), bomb("x", 4)} {
		_, err := Parse("f.yaml", []byte(within))
		assert.NoError(t, err)
	}
}

func TestARefusalGetsTheLineOfItsField(t *testing.T) {
	documents, err := Parse("f.yaml", []byte(clean+"spec:\n  items:\n    - a: 1\n    - b: 2\n      x.y/z: 3\n"))
	require.NoError(t, err)
	for refusal, line := range map[string]int{
		`strict decoding error: unknown field "spec.items[1].b"`:                     10,
		`A "a" is invalid: spec.items[1][x.y/z]: Invalid value`:                      11,
		`A "a" is invalid: [data.absent: Required value, spec: Invalid]`:             5,
		"cannot unmarshal number into Go struct field A.spec.items.b of type string": 8,
		"the cluster has no kind A in v1":                                            2,
		"anything else":                                                              1,
	} {
		assert.EqualError(t, documents[0].Refused(errors.New(refusal)), fmt.Sprintf("f.yaml:%d: %s", line, refusal))
	}
}

func TestAPipeCanBeReadTwice(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = reader.Close() }()
	path := fmt.Sprint("/dev/fd/", reader.Fd())
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs /dev/fd")
	}
	defer piped.Delete(path)
	_, err = writer.WriteString(clean)
	require.NoError(t, errors.Join(err, writer.Close()))
	for range 2 {
		documents, err := Read(path)
		require.NoError(t, err)
		assert.Len(t, documents, 1)
	}
}

func TestAFolderIsFollowedThroughLinks(t *testing.T) {
	folder, elsewhere := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(elsewhere, "a.yaml"), []byte(clean), 0o600))
	if err := os.Symlink(elsewhere, filepath.Join(folder, "linked")); err != nil {
		t.Skip("needs symbolic links")
	}
	require.NoError(t, os.Symlink(folder, filepath.Join(elsewhere, "back")))
	files, err := Files(folder)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(folder, "linked", "a.yaml")}, files)

	require.NoError(t, os.Symlink("absent", filepath.Join(folder, "dangling.yaml")))
	_, err = Read(folder)
	assert.ErrorContains(t, err, "dangling.yaml: no such file")
}

func FuzzEncode(f *testing.F) {
	for _, seed := range []string{"", "<<", "yes", "1:30", "\ttabbed\nlines\n", "\nblank first", " indented\nonce", "a\n\n", "a\u2028b\n", "a: b", "? x", "\u00a0a", "a:\u00a0b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		want := map[string]any{"list": []any{text, map[string]any{text: text}}, "text": text}
		encoded, err := Encode(want)
		require.NoError(t, err)
		nodes, err := Nodes("f.yaml", encoded)
		require.NoError(t, err, string(encoded))
		got, err := Value("f.yaml", nodes[0])
		require.NoError(t, err, string(encoded))
		assert.Equal(t, want, got, string(encoded))
	})
}

func TestReadTakesAFolder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "my samples")
	for name, text := range map[string]string{
		"b.yml": strings.Replace(clean, "name: a", "name: b", 1), "a.YAML": clean, "deep/c.json": `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"c"}}`,
		"kustomizeconfig.yaml": "nameReference: []", "kustomize_v1_sample.yaml": strings.Replace(clean, "name: a", "name: k", 1),
		"README.md": "#", ".hidden/d.yaml": "{",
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
	assert.Equal(t, []string{"a", "b", "c", "k"}, names)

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
