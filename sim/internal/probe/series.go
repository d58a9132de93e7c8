package probe

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/squall/squall/sim/trace"
)

// Vector is a metric with labels, the only kind whose series can grow in number.
type Vector interface {
	prometheus.Collector
	Reset()
}

var libraryMetrics = []string{"controller_runtime_", "workqueue_", "rest_client_", "leader_election_", "certwatcher_"}

// Vectors returns the operator's own vectors in a registry. Gather would not do: it
// also runs the collectors that read the real process, and resets nothing.
func Vectors(registerer prometheus.Registerer) []Vector {
	registry, ok := registerer.(*prometheus.Registry)
	if !ok {
		return nil
	}
	field := reflect.ValueOf(registry).Elem().FieldByName("collectorsByID")
	if !field.IsValid() || field.Type() != reflect.TypeFor[map[uint64]prometheus.Collector]() {
		return nil
	}
	var vectors []Vector
	for _, collector := range *(*map[uint64]prometheus.Collector)(field.Addr().UnsafePointer()) {
		if vector, ok := collector.(Vector); ok && !isLibraryMetric(metricName(vector)) {
			vectors = append(vectors, vector)
		}
	}
	return vectors
}

// Series counts the series of each vector that has any, sorted by name.
func Series(vectors []Vector) []trace.Probe {
	var probes []trace.Probe
	for _, vector := range vectors {
		metrics := make(chan prometheus.Metric, 64)
		go func() {
			defer close(metrics)
			vector.Collect(metrics)
		}()
		size := 0
		for range metrics {
			size++
		}
		if size > 0 {
			probes = append(probes, trace.Probe{Kind: trace.ProbeSeries, Path: metricName(vector), Size: size})
		}
	}
	slices.SortFunc(probes, func(a, b trace.Probe) int { return cmp.Compare(a.Path, b.Path) })
	return probes
}

func isLibraryMetric(name string) bool {
	return slices.ContainsFunc(libraryMetrics, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func metricName(vector Vector) string {
	descriptions := make(chan *prometheus.Desc, 64)
	vector.Describe(descriptions)
	if len(descriptions) == 0 {
		return reflect.TypeOf(vector).String()
	}
	return reflect.ValueOf(<-descriptions).Elem().FieldByName("fqName").String()
}
