package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func TestClientWaits(t *testing.T) {
	finishAfter := func(then func(*story)) func(*story) {
		return func(s *story) { s.startDriver(); then(s); s.says("spark-submit", facts.ClientFinished) }
	}
	phase := func(phase corev1.PodPhase) func(*story) {
		return finishAfter(func(s *story) { s.driver.Status.Phase = phase; s.Put("kubelet", s.driver) })
	}
	judge(t, "client-waits", []verdict{
		{"running", "was Running", phase(corev1.PodRunning)},
		{"pending", "was Pending", phase(corev1.PodPending)},
		{"ended only later", "was Running", func(s *story) { phase(corev1.PodRunning)(s); s.Wait(time.Second); s.Delete(trace.User, s.driver) }},
		{"succeeded", "", phase(corev1.PodSucceeded)},
		{"failed", "", phase(corev1.PodFailed)},
		{"replaced by a namesake", "", finishAfter(func(s *story) { s.Delete(trace.User, s.driver); s.Put(trace.User, tracetest.Pod(s.driver.Name, nil)) })},
	})
}
