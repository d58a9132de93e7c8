package history

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/trace"
)

// Where names what a call does, and in which of the operator's functions. Unlike
// a line's number, that outlasts an edit of the code above it.
func Where(call *trace.Call) string {
	return strings.TrimSpace(Caller(call) + " " + call.Verb + " " + Addressed(call))
}

// Caller is the function that made a call, which may be nil. An older trace has only its line.
func Caller(call *trace.Call) string {
	if call == nil {
		return ""
	}
	return cmp.Or(call.Function, call.Source)
}

// Addressed returns a call's resource, with its subresource.
func Addressed(call *trace.Call) string {
	if call.Subresource != "" {
		return call.Resource + "/" + call.Subresource
	}
	return call.Resource
}

// Origin is like [Where] for a write, which may have no call.
func Origin(write *trace.Event) string {
	if write.Call == nil {
		return write.Change.Resource
	}
	return Where(write.Call)
}

var (
	quoted   = regexp.MustCompile(`"[^"]*"`)
	nameLike = regexp.MustCompile(`[\w-]+`)
)

// Gist returns the first words of a message, less the names and numbers that differ
// from one object or run to the next.
func (h *History) Gist(message string) string {
	const longest = 14
	message, _, _ = strings.Cut(message, "\n")
	words := slices.DeleteFunc(nameLike.FindAllString(quoted.ReplaceAllString(message, ""), -1), func(word string) bool {
		return strings.ContainsAny(word, "0123456789-") || len(h.byName[word]) > 0 || len(h.Namesakes(trace.Ref{Resource: "namespaces", Name: word})) > 0
	})
	return strings.Join(words[:min(len(words), longest)], " ")
}
