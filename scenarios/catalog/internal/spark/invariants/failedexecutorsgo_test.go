package invariants

import (
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func TestFailedExecutorsGo(t *testing.T) {
	failure := func(keepsPods string, then func(*story, *corev1.Pod)) func(*story) {
		return func(s *story) {
			s.startDriver(facts.KeyKeepsPods, keepsPods)
			pod := s.executorPod("1", corev1.PodFailed)
			s.driverSays(facts.ExecutorFailed, facts.KeyExecutor, "1", facts.KeyPod, pod.Name)
			then(s, pod)
			s.Wait(10 * time.Minute)
		}
	}
	refused := func(s *story, pod *corev1.Pod) {
		s.Call(trace.Call{Process: driverProcess, Verb: "delete", Ref: tracetest.RefOf(pod)}, trace.Reply{Code: http.StatusInternalServerError})
	}
	judge(t, "failed-executors-go", []verdict{
		{"left", "pi-0-exec-1 in place", failure("false", func(*story, *corev1.Pod) {})},
		{"tried once", "pi-0-exec-1 in place", failure("false", refused)},
		{"kept on purpose", "", failure("true", func(*story, *corev1.Pod) {})},
		{"deleted", "", failure("false", func(s *story, pod *corev1.Pod) { s.Delete(driverProcess, pod) })},
		{"the driver ended", "", failure("false", func(s *story, _ *corev1.Pod) { s.Exit(driverProcess, 11, "") })},
		{"the driver is paused", "", failure("false", func(s *story, _ *corev1.Pod) { s.Process(driverProcess, trace.ProcessPaused) })},
		{"deleted after an outage", "", failure("false", func(s *story, pod *corev1.Pod) {
			for range 10 {
				refused(s, pod)
				s.Wait(time.Minute)
			}
			s.Delete(driverProcess, pod)
		})},
	})
}
