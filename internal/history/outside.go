package history

import (
	"regexp"
	"strings"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

var apiVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d*)?$`)

// Route is the host and path of a call to a stub, with a * for each part that differs
// from one object or run to the next.
func (h *History) Route(call *trace.Call) string {
	parts := strings.Split(call.Name, "/")
	for i, part := range parts {
		if strings.HasPrefix(part, "#") || i > 0 && h.varies(part) {
			parts[i] = "*"
		}
	}
	return strings.Join(parts, "/")
}

func (h *History) varies(word string) bool {
	return fields.HasDigit(word) && !apiVersion.MatchString(word) || len(h.byName[word]) > 0
}

// CommandOf returns the first words of a pod exec's command, with a * as in [History.Route].
func (h *History) CommandOf(call *trace.Call) string {
	const longest = 4
	words := strings.Fields(strings.Join(params(call)["command"], " "))
	words = words[:min(len(words), longest)]
	for i, word := range words {
		if i > 0 && (h.varies(word) || strings.ContainsAny(word, "=.:")) {
			words[i] = "*"
		}
	}
	return strings.Join(words, " ")
}
