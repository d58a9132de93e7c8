package invariants

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

func TestStandsAlone(t *testing.T) {
	binding := func(subject string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: tracetest.Meta("shared", nil, "for", "web"), Data: map[string]string{"user": subject}}
	}
	lone := servedWidget(1, "{phase: Succeeded}", time.Minute, func(b *tracetest.Builder, _ *unstructured.Unstructured) { b.Put(theOperator, binding("web")) })
	after := func(first, then func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			first(b)
			then(b)
		}
	}
	predecessor := func(b *tracetest.Builder) { b.Delete(trace.User, applyWidget(b, "web")) }
	neighbour := func(b *tracetest.Builder) { applyWidget(b, "other") }
	sharing := func(user string) func(*tracetest.Builder) {
		return servedWidget(1, "{phase: Succeeded}", pastEveryDeadline, func(b *tracetest.Builder, _ *unstructured.Unstructured) { b.Put(theOperator, binding(user)) })
	}
	cases := []traceCase{
		{name: "inherits a result", run: after(predecessor, servedWidget(0, "{phase: Succeeded}", pastEveryDeadline)), violation: "without ever having pods"},
		{name: "inherits a wait", run: after(predecessor, servedWidget(0, "{phase: Pending}", pastEveryDeadline)), violation: "Pending, against Succeeded"},
		{name: "starts afresh", run: after(predecessor, lone)},
		{name: "waits for a neighbour", run: after(neighbour, servedWidget(0, "{phase: Pending}", pastEveryDeadline))},
		{name: "loses a child to a neighbour", run: after(neighbour, sharing("other")), violation: "shares configmaps/shared with a neighbour"},
		{name: "shares a child that serves it", run: after(neighbour, sharing("web"))},
	}
	for i := range cases {
		cases[i].recipe, cases[i].references = alone, against(lone)
	}
	runTraceCases(t, "stands-alone", cases)
}

func TestAloneKeepsTheLastLife(t *testing.T) {
	key, web, edit := scenarios.Step{Apply: "Secret/key"}, scenarios.Step{Apply: "Widget/web"}, scenarios.Step{Edit: "Widget/web"}
	lone, applies := alone.Derive(scenarios.Scenario{Steps: []scenarios.Step{key, web, edit, {Delete: "Widget/web"}, web, {Apply: "Widget/other"}}})
	assert.True(t, applies)
	assert.Equal(t, []scenarios.Step{key, web}, lone.Steps)
	_, applies = alone.Derive(scenarios.Scenario{Steps: []scenarios.Step{key, web, edit, web}})
	assert.False(t, applies)
}
