package trace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/squall/squall/sim/trace"
)

func TestMatchCall(t *testing.T) {
	call := &trace.Call{
		Process: "operator-1", Verb: "patch", Subresource: "status", Labels: map[string]string{"role": "worker"},
		Ref: trace.Ref{Resource: "pods", Namespace: "jobs", Name: "web-0"},
	}
	for _, m := range []trace.Match{
		{}, {Process: "operator*"}, {Verb: "patch"}, {Verb: "write"}, {Resource: "pods"}, {Resource: "pods/status"},
		{Namespace: "jobs"}, {Name: "web-*"}, {Labels: map[string]string{"role": "worker"}},
	} {
		assert.True(t, m.Call(call), m.String())
	}
	for _, m := range []trace.Match{
		{Process: "operator"}, {Verb: "update"}, {Resource: "pod"}, {Resource: "pods/log"}, {Namespace: "default"}, {Name: "web"},
		{Name: "web-["}, {Labels: map[string]string{"role": "head"}}, {Labels: map[string]string{"absent": ""}}, {Verb: "patch", Name: "db-*"},
	} {
		assert.False(t, m.Call(call), m.String())
	}
	for _, verb := range []string{"get", "list", "watch"} {
		assert.False(t, trace.Match{Verb: "write"}.Call(&trace.Call{Verb: verb}), verb)
	}
}

func TestMatchObjectIgnoresProcessAndVerb(t *testing.T) {
	m := trace.Match{Process: "other", Verb: "delete", Resource: "pods"}
	assert.True(t, m.Object(trace.Ref{Resource: "pods"}, nil))
	assert.False(t, m.Object(trace.Ref{Resource: "nodes"}, nil))
}

func TestMatchString(t *testing.T) {
	assert.Equal(t, "anything", trace.Match{}.String())
	m := trace.Match{Process: "operator", Verb: "create", Resource: "pods", Namespace: "default", Name: "web-*", Labels: map[string]string{"b": "2", "a": "1"}}
	assert.Equal(t, "operator create pods/web-* a=1 b=2", m.String())
}
