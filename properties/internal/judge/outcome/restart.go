package outcome

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// AcrossRestart returns the first thing that operators changed in after, which is the run
// before and then a restart. certain is false if that may be only a record of the start, or periodic
// work. The difference's text follows "made the operator".
func AcrossRestart(before, after *Run, ignored func(path string) bool) (d *Difference, certain bool) {
	var doubtful *Difference
	for _, o := range after.Objects {
		subject := after.Subject(o)
		if subject == nil || !slices.ContainsFunc(o.Writes, func(w *trace.Event) bool { return w.Seq >= before.End() && after.IsOperator(w.Process) }) {
			continue
		}
		was := before.ByUID(o.UID)
		var changed *Difference
		var sure bool
		switch {
		case was == nil && o.Doomed == nil && !history.Finished(o.Latest()):
			var lost *trace.Event
			if earlier := before.Named(o.Ref, before.End()); earlier != nil {
				lost = earlier.LastWrite()
			}
			changed = &Difference{"create " + o.Resource, "create " + o.Ref.String(), lost}
			sure = !before.keepsReplacing(subject, o.Resource)
		case was == nil || was.Doomed != nil:
		case o.Doomed != nil:
			changed = &Difference{"delete " + o.Resource, "delete " + o.Ref.String(), was.LastWrite()}
			sure = !before.keepsReplacing(subject, o.Resource)
		default:
			changed, sure = changedField(before, after, was, o, ignored)
		}
		if sure {
			return changed, true
		}
		doubtful = cmp.Or(doubtful, changed)
	}
	return doubtful, false
}

// keepsReplacing reports whether the operator makes such children again and again by itself,
// until late in the rest. One more after a restart may then be only its timer.
func (r *Run) keepsReplacing(subject *history.Object, resource string) bool {
	rest := max(r.HealedAt(), r.lastInput)
	var times []time.Duration
	for _, o := range r.Objects {
		if of := r.Subject(o); of != nil && of.UID == subject.UID && o.Resource == resource && r.IsOperator(o.Maker()) && o.Created().At > rest {
			times = append(times, o.Created().At)
		}
	}
	return len(times) > 1 && slices.Max(times)-slices.Min(times) >= time.Minute && slices.Max(times) > (rest+r.Duration())/2
}

func changedField(before, after *Run, was, is *history.Object, ignored func(string) bool) (d *Difference, certain bool) {
	old, now := before.configuration(was), after.configuration(is)
	if after.Subject(is) == is {
		old, now = fields.Of(was.Latest(), "status"), fields.Of(is.Latest(), "status")
	}
	for _, path := range slices.Concat(now.Paths(), old.Paths()) {
		inStatus := strings.HasPrefix(path, "status.")
		if old[path] == now[path] || ignored(path) || inStatus && !statusMatters(path, old[path], now[path]) {
			continue
		}
		text := fmt.Sprintf("change %s of %s from %s to %s", path, is.Ref, shown(old[path]), shown(now[path]))
		changed := &Difference{is.Resource + " " + nameless(path), text, was.LastWrite()}
		// A time in a pod template restarts the pods. Anywhere else it may only be a note.
		if !strings.HasPrefix(path, "metadata.") && (strings.HasPrefix(path, "spec.template.") || !accidental.MatchString(now[path]) || len(now[path]) > 64) {
			return changed, true
		}
		d = cmp.Or(d, changed)
	}
	return d, false
}
