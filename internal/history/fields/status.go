package fields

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
func StatusOf(object trace.Object) Status { return Status(Of(object, "status")) }

// Condition returns the type of the condition whose status is at path.
func Condition(path string) (string, bool) {
	rest, ok := strings.CutSuffix(path, "].status")
	_, kind, found := strings.Cut(rest, "onditions[")
	return kind, ok && found
}

// IsState reports whether a field is a phase or the status of a condition.
func IsState(path, value string) bool {
	return value != "" && !HasDigit(value) && len(value) <= 48 &&
		HasAnySuffix(Leaf(path), "phase", "state", "status", "summary", "result", "outcome", "health", "stage")
}

// IsPast reports whether a field records how things came about, not how they are.
func IsPast(path string) bool { return ContainsAny(path, "history", ".previous", ".last") }

// Done reports whether the status says that no pod need be running.
func (s Status) Done() bool {
	for path, value := range s {
		if kind, ok := Condition(path); ok && value == "True" {
			value = kind
		}
		if IsState(path, value) && !IsPast(path) && strings.Count(path, ".") <= 2 &&
			ContainsAny(value, "succe", "complete", "finished", "done", "released", "terminated", "suspended", "stopped", "paused") {
			return true
		}
	}
	return false
}

// HasState reports whether the status has a phase or a condition.
func (s Status) HasState() bool {
	for path, value := range s {
		if IsState(path, value) {
			return true
		}
	}
	return false
}

// Unready reports whether the status says that some of so many pods do not work.
// A count that another version has and this one omits is zero.
func (s Status) Unready(pods int, versions []Status) bool {
	for path, value := range s {
		kind, ok := Condition(path)
		if ok && value != "True" && ContainsAny(kind, "ready", "available", "healthy", "running", "provisioned") && !soundsBad(kind) {
			return true
		}
		if IsState(path, value) && !IsPast(path) && ContainsAny(value, "notready", "not ready", "unready", "unavailable", "partial", "below") {
			return true
		}
	}
	for _, version := range versions {
		for path, sample := range version {
			if !ContainsAny(Leaf(path), "ready", "available", "running", "healthy") || ContainsAny(Leaf(path), "not", "unready", "unav", "unhe") {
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
		movedOn := starting && IsState(path, value) && slices.Contains([]string{"submitted", "running"}, strings.ToLower(value))
		if value != earlier[path] && !movedOn && (!IsTimestamp(value) || !IsTimestamp(earlier[path])) {
			return true
		}
	}
	return false
}

// States returns the phases that the status names, past ones included.
func (s Status) States() map[string]bool {
	states := map[string]bool{}
	for path, value := range s {
		if _, ok := Condition(path); !ok && IsState(path, value) {
			states[value] = true
		}
	}
	return states
}

// Reached reports whether one field says that the object is ready or has succeeded.
func Reached(path, value string) bool {
	if kind, ok := Condition(path); ok {
		return value == "True" && isGoal(kind)
	}
	return IsState(path, value) && !IsPast(path) && isGoal(value)
}

func isGoal(text string) bool {
	return hasWord(text, "ready", "available", "running", "healthy", "succeeded", "complete", "completed") && !hasWord(text, "not") && !soundsBad(text)
}
