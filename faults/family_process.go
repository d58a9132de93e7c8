package faults

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/trace"
)

// strikeProcess hits one selected process: an operator if any is selected, and
// of those the last to have written, which among replicas is the leader, or with Standby another. Clients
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
		leader := in.lastWriter(names)
		if !in.Standby {
			return leader, true
		}
		if at := slices.IndexFunc(names, func(name string) bool { return name != leader }); at >= 0 {
			return names[at], true
		}
	}
	return "", false
}

func (in *injection) lastWriter(names []string) string {
	for _, e := range slices.Backward(in.trace.Events) {
		if e.Type == trace.Write && slices.Contains(names, e.Process) {
			return e.Process
		}
	}
	return names[0]
}

// lasting words the length of the window for a story.
func (in *injection) lasting() string {
	if in.For == 0 {
		return "until healed"
	}
	return "for " + short(in.For)
}

// longAbsence outlasts a pod's grace and a lease.
const longAbsence = 40 * time.Second

// andStandby aims a fault at an operator and, if it has replicas, at one that does not lead.
func andStandby(s aim.Site, f Fault) (first, later []Fault) {
	f = from(s.Moment, f)
	f.Match = s.Match
	if s.Replicas < 2 {
		return list(f), nil
	}
	standby := f
	standby.Standby = true
	return list(f), list(standby)
}
