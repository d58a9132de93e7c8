package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// Files joined with cat have a byte-order mark at the start of each part.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	place := Place{File: file}
	for line := range bytes.Lines(text) {
		place.Line++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, place.Errorf("not text in UTF-8 or UTF-16: save the file as UTF-8")
		}
		if at := bytes.IndexFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }); at >= 0 {
			return nil, place.Errorf("holds the control character %U: remove it", line[at])
		}
	}
	return jsonAsYAML(text), nil
}

// foreignToYAML matches what means something else in YAML, or nothing: tabs, which JSON
// has only between values, some escapes, and characters that YAML wants escaped.
var foreignToYAML = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.|[\t\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

// jsonAsYAML makes a document of each value in a stream of JSON, as jq prints one, and
// keeps the line numbers. Any other text is returned as it is.
func jsonAsYAML(text []byte) []byte {
	var documents []byte
	for decoder, end := json.NewDecoder(bytes.NewReader(text)), 0; ; end = int(decoder.InputOffset()) {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return foreignToYAML.ReplaceAllFunc(documents, inYAML)
		} else if err != nil || value[0] != '{' && value[0] != '[' {
			return text
		}
		breaks := bytes.Count(text[end:int(decoder.InputOffset())-len(value)], []byte("\n"))
		if end > 0 {
			breaks = max(breaks, 1)
		}
		documents = fmt.Appendf(documents, "%s--- %s", bytes.Repeat([]byte("\n"), breaks), value)
	}
}

func inYAML(found []byte) []byte {
	character := string(found)
	switch {
	case character == "\t":
		return []byte(" ")
	case len(found) == 2 && found[0] == '\\' && found[1] != '/':
		return found
	case found[0] == '\\':
		_ = json.Unmarshal([]byte(`"`+character+`"`), &character) // the decoder has passed it
	}
	r, _ := utf8.DecodeRuneInString(character)
	return fmt.Appendf(nil, `\U%08x`, r)
}
