package fields

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func widget(status string) trace.Object {
	return tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "web"), "status", status)
}

func TestAFailureIsReadByWholeWords(t *testing.T) {
	for status, failed := range map[string]bool{
		`{conditions: [{type: FailoverReady, status: "True"}]}`:                   false,
		`{conditions: [{type: Failed, status: "False"}]}`:                         false,
		`{conditions: [{type: Ready, status: "False", reason: FailoverPending}]}`: false,
		`{applicationState: {state: INVALIDATING}}`:                               false,
		`{failoverTarget: b, errorCount: 0}`:                                      false,
		`{conditions: [{type: ReplicaFailure, status: "True"}]}`:                  true,
		`{conditions: [{type: Ready, status: "False", reason: ErrImagePull}]}`:    true,
		`{applicationState: {state: SUBMISSION_FAILED}}`:                          true,
		`{phase: DriverStartTimedOut}`:                                            true,
		`{phase: CrashLoopBackOff}`:                                               true,
		`{lastError: refused}`:                                                    true,
	} {
		assert.Equal(t, failed, len(StatusOf(widget(status)).Complaints()) > 0, status)
	}
}

func TestNewMarks(t *testing.T) {
	before := widget(`{phase: Pending, conditions: [{type: Bound, status: "True"}, {type: Ready, status: "False"}]}`)
	after := widget(`{phase: Running, replicas: 2, lastState: Pending, conditions: [{type: Bound, status: "True"}, {type: Ready, status: "True"}]}`)
	assert.Equal(t, []string{"phase=Running", "Ready=True"}, NewMarks(after, before))
	assert.Equal(t, []string{"phase=Pending", "Bound=True", "Ready=False"}, NewMarks(before, nil))
}
