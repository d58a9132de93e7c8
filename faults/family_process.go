package faults

import (
	"slices"

	"github.com/squall/squall/internal/glob"
	"github.com/squall/squall/sim/trace"
)

// strikeProcess hits one selected process: an operator if any is selected, and
// of those the last to have written, which among replicas is the leader. Clients
// and containers are hit only if the match names a process.
func (in *injection) strikeProcess(hit func(process string) bool) {
	started := func(e *trace.Event) bool { return e.Type == trace.Process && e.Name == trace.ProcessStarted }
	in.strike(in.Every, started, func() bool {
		process, ok := in.selectedProcess()
		if ok = ok && hit(process); ok {
			in.hits++
		}
		return ok
	})
}

func (in *injection) selectedProcess() (string, bool) {
	roles := []trace.Role{trace.RoleOperator}
	if in.Match.Process != "" {
		roles = append(roles, trace.RoleClient, trace.RoleContainer)
	}
	for _, role := range roles {
		names := slices.DeleteFunc(slices.Clone(in.world.Running(role)), func(name string) bool { return !glob.Selects(in.Match.Process, name) })
		if len(names) == 0 {
			continue
		}
		for _, e := range slices.Backward(in.trace.Events) {
			if e.Type == trace.Write && slices.Contains(names, e.Process) {
				return e.Process, true
			}
		}
		return names[0], true
	}
	return "", false
}

// lasting words the length of the window for a story.
func (in *injection) lasting() string {
	if in.For == 0 {
		return "until healed"
	}
	return "for " + short(in.For)
}

// operator aims a fault at an operator, at any moment.
func (d *draw) operator(kind string) (Fault, bool) {
	if len(d.operators) == 0 {
		return Fault{}, false
	}
	return d.anyMoment().fault(kind, trace.Match{Process: oneOf(d, d.operators...)}), true
}
