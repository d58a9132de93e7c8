package manual

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLinksResolve(t *testing.T) {
	anchors := map[string][]string{}
	for _, p := range pages(t) {
		anchors[p.name] = p.anchors
	}
	for _, p := range pages(t) {
		for _, target := range p.links {
			if strings.HasPrefix(target, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			name := p.name
			if file != "" {
				name = path.Join(path.Dir(p.name), file)
			}
			_, err := os.Stat(filepath.Join(checkout, name))
			if assert.NoError(t, err, "%s links to %s", p.name, target) && anchor != "" {
				assert.Contains(t, anchors[name], anchor, "%s links to %s", p.name, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	for _, name := range glob(t, "docs/*.md") {
		assert.Contains(t, pages(t)[0].links, name)
	}
}

func TestEveryInvariantHasASection(t *testing.T) {
	names := regexp.MustCompile(`\{Name: "([a-z-]+)"`).FindAllStringSubmatch(read(t, "properties/internal/invariants/invariants.go"), -1)
	assert.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, strings.Contains(read(t, "docs/invariants.md"), "\n## "+name[1]+"\n"), name[1])
	}
}
