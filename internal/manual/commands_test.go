package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A command is a line of an sh block, a code span that starts with a program, or a
// line after "$ " in a console block, with the output shown below it.
type command struct {
	snippet
	shown []string
}

var (
	program = regexp.MustCompile(`^(\w+=\S+ +)*((squall|bin/squall|go|make|kubectl|docker|git|jq|curl|helm|sh|bash|eval|export|cd|micromamba) |\./\w\S*\.sh|\.ci/run$)`)
	// mention matches a span that only names a command, or one of its flags.
	mention      = regexp.MustCompile(`^(squall (repro|run( --[a-z]+)?|soak|report|serve|test|init( \[DIR\])?)|go (test|install|get|vet)( -[a-z]+)?|kubectl get -o yaml|kubectl [a-z]+)$`)
	workflowStep = regexp.MustCompile(`(?m)^[ -]+run: (.*)`)
	comment      = regexp.MustCompile(`(^|\s+)# .*`)
)

func isWorkflow(s snippet) bool { return s.language == "yaml" && strings.Contains(s.text, "runs-on:") }

func (p page) commands() (found []command) {
	for _, s := range p.snippets {
		if s.language == inline && program.MatchString(s.text) && !mention.MatchString(s.text) {
			found = append(found, command{snippet: s})
		}
		if isWorkflow(s) {
			for _, step := range workflowStep.FindAllStringSubmatch(s.text, -1) {
				found = append(found, command{snippet: snippet{p.name, s.line, s.language, step[1]}})
			}
		}
		if s.language != "sh" && s.language != "console" {
			continue
		}
		for i, line := range strings.Split(s.text, "\n") {
			typed, prompted := strings.CutPrefix(comment.ReplaceAllString(line, ""), "$ ")
			switch {
			case typed == "":
			case prompted || s.language == "sh" || i == 0:
				found = append(found, command{snippet: snippet{p.name, s.line + 1 + i, s.language, typed}})
			default:
				found[len(found)-1].shown = append(found[len(found)-1].shown, line)
			}
		}
	}
	return found
}

// A recipe says how to run the commands that match its pattern.
type recipe struct {
	pattern string
	status  int
	// full is for what compiles, is slow, or needs a program other than Go.
	full bool
	// inCheckout runs it there, and not in the reader's folder.
	inCheckout bool
	// around is a script in which COMMAND stands for the command.
	around string
}

// recipes are tried in order.
var recipes = []recipe{
	{pattern: `^squall serve .*--kubeconfig`, full: true, around: `COMMAND & until [ -s squall.kubeconfig ] || ! kill -0 $!; do sleep 0.1; done; kill -INT $! && wait $!`},
	{pattern: `^squall run scenarios/catalog/\S+ --report`, status: 1},
	{pattern: `^squall (soak .*--defect|report squall-out)`, status: 1, full: true},
	{pattern: `^squall report run\.jsonl`, status: 1},
	{pattern: `^squall (test |soak \.|repro --all|serve -- kubectl )`, full: true},
	{pattern: `^squall (list|repro|run|soak|report|serve|env|version)\b`},
	{pattern: `^squall init$`, around: `rm -f ` + initTest + ` && COMMAND`},
	{pattern: `^go test \./cmd -run Property`, full: true, around: `COMMAND -squall.runs=20`},
	{pattern: `^jq `, full: true},
	{pattern: `^eval "\$\(squall env\)"$`, full: true, around: `COMMAND && go test -v -run TestPropertyWidgets -squall.runs 5 | grep 'on the exact runtime'`},
	{pattern: `^export KUBEBUILDER_ASSETS=`, full: true, around: `COMMAND && test -x "$KUBEBUILDER_ASSETS/kube-apiserver"`},
	{pattern: `^make demo$`, full: true, inCheckout: true},
	{pattern: `^make soak$`, full: true, inCheckout: true, around: `COMMAND SOAK='--seed 1 --runs 8 --out out/manual'`},
	// The recordings are written to a copy.
	{pattern: ` -record `, full: true, inCheckout: true, around: `export COPY=$(mktemp -d); trap 'rm -r "$COPY"' EXIT
		cp -R sim/internal/conformance/testdata "$COPY" && COMMAND -exec "sh -c 'cd \$COPY && exec \$0 \$@'"`},
	{pattern: ` -bench `, full: true, inCheckout: true, around: `COMMAND -benchtime 1x`},
	{pattern: `^(\w+=\S+ )*go (test|run) \./\w`, full: true, inCheckout: true},
	{pattern: `^go test `, full: true},
}

func recipeFor(line string) (recipe, bool) {
	for _, r := range recipes {
		if regexp.MustCompile(r.pattern).MatchString(line) {
			return r, true
		}
	}
	return recipe{}, false
}

// placeholders are filled with what newReader provides.
var placeholders = strings.NewReplacer(
	"-squall.replay=FILE", "-squall.replay=my-widget.yaml", "TestName", "TestPropertyWidgets",
	"[ARGUMENTS]", "-run TestWidgetOutlastsAnOutage", "[PACKAGE]", "",
	"[FILE] [-- COMMAND...]", "faults.yaml -- ./my-test.sh", "FILE -- COMMAND", "faults.yaml -- ./my-test.sh",
	"FILE", "my-application.yaml", "PATH...", ".", "NAME...", "retry-no-due-time", "NAME", "retry-no-due-time",
)

