package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func TestExecutorTarget(t *testing.T) {
	status := func(s *story, running, reason string, lasts time.Duration) {
		s.driverSays(facts.ExecutorStatus, facts.KeyTarget, "2", facts.KeyRunning, running, facts.KeyReason, reason)
		s.Wait(lasts)
	}
	driving := func(then func(*story)) func(*story) { return func(s *story) { s.startDriver(); s.Heal(); then(s) } }
	judge(t, "executor-target", []verdict{
		{"idle", "neither asked for more nor ended", driving(func(s *story) { status(s, "0", "", 3*time.Minute) })},
		{"pending", "pi-0-exec-1 stayed Pending", driving(func(s *story) {
			s.executorPod("1", corev1.PodPending)
			status(s, "1", "", 3*time.Minute)
			status(s, "2", "", 0)
		})},
		{"failed init container", "init container mesh of pi-0-exec-1", driving(func(s *story) {
			pod := s.executorPod("1", corev1.PodFailed)
			pod.Status.InitContainerStatuses = []corev1.ContainerStatus{
				{Name: "mesh", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}},
			}
			s.Put("kubelet", pod)
			status(s, "1", "", 3*time.Minute)
		})},
		{"backing off for ever", "only said backing-off", driving(func(s *story) { status(s, "0", facts.ShortBackingOff, time.Hour) })},
		{"at its target", "", driving(func(s *story) { status(s, "2", "", time.Hour) })},
		{"explained", "", driving(func(s *story) { status(s, "1", facts.ShortFailureLimit, time.Hour) })},
		{"backing off for a while", "", driving(func(s *story) { status(s, "0", facts.ShortBackingOff, 5*time.Minute); status(s, "2", "", time.Hour) })},
		{"briefly silent", "", driving(func(s *story) { status(s, "0", "", time.Minute); status(s, "2", "", time.Hour) })},
		{"killed", "", driving(func(s *story) {
			status(s, "0", "", time.Minute)
			s.Process(driverProcess, trace.ProcessKilled)
			s.Wait(time.Hour)
		})},
		{"too early to say", "", driving(func(s *story) { status(s, "0", "", time.Minute) })},
	})
}
