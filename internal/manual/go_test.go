package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	testFunction = regexp.MustCompile(`(?ms)^(?:func (?:Test|Fuzz|Example)|var _ = ginkgo\.Describe)[^\n]*\{\n.*?^\}\)?$`)
	assertion    = regexp.MustCompile(`\b(require|assert)\.|\.Expect\(|properties\.(Check|Fuzz)\(|\.TestingRun\(|// Output:`)
	literal      = regexp.MustCompile(`^[^/]*[\w\]]\{`)
	qualified    = regexp.MustCompile(`^(?:sim|properties|scenarios|faults|trace|catalog|gopters|fakeclient|Suite|World|Options|Rules|Workload|Process|Runner|Evidence)\.[A-Z]`)
	member       = regexp.MustCompile(`\.([A-Z]\w*)`)
)

// unindented also drops the spaces with which gofmt aligns, as they depend on the lines around.
func unindented(code string) string {
	lines := "\n"
	for line := range strings.Lines(code) {
		lines += strings.Join(strings.Fields(line), " ") + "\n"
	}
	return lines
}

// assertingTests returns the source of the tests that check something and are never skipped.
func assertingTests(t *testing.T) (tests []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name == ".git" || name == "out" || name == "internal/manual"):
			return fs.SkipDir
		case !strings.HasSuffix(name, "_test.go") || strings.HasPrefix(read(t, name), "//go:build"):
			return nil
		}
		for _, test := range testFunction.FindAllString(read(t, name), -1) {
			if assertion.MatchString(test) && !strings.Contains(test, ".Skip") {
				tests = append(tests, unindented(test))
			}
		}
		return nil
	}))
	return tests
}

func TestGoSnippetsArePartsOfTests(t *testing.T) {
	tests := assertingTests(t)
	check := func(s snippet, code string) {
		found := slices.ContainsFunc(tests, func(test string) bool { return strings.Contains(test, code) })
		assert.True(t, found, "%s: no test that asserts has this code:\n%s", s, s.text)
	}
	for _, s := range snippets(t, "go") {
		check(s, unindented(s.text))
	}
	change := tutorialsBug(t)
	for _, s := range snippets(t, inline) {
		if literal.MatchString(s.text) && s.text != change.from && s.text != change.to {
			check(s, s.text)
		}
	}
}

func TestNamesInProseAreInTheAPI(t *testing.T) {
	declared := map[string]bool{}
	for _, name := range glob(t, "sim/*.go", "sim/trace/*.go", "faults/*.go", "faults/fakeclient/*.go", "scenarios/*.go", "scenarios/catalog/*.go", "properties/*.go", "properties/gopters/*.go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			if identifier, ok := node.(*ast.Ident); ok {
				declared[identifier.Name] = true
			}
			_, body := node.(*ast.BlockStmt)
			return !body
		})
	}
	for _, s := range snippets(t, inline) {
		if qualified.MatchString(s.text) {
			for _, match := range member.FindAllStringSubmatch(s.text, -1) {
				assert.True(t, declared[match[1]], "%s: nothing exported is named %s", s, match[1])
			}
		}
	}
}
