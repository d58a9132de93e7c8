package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// LastApplied is the annotation in which kubectl keeps a copy of an object.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// SecretJSON learns and replaces the values in a Secret, or in a patch of any type to
// one. It returns nil for what is not JSON, in which values cannot be found.
func (s *Secrets) SecretJSON(data []byte) []byte {
	return rewrite(data, func(document any) any {
		operations, isJSONPatch := document.([]any)
		if !isJSONPatch {
			return s.at(nil, document)
		}
		for i, operation := range operations {
			fields, ok := operation.(map[string]any)
			if !ok {
				operations[i] = s.at(nil, operation)
			} else if value, ok := fields["value"]; ok {
				pointer, _ := fields["path"].(string)
				fields["value"] = s.at(strings.FieldsFunc(pointer, func(r rune) bool { return r == '/' }), value)
			}
		}
		return operations
	})
}

// JSON is [Secrets.Text] for each string in a document.
func (s *Secrets) JSON(data []byte) []byte {
	changed := false
	rewritten := rewrite(data, func(document any) any {
		changed = s.Strings(&document)
		return document
	})
	if changed {
		return rewritten
	}
	return data
}

func rewrite(data []byte, edit func(any) any) []byte {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document any
	if decoder.Decode(&document) != nil {
		return nil
	}
	edited, _ := json.Marshal(edit(document)) // what was decoded encodes
	return edited
}

// at redacts the part of a Secret that path leads to.
func (s *Secrets) at(path []string, value any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "$patch" && key != "$retainKeys" {
				v[key] = s.at(append(slices.Clip(path), key), v[key])
			}
		}
		return v
	case []any:
		for i := range v {
			v[i] = s.at(path, v[i])
		}
		return v
	}
	switch text := fmt.Sprint(value); {
	case len(path) == 0, strings.EqualFold(path[0], "stringData"):
		return s.Plain(text)
	case strings.EqualFold(path[0], "data"):
		return s.encoded(text)
	case strings.ReplaceAll(path[len(path)-1], "~1", "/") == LastApplied:
		return s.Applied(text)
	default:
		return value
	}
}

// Applied redacts a Secret's [LastApplied] annotation.
func (s *Secrets) Applied(annotation string) string {
	if redacted := s.SecretJSON([]byte(annotation)); redacted != nil {
		return string(redacted)
	}
	return s.Plain(annotation)
}
