package outcome

import (
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/trace"
)

// Status is the status of an object, read by the API conventions: conditions,
// phases and counts of what is ready.
type Status Fields

// StatusOf returns the status of an object, which may be nil.
func StatusOf(object trace.Object) Status { return Status(Flatten(object, "status")) }

// condition returns the type of the condition whose status is at path.
func condition(path string) (string, bool) {
	rest, ok := strings.CutSuffix(path, "].status")
	_, kind, found := strings.Cut(rest, "onditions[")
	return kind, ok && found
}

// isState reports whether a field is a phase or the status of a condition.
func isState(path, value string) bool {
	return value != "" && !hasDigit(value) && len(value) <= 48 &&
		hasAnySuffix(leaf(path), "phase", "state", "status", "summary", "result", "outcome", "health", "stage")
}

// isPast reports whether a field records how things came about, not how they are.
func isPast(path string) bool { return containsAny(path, "history", ".previous", ".last") }

func soundsBad(word string) bool {
	return containsAny(word, "fail", "error", "timedout", "timeout", "exceeded", "evicted", "abort", "degraded",
		"invalid", "stalled", "lost", "backoff", "unhealthy", "unschedulable", "errimage", "crash")
}

// failing reports whether one field says that something went wrong.
func (s Status) failing(path string) bool {
	value := s[path]
	if kind, ok := condition(path); ok {
		if soundsBad(kind) {
			return value == "True"
		}
		return value != "True" && soundsBad(s[strings.TrimSuffix(path, "status")+"reason"])
	}
	return isState(path, value) && soundsBad(value)
}

// Failed reports whether the status tells of a failure, present or past.
func (s Status) Failed() bool {
	for path, value := range s {
		told := containsAny(leaf(path), "error", "fail") && value != "" && value != "0" && value != "false"
		worded := (path == "status.message" || path == "status.reason") && soundsBad(value)
		if told || worded || s.failing(path) {
			return true
		}
	}
	return false
}

// Done reports whether the status says that no pod need be running.
func (s Status) Done() bool {
	for path, value := range s {
		if kind, ok := condition(path); ok && value == "True" {
			value = kind
		}
		if isState(path, value) && !isPast(path) && strings.Count(path, ".") <= 2 &&
			containsAny(value, "succe", "complete", "finished", "done", "released", "terminated", "suspended", "stopped", "paused") {
			return true
		}
	}
	return false
}

// HasState reports whether the status has a phase or a condition.
func (s Status) HasState() bool {
	for path, value := range s {
		if isState(path, value) {
			return true
		}
	}
	return false
}

// Unready reports whether the status says that some of so many pods do not work.
// A count that another version has and this one omits is zero.
func (s Status) Unready(pods int, versions []Status) bool {
	for path, value := range s {
		kind, ok := condition(path)
		if ok && value != "True" && containsAny(kind, "ready", "available", "healthy", "running", "provisioned") && !soundsBad(kind) {
			return true
		}
		if isState(path, value) && !isPast(path) && containsAny(value, "notready", "not ready", "unready", "unavailable", "partial", "below") {
			return true
		}
	}
	for _, version := range versions {
		for path, sample := range version {
			if !containsAny(leaf(path), "ready", "available", "running", "healthy") || containsAny(leaf(path), "not", "unready", "unav", "unhe") {
				continue
			}
			count, _ := strconv.Atoi(s[path])
			if _, err := strconv.Atoi(sample); err == nil && count < pods || (sample == "true" || sample == "false") && s[path] != "true" {
				return true
			}
		}
	}
	return false
}

// HasNews reports whether the status differs from an earlier one in anything but
// times, and a phase that moves on as it would if all were well.
func (s Status) HasNews(earlier Status) bool {
	for path := range earlier {
		if _, kept := s[path]; !kept {
			return true
		}
	}
	for path, value := range s {
		was := strings.ToLower(earlier[path])
		starting := slices.Contains([]string{"", "new", "pending", "submitted"}, was)
		movedOn := starting && isState(path, value) && slices.Contains([]string{"submitted", "running"}, strings.ToLower(value))
		if value != earlier[path] && !movedOn && (!IsTimestamp(value) || !IsTimestamp(earlier[path])) {
			return true
		}
	}
	return false
}

// states returns the phases that the status names, past ones included.
func (s Status) states() map[string]bool {
	states := map[string]bool{}
	for path, value := range s {
		if _, ok := condition(path); !ok && isState(path, value) {
			states[value] = true
		}
	}
	return states
}
