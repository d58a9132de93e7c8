package outcome

import (
	"strconv"
	"strings"

	"github.com/squall/squall/internal/history/fields"
)

// progress compares phases and conditions.
func (p Pair) progress(seq int) *Difference {
	want := p.agreed(finalStatus)
	return p.status(seq, func(path string) bool { return !fields.IsState(path, want[path]) })
}

func (p Pair) status(seq int, ignored func(string) bool) *Difference {
	state := p.Subject.At(seq)
	if state == nil {
		return nil
	}
	got, want := fields.Of(state, "status"), p.agreed(finalStatus)
	for _, path := range want.Paths() {
		if got[path] != want[path] && !ignored(path) && statusMatters(path, got[path], want[path]) && !p.skipped(path, fields.Status(got)) {
			d := differs(p.Subject, path, got[path], want[path])
			// To be stuck in one phase and in another are two bugs.
			if _, isCondition := fields.Condition(path); !isCondition && fields.IsState(path, got[path]) {
				d.Cause += "=" + got[path]
			}
			return d
		}
	}
	return nil
}

// skipped reports whether the reference set a condition while its pods worked, and the subject's
// work is done too. An operator that was held up may find it so before it could tell of that stage.
func (p Pair) skipped(path string, got fields.Status) bool {
	if _, isCondition := fields.Condition(path); !isCondition || !got.Done() || p.endOfWork() == nil {
		return false
	}
	reference := p.References[0]
	end := reference.endOfWork()
	return end != nil && fields.StatusOf(reference.Subject.At(end.Seq))[path] == finalStatus(reference)[path]
}

// statusMatters leaves out what a status may rightly record of the road taken.
func statusMatters(path, got, want string) bool {
	_, isCondition := fields.Condition(path)
	_, notNumber := strconv.Atoi(want)
	switch {
	case fields.IsPast(path) || strings.Contains(path, "[#"):
		return false
	case isCondition:
		return got != "" || want == "True"
	case strings.Contains(path, "onditions[") || isIncidental(path, want):
		return false
	case got == "":
		// Deeper down, a key may be the name of a child.
		shallow := strings.Count(path, ".") <= 2 && !strings.Contains(path, "[") && !fields.HasDigit(path)
		return shallow && want != "0" && want != "false"
	case notNumber == nil:
		return fields.ContainsAny(fields.Leaf(path), "replica", "ready", "available", "size", "member", "worker", "active", "running", "succeeded")
	default:
		return fields.IsState(path, want) || want == "true" || want == "false"
	}
}

func isIncidental(path, value string) bool {
	return fields.IsTimestamp(value) || fields.ContainsAny(fields.Leaf(path), "time", "message", "reason", "generation", "retr", "attempt", "restart")
}

// failure finds a failure that the references do not have. One in the subject's
// history counts only if it took the place of a state that they reached.
func (p Pair) failure(seq int, ignored func(string) bool) *Difference {
	got, want := fields.StatusOf(p.Subject.At(seq)), fields.Status(p.agreed(finalStatus))
	reached, missed := got.States(), false
	for state := range want.States() {
		missed = missed || !reached[state] && fields.ContainsAny(state, "succe", "complete", "finished")
	}
	for _, path := range p.reader.failures(p.Subject.Ref, got).Paths() {
		if (got.Failing(path) || p.reader.stated != nil) && (missed || !fields.IsPast(path)) && !ignored(path) {
			d := differs(p.Subject, path, got[path], want[path])
			d.Cause = strings.TrimSpace(p.Subject.Resource + " failed " + p.lastSoundPhase())
			return d
		}
	}
	return nil
}

// lastSoundPhase tells one way to fail from another. It is "" for an object that failed at once.
func (s Side) lastSoundPhase() (phase string) {
	for _, write := range s.Subject.Writes {
		if s.reader.Failed(s.Subject.Ref, write.Change.Object) {
			break
		}
		phase = fields.Phase(write.Change.Object)
	}
	return phase
}

// missingStamp finds a time, such as that of completion, that every reference's status has and this one lacks.
func (p Pair) missingStamp(seq int, ignored func(string) bool) *Difference {
	got, want := fields.Of(p.Subject.At(seq), "status"), p.always(finalStatus)
	for _, path := range want.Paths() {
		if got[path] == "" && fields.IsTimestamp(want[path]) && strings.Count(path, ".") == 1 && !fields.IsPast(path) && !ignored(path) {
			return differs(p.Subject, path, "", "a time")
		}
	}
	return nil
}
