package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestATestPrintsNoSecret(t *testing.T) {
	const password = "correct-horse-battery"
	b := tracetest.New()
	b.Put(trace.User, &corev1.Secret{ObjectMeta: tracetest.Meta("db", nil), Data: map[string][]byte{"key": []byte(password)}})
	b.Add(trace.Event{Type: trace.Process, Process: tracetest.Operator, Name: trace.ProcessPanicked, Message: "bad " + password, Stack: "at " + password})
	b.Add(trace.Event{Type: trace.Unmodelled, Message: "exec of " + password})
	b.Add(trace.Event{Type: trace.Note, Message: "saw " + password})
	failures, notes := remarksOn(b.Trace())
	assert.Equal(t, []string{"operator panicked: bad REDACTED0001\nat REDACTED0001", "inconclusive: not modelled: exec of REDACTED0001"}, failures)
	assert.Equal(t, []string{"note: saw REDACTED0001"}, notes)
}
