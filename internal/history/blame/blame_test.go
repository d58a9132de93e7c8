package blame

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/squall/squall/sim/trace"
)

func TestFair(t *testing.T) {
	all := []trace.Violation{{Invariant: "converges"}, {Invariant: "no-crash"}}
	after := func(events ...*trace.Event) *trace.Trace { return &trace.Trace{Events: events} }
	exec := &trace.Event{Type: trace.Unmodelled, Message: "exec"}
	hang := &trace.Event{Type: trace.Unmodelled, Name: trace.UnmodelledHang}
	tolerated := func(feature string) bool { return feature == "exec" }

	assert.Equal(t, all, Fair(after(&trace.Event{Type: trace.Note}), all, nil))
	assert.Empty(t, Fair(after(exec), all, nil))
	assert.Equal(t, all, Fair(after(exec), all, tolerated))
	assert.Empty(t, Fair(after(exec, &trace.Event{Type: trace.Unmodelled, Message: "logs"}), all, tolerated))
	assert.Equal(t, []trace.Violation{{Invariant: "no-crash"}}, Fair(after(hang), all, nil))
	assert.Empty(t, Fair(after(exec, hang), all, nil))
}
