package outside

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// field is one value in a query or a body, under its own key in lower case.
type field struct{ key, value string }

var xmlElement = regexp.MustCompile(`<(\w+)>([^<]+)</`)

// fieldsOf reads JSON, XML or a form. Outer fields come first.
func fieldsOf(content []byte) []field {
	var found []field
	switch content = bytes.TrimSpace(content); {
	case json.Valid(content):
		return jsonFields(content)
	case bytes.HasPrefix(content, []byte("<")):
		for _, match := range xmlElement.FindAllSubmatch(content, -1) {
			found = append(found, field{strings.ToLower(string(match[1])), string(match[2])})
		}
	default:
		form, _ := url.ParseQuery(string(content)) // Keeps the parameters that are well formed.
		for _, key := range slices.Sorted(maps.Keys(form)) {
			for _, value := range form[key] {
				found = append(found, field{strings.ToLower(key), value})
			}
		}
	}
	return found
}

func jsonFields(content []byte) (found []field) {
	type node struct {
		key   string
		value any
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	queue := make([]node, 1)
	_ = decoder.Decode(&queue[0].value) // It is valid.
	for ; len(queue) > 0; queue = queue[1:] {
		switch value := queue[0].value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				queue = append(queue, node{strings.ToLower(key), value[key]})
			}
		case []any:
			for _, item := range value {
				queue = append(queue, node{queue[0].key, item})
			}
		case string:
			found = append(found, field{queue[0].key, value})
		case json.Number:
			found = append(found, field{queue[0].key, value.String()})
		}
	}
	return found
}

var (
	idKey = regexp.MustCompile(`(ids?|arn|identifier)(\.\d+)?$`)
	// tracingKey is that of an ID which each answer has anew.
	tracingKey = regexp.MustCompile(`request|trace|correlation|transaction|valid$`)
	tokenKey   = regexp.MustCompile(`^(access|auth|client|session|id|refresh)?_?token$|^jwt$`)
	expiryKey  = regexp.MustCompile(`^expir|^lease_?duration$`)
	loginWord  = regexp.MustCompile(`(?i)^(log_?(in|out)|sign_?(in|out)|o?auth2?|authenticate|(access_?)?tokens?|sessions?|assumerole\w*)$`)

	deletes = regexp.MustCompile(`^(?i:delete|destroy|terminate|remove|release|deregister)($|[A-Z_-])`)
	reads   = regexp.MustCompile(`^(?i:get|list|describe|search|query|lookup)($|[A-Z_-])`)
)

func hasKey(fields []field, key *regexp.Regexp) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return key.MatchString(f.key) })
}

func valueOf(fields []field, key string) string {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.key == key }); i >= 0 {
		return fields[i].value
	}
	return ""
}

// distinctive reports whether an ID is unlikely to turn up by chance, as 1 or "web" would.
func distinctive(id string) bool {
	return len(id) >= 4 && strings.ContainsAny(id, "0123456789") && (len(id) >= 8 || strings.Trim(id, "0123456789") != "")
}