// script fills in the placeholders. A soak starts at seed 1 unless it names another, and
// stops after 8 runs unless it stops at a finding.
func (r recipe) script(line string) string {
	line = placeholders.Replace(line)
	if soak, ok := strings.CutPrefix(line, "squall soak"); ok {
		if line = "squall soak --seed 1" + soak; !strings.Contains(line, "--fail-fast") {
			line += " --runs 8"
		}
	}
	if r.around != "" {
		return strings.Replace(r.around, "COMMAND", line, 1)
	}
	return line
}

// notRun returns the commands in the first column of the list in docs/contributing.md.
func notRun(t *testing.T) (lines []string) {
	_, section, found := strings.Cut(read(t, "docs/contributing.md"), "\n### Not run\n")
	require.True(t, found)
	section, _, _ = strings.Cut(section, "\n#")
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \| \S`).FindAllStringSubmatch(section, -1) {
		for _, match := range span.FindAllStringSubmatch(row[1], -1) {
			lines = append(lines, match[1])
		}
	}
	return lines
}

// runByCI reports whether .ci/run, a workflow or the release check has the command.
// Testing one package is part of make test.
func runByCI(t *testing.T, line string) bool {
	if oneTest := regexp.MustCompile(`^go test \./([\w/]+?)(/\.\.\.)?$`).FindStringSubmatch(line); oneTest != nil {
		glob(t, oneTest[1]+"/*_test.go")
		line = "make test"
	}
	pattern := `(?m)^(\w+=\S+ )*` + regexp.QuoteMeta(line) + `$`
	if target, ok := strings.CutPrefix(line, "make "); ok {
		assert.True(t, strings.Contains(read(t, "Makefile"), "\n"+target+":"), "the Makefile has no target %s", target)
		pattern = `(?m)\bmake( [\w-]+)* ` + regexp.QuoteMeta(target) + `([ )]|$)`
	}
	var scripts string
	for _, name := range glob(t, ".ci/run", ".github/workflows/*.yml", "scripts/release-check.sh") {
		scripts += comment.ReplaceAllString(read(t, name), "")
	}
	scripts = strings.NewReplacer("$module", "github.com/squall/squall", `"`, "").Replace(scripts)
	return line == ".ci/run" || regexp.MustCompile(pattern).MatchString(scripts)
}

func TestCommands(t *testing.T) {
	t.Parallel()
	excused := notRun(t)
	for _, p := range pages(t) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			reader := newReader(t)
			for _, c := range p.commands() {
				elsewhere := slices.Contains(excused, c.text) || runByCI(t, c.text)
				r, known := recipeFor(c.text)
				switch {
				case elsewhere && c.shown == nil:
				case p.name == tutorial && c.shown != nil: // TestTheTutorialsSteps has these.
				case !known:
					t.Errorf("%s: nothing runs `%s`: give it a recipe, or a step in CI", c, c.text)
				case r.full && !*full:
				case r.inCheckout:
					c.assertShown(t, run(t, checkout, r.script(c.text), r.status), mayDiffer)
				default:
					c.assertShown(t, run(t, reader, r.script(c.text), r.status), mayDiffer)
				}
			}
		})
	}
}

// mayDiffer are line numbers, which any edit changes.
var mayDiffer = regexp.MustCompile(`\.go:\d+`)

// assertShown lets a page leave lines out.
func (c command) assertShown(t *testing.T, output string, mayDiffer *regexp.Regexp) {
	rest := strings.Split(mayDiffer.ReplaceAllString(output, ""), "\n")
	for _, line := range c.shown {
		at := slices.Index(rest, mayDiffer.ReplaceAllString(line, ""))
		if at < 0 {
			t.Errorf("%s: `%s` did not print the line\n%s\nin its place in\n%s", c, c.text, line, output)
			return
		}
		rest = rest[at+1:]
	}
}

func TestEveryFlagIsDocumentedAndEveryDocumentedFlagExists(t *testing.T) {
	t.Parallel()
	flags := regexp.MustCompile(`(?m)(?:^| )(--[a-z][-a-z]*|-squall\.[a-z]+)`)
	var help, written string
	for _, listed := range regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(run(t, ".", "squall --help", 0), -1) {
		if name := listed[1]; name != "help" && name != "completion" {
			help += run(t, ".", "squall help "+name, 0)
			assert.Contains(t, read(t, "docs/commands.md"), "| `squall "+name)
		}
	}
	help += strings.ReplaceAll(read(t, "properties/flags.go"), `("squall.`, " -squall.")
	for _, s := range snippets(t, inline) {
		if strings.HasPrefix(s.text, "-") || strings.HasPrefix(s.text, "squall ") {
			written += s.text + "\n"
		}
	}
	names := func(text string) (found []string) {
		for _, match := range flags.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	assert.ElementsMatch(t, names(help), names(written), "A: the flags that exist; B: those in the manual")
}
