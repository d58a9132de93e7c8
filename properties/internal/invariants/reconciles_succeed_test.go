package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

// retrying does something on a work queue's back-off, until a time has passed.
func retrying(b *tracetest.Builder, d time.Duration, attempt func()) {
	for wait := firstBackOff; d > 0; wait = min(2*wait, longestBackOff) {
		attempt()
		b.Wait(min(wait, d))
		d -= wait
	}
}

func TestReconcilesSucceed(t *testing.T) {
	logError := func(b *tracetest.Builder, message string) func() {
		return func() {
			b.Add(trace.Event{Type: trace.Log, Name: "error", Process: theOperator, Message: message, Fields: map[string]string{"name": "web", "namespace": "default"}})
		}
	}
	failing := func(message string, d, then time.Duration, before ...func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			applyWidget(b, "web")
			for _, step := range before {
				step(b)
			}
			b.Heal()
			retrying(b, d, logError(b, message))
			b.Wait(then)
		}
	}
	const locked = reconcileError + ": the ledger is locked"
	withdrawn := func(b *tracetest.Builder) {
		key := &corev1.Secret{ObjectMeta: tracetest.Meta("key", nil)}
		b.Put(trace.User, key)
		b.Step("delete")
		b.Delete(trace.User, key)
	}
	edited := func(spec string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Step("edit")
			b.Put(trace.User, tracetest.Set(applyWidget(b, "other"), "spec", spec))
		}
	}
	runTraceCases(t, "reconciles-succeed", []traceCase{
		{name: "for ever", run: failing(locked, time.Hour, 0), violation: "to reconcile widgets/web: the ledger is locked"},
		{name: "in a work queue of its own", run: failing("sync failed", time.Hour, 0), violation: "sync failed"},
		{name: "too soon to say", run: failing(locked, time.Minute, 0), undecided: true},
		{name: "for a while", run: failing(locked, time.Minute, time.Hour)},
		{name: "a few times", run: failing(locked, 20*time.Millisecond, time.Second)},
		{name: "for want of what the user deleted", run: failing(locked, time.Hour, 0, withdrawn), warning: "the ledger is locked"},
		{name: "over a blank item", run: failing(locked, time.Hour, 0, edited("{sinks: [{}]}")), warning: "the ledger is locked"},
		{name: "over an item that says something", run: failing(locked, time.Hour, 0, edited("{sinks: [{level: 1}], tuning: {}}")), violation: "the ledger is locked"},
		{name: "a poll that complains", warning: "keeps logging an error", run: func(b *tracetest.Builder) {
			applyWidget(b, "web")
			b.Heal()
			for range 60 {
				b.Wait(time.Minute)
				logError(b, "no metrics")()
			}
		}},
	})
}
