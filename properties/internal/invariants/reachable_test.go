package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func TestReachable(t *testing.T) {
	role := func(name string) map[string]string { return map[string]string{"role": name} }
	admits := func(from string) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{ObjectMeta: tracetest.Meta("from-"+from, nil), Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: role("worker")},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{MatchLabels: role(from)}}}}},
		}}
	}
	guarded := func(wait time.Duration, then ...func(*tracetest.Builder, *corev1.Pod)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			driver := tracetest.Pod("driver", nil, "role", "driver", "app", "a")
			b.Put(theOperator, admits("master"))
			b.Put(theOperator, tracetest.Pod("worker", nil, "role", "worker", "app", "b"))
			b.Put(theOperator, driver)
			for _, step := range then {
				step(b, driver)
			}
			healAndWait(b, wait)
		}
	}
	finishes := func(b *tracetest.Builder, driver *corev1.Pod) { b.Delete(theOperator, driver) }
	opens := func(b *tracetest.Builder, _ *corev1.Pod) { b.Put(theOperator, admits("driver")) }
	rules := judge.Rules{Flows: []judge.Flow{{From: role("driver"), To: role("worker"), Port: 7078}}}
	const blocked = "the NetworkPolicy default/from-master stops pods/driver from reaching pods/worker on port 7078"
	runTraceCases(t, "reachable", []traceCase{
		{name: "never dialled", rules: rules, run: guarded(pastEveryDeadline), violation: blocked},
		{name: "short-lived pod", rules: rules, run: guarded(pastEveryDeadline, finishes), violation: blocked},
		{name: "may yet be opened", rules: rules, run: guarded(time.Minute), undecided: true},
		{name: "opened", rules: rules, run: guarded(time.Minute, opens)},
		{name: "opened late", rules: rules, run: guarded(time.Minute, finishes, opens)},
		{name: "other direction", rules: judge.Rules{Flows: []judge.Flow{{From: role("worker"), To: role("driver")}}}, run: guarded(pastEveryDeadline)},
		{name: "other application", rules: judge.Rules{Flows: []judge.Flow{{From: role("driver"), To: role("worker"), Same: []string{"app"}}}}, run: guarded(pastEveryDeadline)},
		{name: "undeclared", warning: "blocked a connection", run: func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Dial, Process: theOperator, Name: trace.DialBlocked, Fields: map[string]string{"policy": "default/p"}})
		}},
	})
}
