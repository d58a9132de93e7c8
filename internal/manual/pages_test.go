package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkout = "../.."

// A snippet is a fenced block or, with the language inline, a code span.
type snippet struct {
	page           string
	line           int
	language, text string
}

const inline = "inline"

func (s snippet) String() string { return fmt.Sprintf("%s:%d", s.page, s.line) }

type page struct {
	name     string
	snippets []snippet
	anchors  []string
	links    []string
}

var (
	fence     = regexp.MustCompile("^\\s*(?:```+|~~~+)(.*)")
	span      = regexp.MustCompile("`([^`]+)`")
	heading   = regexp.MustCompile(`^#+ (.*)`)
	link      = regexp.MustCompile(`\]\(([^)]+)\)`)
	notInSlug = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func parsePage(name, text string) (page, error) {
	p := page{name: name}
	var block *snippet
	previous := ""
	for i, line := range strings.Split(text, "\n") {
		edge := fence.FindStringSubmatch(line)
		switch {
		case edge != nil && block == nil:
			block = &snippet{page: name, line: i + 1, language: edge[1]}
		case edge != nil:
			p.snippets, block = append(p.snippets, *block), nil
		case block != nil:
			block.text += line + "\n"
		case strings.Count(line, "`")%2 != 0:
			return p, fmt.Errorf("%s:%d: keep a code span on one line", name, i+1)
		case previous == "" && (strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")):
			return p, fmt.Errorf("%s:%d: put code in a fenced block", name, i+1)
		default:
			p.readProse(i+1, line)
		}
		previous = line
	}
	if block != nil {
		return p, fmt.Errorf("%s: the block is never closed", block)
	}
	return p, nil
}

func (p *page) readProse(number int, line string) {
	for _, match := range span.FindAllStringSubmatch(line, -1) {
		p.snippets = append(p.snippets, snippet{p.name, number, inline, strings.ReplaceAll(match[1], `\|`, "|")})
	}
	for _, match := range link.FindAllStringSubmatch(span.ReplaceAllString(line, ""), -1) {
		p.links = append(p.links, match[1])
	}
	if match := heading.FindStringSubmatch(line); match != nil {
		p.anchors = append(p.anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(checkout, name))
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func glob(t *testing.T, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, err := fs.Glob(os.DirFS(checkout), pattern)
		require.NoError(t, err)
		names = append(names, found...)
	}
	require.NotEmpty(t, names, patterns)
	return names
}

func pages(t *testing.T) (all []page) {
	for _, name := range glob(t, "README.md", "docs/*.md", "examples/*/README.md") {
		p, err := parsePage(name, read(t, name))
		require.NoError(t, err)
		all = append(all, p)
	}
	return all
}

func snippets(t *testing.T, language string) (found []snippet) {
	for _, p := range pages(t) {
		found = append(found, slices.DeleteFunc(p.snippets, func(s snippet) bool { return s.language != language })...)
	}
	require.NotEmpty(t, found, language)
	return found
}

func TestEveryBlockIsInALanguageThatIsRun(t *testing.T) {
	for _, p := range pages(t) {
		for _, s := range p.snippets {
			assert.Contains(t, []string{"go", "yaml", "sh", "console", inline}, s.language, "%s", s)
		}
	}
}

func TestNoCodeEscapesTheParser(t *testing.T) {
	p, err := parsePage("p", "# A `b`, c\n| `x \\| y` | [d](e#f) |\n  ~~~sh\n# `g`\n  ~~~\n")
	require.NoError(t, err)
	assert.Equal(t, page{
		name: "p", anchors: []string{"a-b-c"}, links: []string{"e#f"},
		snippets: []snippet{{"p", 1, inline, "b"}, {"p", 2, inline, "x | y"}, {"p", 3, "sh", "# `g`\n"}},
	}, p)
	for text, want := range map[string]string{"`go\ntest`": "on one line", "a\n\n    make": "fenced", "```sh\nmake": "never closed"} {
		_, err := parsePage("p", text)
		assert.ErrorContains(t, err, want)
	}
}
