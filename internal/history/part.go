package history

import "github.com/squall/squall/sim/trace"

// Prefix returns the run as it was after its first n events, which it shares with t.
func Prefix(t *trace.Trace, n int) *trace.Trace {
	prefix := &trace.Trace{Seed: t.Seed, Exact: t.Exact, Start: t.Start, Events: make([]*trace.Event, 0, n)}
	for _, e := range t.Events[:n] {
		prefix.Append(e)
	}
	return prefix
}
