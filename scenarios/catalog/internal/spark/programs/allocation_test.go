package programs_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	k8stesting "k8s.io/client-go/testing"
)

const longJob = "model.taskDuration=10h "

func TestStartupFailures(t *testing.T) {
	exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	var (
		initError = corev1.PodStatus{Phase: corev1.PodFailed, InitContainerStatuses: []corev1.ContainerStatus{{State: exited}}}
		crashLoop = corev1.PodStatus{Phase: corev1.PodPending, InitContainerStatuses: []corev1.ContainerStatus{{State: waiting("CrashLoopBackOff"), LastTerminationState: exited}}}
		noImage   = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{State: waiting("ImagePullBackOff")}}}
		noNode    = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}}
		sidecar   = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "sidecar", State: exited}}}
		stuck     = corev1.PodStatus{Phase: corev1.PodPending}
	)
	first := func(id string) bool { return id == "1" }
	others := func(id string) bool { return id != "1" }
	all := func(string) bool { return true }
	const whole, unexplained = "running=2 reason= ", "running=1 reason= "
	for _, c := range []struct {
		name, defect, conf string
		status             corev1.PodStatus
		hits               func(id string) bool
		code, pods         int
		last               string
		facts              counts
	}{
		{name: "init error", status: initError, hits: first, code: stillGoing, pods: 2, last: whole, facts: counts{"executor-failed reason=init-container": 1}},
		{name: "crash loop", status: crashLoop, hits: first, code: stillGoing, pods: 2, last: whole, facts: counts{"executor-failed reason=init-container": 1}},
		{name: "no image", status: noImage, hits: first, code: stillGoing, pods: 2, last: whole, facts: counts{"executor-failed reason=image-pull": 1}},
		{name: "no node", status: noNode, hits: first, code: stillGoing, pods: 2, last: whole, facts: counts{"executor-failed reason=unschedulable": 1}},
		{name: "sidecar", status: sidecar, hits: first, code: stillGoing, pods: 2, last: whole, facts: counts{"executor-failed reason=exited": 1}},
		{name: "stuck", status: stuck, hits: first, code: stillGoing, pods: 2, last: whole, facts: counts{"executor-failed reason=starting": 1}},
		{name: "kept on request", conf: "kubernetes.executor.deleteOnTermination=false", status: initError, hits: first, code: stillGoing, pods: 3, last: whole},
		{name: "degraded", status: initError, hits: others, code: stillGoing, pods: 1, last: "running=1 reason=failure-limit ", facts: counts{"executor-failed": 5}},
		{name: "none left", status: initError, hits: all, code: 11, facts: counts{"application-aborted running=0 minimum=1": 1}},
		{name: "below the minimum", conf: "dynamicAllocation.minExecutors=2", status: noNode, hits: others, code: 11, facts: counts{"application-aborted running=1 minimum=2": 1}},
		{name: "failures expire", conf: "executor.failuresValidityInterval=1min", status: noNode, hits: all, code: stillGoing, pods: 2},
		{defect: "init-error-unseen", status: initError, hits: first, code: stillGoing, pods: 2, last: unexplained},
		{defect: "init-error-as-phase", status: crashLoop, hits: first, code: stillGoing, pods: 2, last: unexplained},
		{defect: "pending-forever", status: noImage, hits: first, code: stillGoing, pods: 2, last: unexplained},
		{defect: "failed-pods-pile-up", status: initError, hits: others, code: stillGoing, pods: 36},
		{defect: "abort-while-healthy", status: initError, hits: others, code: 11, facts: counts{"application-aborted running=1 minimum=1": 1}},
		{defect: "idle-at-limit", status: initError, hits: all, code: stillGoing, last: "running=0 reason= "},
	} {
		t.Run(c.name+c.defect, func(t *testing.T) {
			simulate(t, c.defect, func(w *world) {
				w.sabotage = func(id string) *corev1.PodStatus {
					if c.hits(id) {
						return &c.status
					}
					return nil
				}
				w.runDriver(longJob + c.conf)
				w.advance(30*time.Minute + 20*time.Second)
				w.expect(c.facts)
				require.Equal(t, c.code, w.process("driver").code)
				require.Equal(t, c.pods, len(w.pods()))
				statuses := w.find("executor-status")
				require.Contains(t, statuses[len(statuses)-1].text, c.last)
			})
		})
	}
}

func TestBatches(t *testing.T) {
	simulate(t, "", func(w *world) {
		w.runDriver(longJob + "executor.instances=5 kubernetes.allocation.batch.size=2 kubernetes.allocation.batch.delay=10s")
		w.advance(5 * time.Second)
		for _, want := range []int{2, 4, 5, 5} {
			require.Equal(t, want, w.requests("create"))
			w.advance(10 * time.Second)
		}
	})
}

// failTwice answers the first two requests of a verb with fault.
func (w *world) failTwice(verb string, fault func(k8stesting.Action) error) {
	left := 2
	w.client.PrependReactor(verb, "pods", func(action k8stesting.Action) (bool, runtime.Object, error) {
		if left--; left < 0 {
			return false, nil, nil
		}
		return true, nil, fault(action)
	})
}

func (w *world) loseReply(action k8stesting.Action) error {
	return errors.Join(w.admit(action.(k8stesting.CreateAction).GetObject().(*corev1.Pod)), errors.New("connection reset"))
}

func TestAllocationSurvivesTheAPIServer(t *testing.T) {
	brokenWatch := func(events ...runtime.Object) func(*world) {
		return func(w *world) {
			w.client.PrependWatchReactor("pods", func(k8stesting.Action) (bool, watch.Interface, error) {
				stream := watch.NewRaceFreeFake()
				for _, status := range events {
					stream.Error(status)
				}
				stream.Stop()
				return true, stream, nil
			})
		}
	}
	for name, fault := range map[string]func(*world){
		"no fault":       func(*world) {},
		"lost replies":   func(w *world) { w.failTwice("create", w.loseReply) },
		"watches close":  brokenWatch(),
		"watches expire": brokenWatch(&apierrors.NewResourceExpired("too old").ErrStatus),
		"server errors": func(w *world) {
			for _, verb := range []string{"create", "list", "delete"} {
				w.failTwice(verb, func(k8stesting.Action) error { return apierrors.NewServiceUnavailable("down") })
			}
		},
		"a namesake's pod is in the way": func(w *world) {
			require.NoError(w.t, w.client.Tracker().Add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Name: "pi-exec-1", Namespace: ns, Labels: map[string]string{"spark-app-selector": "pi", "spark-role": "executor", "spark-exec-id": "1"},
			}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "", func(w *world) {
				fault(w)
				w.runDriver(longJob)
				w.advance(5 * time.Minute)
				w.delete("pi-exec-2")
				w.advance(5 * time.Minute)
				w.expect(counts{"executor-registered": 3, "executor-lost": 1, "executor-failed": 0})
				require.Len(t, slices.DeleteFunc(w.pods(), func(pod corev1.Pod) bool { return pod.OwnerReferences == nil }), 2)
			})
		})
	}
}
