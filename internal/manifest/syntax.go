package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Nodes parses a file's content into its documents, leaving out empty ones. Each item
// of a list counts as a document. It enforces the limits.
func Nodes(file string, data []byte) ([]*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, Place{File: file}.Errorf("larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, err := toText(file, data)
	if err != nil {
		return nil, err
	}
	nodes, err := parse(text)
	if err != nil {
		return nil, syntaxError(file, text, err)
	}
	aliases := expansion{file: file}
	for _, node := range nodes {
		if err := aliases.check(node, 0, nil); err != nil {
			return nil, err
		}
	}
	if err := checkSpaces(file, text, nodes); err != nil {
		return nil, err
	}
	return flatten(file, nodes)
}

func parse(text []byte) ([]*yaml.Node, error) {
	var nodes []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, err
		}
		nodes = append(nodes, document.Content...)
	}
}

// oddSpace matches a line that has a look-alike of a space where YAML gives spaces a
// meaning. Text that is copied from a web page or a chat often has them.
var oddSpace = regexp.MustCompile(`^[ -]*(?:[\w./-]+:|"[\w./-]+":)?([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}])`)

// checkSpaces refuses what YAML would take for the start of a key, and so for another
// structure than the one that is seen. The lines of a long text may hold anything.
func checkSpaces(file string, text []byte, nodes []*yaml.Node) error {
	odd, number := map[int]string{}, 0
	for line := range bytes.Lines(text) {
		number++
		if bytes.ContainsAny(line, "\u00a0\u202f\u3000") || bytes.Contains(line, []byte("\xe2\x80")) {
			if cause := oddSpaceIn(string(line)); cause != "" {
				odd[number] = cause
			}
		}
	}
	for pending := slices.Clone(nodes); len(odd) > 0 && len(pending) > 0; pending = pending[1:] {
		if cause := odd[pending[0].Line]; cause != "" {
			return Place{file, pending[0].Line}.Errorf("%s", cause)
		}
		pending = append(pending, pending[0].Content...)
	}
	return nil
}

func oddSpaceIn(line string) string {
	found := oddSpace.FindStringSubmatch(line)
	if found == nil {
		return ""
	}
	return "holds a no-break or other special space, " + strconv.QuoteToASCII(found[1]) + ", where YAML needs a plain one: retype it"
}

var (
	linePrefix   = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent    = regexp.MustCompile(`^[ -]*\t`)
	startsAsJSON = regexp.MustCompile(`^\s*[{\[/]`)
	jsonComment  = regexp.MustCompile(`(?m)^(?:[^"\n]|"(?:[^"\\\n]|\\.)*")*?(?:^|[ \t,{\[])/[/*]`)
)

// mostSearched is the longest text that is gone through again for a better message.
const mostSearched = 2 << 20

func syntaxError(file string, text []byte, err error) error {
	message := linePrefix.ReplaceAllString(err.Error(), "")
	place, line := Place{file, lineOf(err, text)}, ""
	before, number := "", 0
	for content := range bytes.Lines(text) {
		if number++; number > place.Line {
			break
		}
		before, line = line, string(content)
	}
	var comment []int
	if len(text) <= mostSearched && startsAsJSON.Match(text) {
		comment = jsonComment.FindIndex(text)
	}
	switch trimmed := strings.TrimSpace(line); {
	case strings.Contains(message, "exceeded max depth"):
		return tooDeep(place)
	case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"):
		return place.Errorf("a Markdown code fence: remove this line, and the other one of the pair")
	case strings.HasPrefix(line, "<<<<<<<"):
		return place.Errorf("a marker of a merge conflict: resolve it first")
	case oddSpaceIn(line) != "":
		return place.Errorf("%s", oddSpaceIn(line))
	case oddSpaceIn(before) != "":
		return Place{file, place.Line - 1}.Errorf("%s", oddSpaceIn(before))
	case strings.Contains(line, "{{"):
		message += "; if this is a template, render it first"
	case comment != nil:
		return Place{file, 1 + bytes.Count(text[:comment[1]], []byte("\n"))}.Errorf("a comment, which JSON does not allow: remove it")
	case tabIndent.MatchString(line) && (strings.Contains(message, "tab character") || strings.Contains(message, "cannot start any token")):
		return place.Errorf("indented with a tab: YAML needs spaces")
	case strings.Contains(message, "expected key"), strings.Contains(message, "expected '-'"):
		message += "; check this line's indentation and quotes"
	case strings.Contains(message, "mapping values are not allowed"):
		message += "; check the indentation, and quote any value with a colon in it"
	case strings.Contains(message, "unexpected end of stream"), strings.Contains(message, "unexpected document indicator"):
		message += "; is a closing quote missing?"
	}
	return place.Errorf("not valid YAML or JSON: %s", message)
}

// lineOf finds the first line with which the text so far fails in the same way. The
// parser names the line where the enclosing value began, or the one before, or none.
func lineOf(failure error, text []byte) int {
	if len(text) > mostSearched {
		var number int
		if match := linePrefix.FindStringSubmatch(failure.Error()); match != nil {
			number, _ = strconv.Atoi(match[1]) // empty if the parser named no line
		}
		return max(number, 1)
	}
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := parse(text[:ends[i]])
		return err != nil && err.Error() == failure.Error()
	})
}
