package sim

import (
	"maps"
	"reflect"
	"slices"

	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/internal/probe"
	"github.com/squall/squall/sim/trace"
)

// Probe has the maps, slices and sync.Maps reachable from pointer sized whenever the
// world settles, under paths that start with name. A [Manager]'s reconcilers and
// runnables are probed without being asked. Only operators are probed.
func (p *Process) Probe(name string, pointer any) { p.probe(name, reflect.ValueOf(pointer)) }

func (p *Process) probe(name string, root reflect.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.roots = append(p.roots, probe.Root{Name: name, Value: root})
}

// Gauge has size read whenever the world settles, for what reflection cannot
// reach. size must not block or make a request.
func (p *Process) Gauge(name string, size func() int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gauges == nil {
		p.gauges = map[string]func() int{}
	}
	p.gauges[name] = size
}

// sample relies on every goroutine being idle, which only a bubble can promise.
func (w *World) sample() {
	if w.options.Backend != Virtual || w.cutShort {
		return
	}
	w.runUntil(w.elapsed(), nil)
	var goroutines []callsite.Goroutine
	if w.deepSamples {
		goroutines = callsite.Goroutines()
	}
	for _, r := range w.roster.operators {
		if p := r.current; !p.dead {
			event := p.event(trace.Sample, "")
			event.Probes = p.memoryProbes()
			if w.deepSamples {
				event.Probes = slices.Concat(event.Probes, p.goroutineProbes(goroutines), p.seriesProbes())
			}
			w.record(event)
		}
	}
}

func (p *Process) memoryProbes() []trace.Probe {
	p.mu.Lock()
	roots, gauges := p.roots, maps.Clone(p.gauges)
	p.mu.Unlock()
	probes := probe.Collections(roots)
	for _, name := range slices.Sorted(maps.Keys(gauges)) {
		probes = append(probes, trace.Probe{Kind: trace.ProbeGauge, Path: name, Size: gauges[name]()})
	}
	return probes
}

func (p *Process) goroutineProbes(all []callsite.Goroutine) []trace.Probe {
	counts := map[string]int{}
	for _, g := range p.goroutines(all, nil) {
		if line := g.Creator(); line != "" {
			counts[line]++
		}
	}
	var probes []trace.Probe
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		probes = append(probes, trace.Probe{Kind: trace.ProbeGoroutines, Path: line, Size: counts[line]})
	}
	return probes
}

func (p *Process) seriesProbes() []trace.Probe {
	return probe.Series(slices.Concat(ambient.GlobalVectors(), probe.Vectors(tenant{p}.Registry())))
}
