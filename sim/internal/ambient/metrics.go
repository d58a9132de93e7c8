package ambient

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/squall/squall/sim/internal/probe"
)

// globalVectors were registered outside any process, usually in an init function.
var globalVectors []probe.Vector

// GlobalVectors returns the operator's metrics that all processes share.
func GlobalVectors() []probe.Vector { return globalVectors }

// ResetGlobalVectors empties them, as the start of a real process would.
func ResetGlobalVectors() {
	for _, vector := range globalVectors {
		vector.Reset()
	}
}

// routeMetrics gives each process a registry of its own, so that a second start
// does not collide with the first, and empties what the last run left behind.
func routeMetrics() (undo func()) {
	globalVectors = slices.Concat(probe.Vectors(metrics.Registry), probe.Vectors(prometheus.DefaultRegisterer))
	ResetGlobalVectors()
	undoManager := swap[metrics.RegistererGatherer](&metrics.Registry, router{metrics.Registry, metrics.Registry})
	undoDefault := swap[prometheus.Registerer](&prometheus.DefaultRegisterer, router{prometheus.DefaultRegisterer, prometheus.DefaultGatherer})
	return func() {
		undoManager()
		undoDefault()
	}
}

type router struct {
	global prometheus.Registerer
	prometheus.Gatherer
}

func (r router) target() prometheus.Registerer {
	if tenant := Current(); tenant != nil {
		return tenant.Registry()
	}
	return r.global
}

func (r router) Register(c prometheus.Collector) error   { return r.target().Register(c) }
func (r router) MustRegister(cs ...prometheus.Collector) { r.target().MustRegister(cs...) }
func (r router) Unregister(c prometheus.Collector) bool  { return r.target().Unregister(c) }
