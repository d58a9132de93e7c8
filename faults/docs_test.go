package faults

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestEveryKindIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/faults.md")
	require.NoError(t, err)
	shown := map[string]bool{}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		var examples []Fault
		decoder := yaml.NewDecoder(bytes.NewReader(block[1]))
		decoder.KnownFields(true)
		require.NoError(t, decoder.Decode(&examples), "%s", block[1])
		for _, f := range examples {
			assert.NoError(t, f.Validate(), f.String())
			shown[f.Kind] = true
		}
	}
	for _, k := range Kinds() {
		_, section, found := strings.Cut(string(page), "\n### "+k.Name+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		assert.True(t, found, "%s has no section", k.Name)
		assert.True(t, shown[k.Name], "%s has no example", k.Name)
		for _, key := range strings.Fields(kindNamed(k.Name).takes) {
			if !strings.HasPrefix(key, "match.") && key != "times" && key != "skip" {
				assert.Contains(t, section, "`"+key+"`", "the section on %s", k.Name)
			}
		}
	}
}
