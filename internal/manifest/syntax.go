package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Nodes parses a file's content into its documents, leaving out empty ones.
func Nodes(file string, data []byte) ([]*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, Place{File: file}.Errorf("larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, err := toText(file, data)
	if err != nil {
		return nil, err
	}
	var nodes []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, syntaxError(file, text, err)
		}
		if len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null" {
			nodes = append(nodes, document.Content[0])
		}
	}
}

// toText gives UTF-8 with Unix line ends, which the YAML parser can take as it is.
func toText(file string, data []byte) ([]byte, error) {
	var fallback transform.Transformer = transform.Nop
	switch { // UTF-16 with no byte-order mark: the first character is ASCII
	case len(data) > 1 && data[0] != 0 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(data) > 1 && data[0] == 0 && data[1] != 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil {
		return nil, Place{File: file}.Errorf("cannot be read as text: %w", err)
	}
	// Files joined with cat have a byte-order mark at the start of each part.
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' }) {
			return nil, Place{file, i + 1}.Errorf("not text in UTF-8 or UTF-16: save the file as UTF-8")
		}
	}
	if json.Valid(text) {
		text = jsonAsYAML(text)
	}
	return text, nil
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.`)

// jsonAsYAML rewrites the few things in JSON that the YAML parser refuses.
func jsonAsYAML(text []byte) []byte {
	text = bytes.ReplaceAll(text, []byte("\t"), []byte(" ")) // never raw inside a string
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if len(escape) == 2 && escape[1] != '/' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

var (
	linePrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent  = regexp.MustCompile(`^[ -]*\t`)
	anchorName = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

func syntaxError(file string, text []byte, err error) error {
	message, line := err.Error(), 1
	if found := linePrefix.FindStringSubmatch(message); found != nil {
		message = message[len(found[0]):]
		line, _ = strconv.Atoi(found[1])
		line = max(line, 1)
	}
	anchor := anchorName.FindStringSubmatch(message)
	aboutTabs := strings.Contains(message, "tab character") || strings.Contains(message, "cannot start any token")
	// The parser may name the line where the enclosing value began, or none.
	for i, content := range strings.Split(string(text), "\n") {
		if aboutTabs && i+1 >= line && tabIndent.MatchString(content) {
			return Place{file, i + 1}.Errorf("indented with a tab: YAML needs spaces")
		}
		if anchor != nil && strings.Contains(content, "*"+anchor[1]) {
			line = i + 1
			break
		}
	}
	return Place{file, line}.Errorf("not valid YAML or JSON: %s", message)
}
