package fields

import (
	"regexp"
	"slices"
	"strings"
)

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// hasWord goes by whole words, so Failover is not Fail, nor INVALIDATING invalid.
// Two in a row count as one too, as in TimedOut.
func hasWord(text string, words ...string) bool {
	previous := ""
	for _, w := range word.FindAllString(text, -1) {
		if w = strings.ToLower(w); slices.Contains(words, w) || slices.Contains(words, previous+w) {
			return true
		}
		previous = w
	}
	return false
}

func soundsBad(text string) bool {
	return hasWord(text, "fail", "fails", "failed", "failing", "failure", "failures", "err", "error", "errors", "errored", "timedout", "timeout",
		"exceeded", "evicted", "abort", "aborted", "degraded", "invalid", "stalled", "lost", "backoff", "unhealthy", "unschedulable", "crash", "crashed")
}

// Failing reports whether a phase or a condition says that something went wrong.
func (s Status) Failing(path string) bool {
	value := s[path]
	if kind, ok := Condition(path); ok {
		if soundsBad(kind) {
			return value == "True"
		}
		return value != "True" && soundsBad(s[strings.TrimSuffix(path, "status")+"reason"])
	}
	return IsState(path, value) && soundsBad(value)
}

// Complaints returns the fields whose wording tells of a failure, present or past.
func (s Status) Complaints() Fields {
	complaints := Fields{}
	for path, value := range s {
		told := value != "" && value != "0" && value != "false" && ContainsAny(Leaf(path), "error", "fail") &&
			soundsBad(path[strings.LastIndexByte(path, '.')+1:])
		worded := (path == "status.message" || path == "status.reason") && soundsBad(value)
		if told || worded || s.Failing(path) {
			complaints[path] = value
		}
	}
	return complaints
}
