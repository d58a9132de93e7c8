package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/squall/squall/internal/levers"
)

func (w *world) addDaemonSet(spec string) {
	set := &appsv1.DaemonSet{ObjectMeta: named("agent"), Spec: *decode[appsv1.DaemonSetSpec](w.t, spec)}
	set.Spec.Selector, set.Spec.Template = webSelector(), w.template("")
	w.add(daemonSetKind, set)
}

func TestDaemonSetRolloutsKeepTheirLimits(t *testing.T) {
	for strategy, leastReady := range map[string]int{"{}": 2, "{maxUnavailable: 2}": 1, "{maxSurge: 1, maxUnavailable: 0}": 3} {
		w := newWorld(t, Options{})
		w.addDaemonSet("updateStrategy: {rollingUpdate: " + strategy + "}")
		w.settle()
		from := len(w.writes)
		change(w, daemonSetKind.named("agent"), "", func(set *appsv1.DaemonSet) { set.Spec.Template.Spec.Containers[0].Image = "web:2" })
		w.settle()
		assert.Equal(t, map[string]int{"web:2": 3}, w.readyImages(), strategy)
		assert.Equal(t, leastReady, slices.Min(w.podCounts(from, podReady)), strategy)
	}
}

func TestRejectedDaemonsBackOff(t *testing.T) {
	w := newWorld(t, smallNodes("a"))
	w.obstacles[levers.Admission] = true
	w.addDaemonSet("{}")
	w.advance(time.Minute)
	assert.EqualValues(t, 7, count(w.lifeEvents(podKind), func(event string) bool { return event[0] == '+' }), "at once twice, then after 1, 2, 4, 8 and 16 s")
}

func (w *world) addRandomDaemonSet() (edit func()) {
	w.addDaemonSet("updateStrategy: " + pick(w, "{}", "{type: OnDelete}", "{rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}"))
	return func() {
		change(w, daemonSetKind.named("agent"), "", func(set *appsv1.DaemonSet) { set.Spec.Template = w.randomTemplate() })
	}
}
