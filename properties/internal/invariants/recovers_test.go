package invariants

import (
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func readyPod(b *tracetest.Builder, name string, owner trace.Object) *corev1.Pod {
	pod := tracetest.Pod(name, owner)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	b.Put(theOperator, pod)
	return pod
}

func TestRecovers(t *testing.T) {
	service := func(pods, lost int, status string, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(0, status, wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			for i := range pods + lost {
				if pod := readyPod(b, "web-"+strconv.Itoa(i), widget); i < lost {
					b.Fault("pod", "pod-churn", tracetest.RefOf(pod))
					b.Delete("pod-churn", pod)
				}
			}
		})
	}
	const running = "{phase: Running}"
	cases := []traceCase{
		{name: "down for good", run: service(0, 2, running, pastEveryDeadline), violation: "has 0 pods ready, against 2"},
		{name: "never ready again", run: service(2, 1, "{phase: Pending}", pastEveryDeadline), violation: "status.phase Pending, against Running"},
		{name: "one short, and content", run: service(1, 1, running, pastEveryDeadline), warning: "has 1 pod ready"},
		{name: "replaced", run: service(2, 2, running, time.Minute)},
		{name: "says that it has failed", run: service(0, 2, "{phase: Failed}", pastEveryDeadline)},
		{name: "may yet come back", run: service(0, 2, running, time.Minute), undecided: true},
	}
	for i := range cases {
		cases[i].recipe, cases[i].references = judge.Healthy, against(service(2, 0, running, time.Minute))
	}
	runTraceCases(t, "recovers", cases)
}
