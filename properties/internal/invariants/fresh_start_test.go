package invariants

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestFreshStart(t *testing.T) {
	// edited has a child with some data, for a widget that had the specs in turn.
	edited := func(data map[string]string, status string, specs ...string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := tracetest.Custom("example.com/v1", "Widget", "web")
			for _, spec := range specs {
				b.Put(trace.User, tracetest.Set(widget, "spec", spec))
			}
			if data != nil {
				b.Put(theOperator, &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", widget), Data: data})
			}
			reportStatus(b, widget, status)
			healAndWait(b, pastEveryDeadline)
		}
	}
	type data = map[string]string
	const before, after, ready = "{zone: squall-zone, replicas: 2}", "{replicas: 3}", "{phase: Ready}"
	cases := []traceCase{
		{name: "a removed value stays", run: edited(data{"replicas": "3", "args": "--zone=squall-zone"}, ready, before, after), violation: "data.args --zone=squall-zone, against unset"},
		{name: "an edit is ignored", run: edited(data{"replicas": "2"}, ready, before, after), violation: "data.replicas 2, against 3"},
		{name: "a child is missing", run: edited(nil, ready, before, after), violation: "0 live configmaps"},
		{name: "it never gets ready", run: edited(data{"replicas": "3"}, "{phase: Pending}", before, after), violation: "Pending, against Ready"},
		{name: "the same", run: edited(data{"replicas": "3"}, ready, before, after)},
		{name: "a count that only looks like the old one", run: edited(data{"replicas": "3", "rollouts": "2"}, ready, before, after), warning: "data.rollouts"},
		{name: "a hash", run: edited(data{"replicas": "3", "hash": "abc"}, ready, before, after)},
		{name: "the status says no", run: edited(data{"replicas": "2"}, "{phase: Error}", before, after), abstention: "the status or an event says so"},
	}
	for i := range cases {
		cases[i].recipe, cases[i].references = freshStart, against(edited(data{"replicas": "3"}, ready, after))
	}
	runTraceCases(t, "fresh-start", cases)
}

func TestReplicasMayBeLeftToAnAutoscaler(t *testing.T) {
	scaled := func(replicas int32, specs ...string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := tracetest.Custom("example.com/v1", "Widget", "web")
			for _, spec := range specs {
				b.Put(trace.User, tracetest.Set(widget, "spec", spec))
			}
			b.Put(theOperator, &appsv1.Deployment{ObjectMeta: tracetest.Meta("web", widget), Spec: appsv1.DeploymentSpec{Replicas: &replicas}})
			if strings.Contains(specs[len(specs)-1], "max") {
				target := autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"}
				b.Put(theOperator, &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: tracetest.Meta("web", widget), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: target}})
			}
			healAndWait(b, pastEveryDeadline)
		}
	}
	runTraceCases(t, "fresh-start", []traceCase{
		{name: "dropped", recipe: freshStart, references: against(scaled(1, "{auto: true}")), run: scaled(2, "{replicas: 2}", "{auto: true}"), warning: "spec.replicas 2"},
		{name: "autoscaled", recipe: freshStart, references: against(scaled(1, "{replicas: 1, max: 3}")), run: scaled(2, "{replicas: 2}", "{replicas: 1, max: 3}"), warning: "spec.replicas 2"},
		{name: "changed", recipe: freshStart, references: against(scaled(1, "{replicas: 1}")), run: scaled(2, "{replicas: 2}", "{replicas: 1}"), violation: "spec.replicas 2"},
	})
}

func TestATemplateMayShapeOnlyWhatIsMadeLater(t *testing.T) {
	// stamped has a widget whose child is made from a template. After an edit, the child gets rewritten, if that is given.
	stamped := func(made, edit string, rewritten map[string]string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			template := tracetest.Custom("example.com/v1", "Template", "base")
			b.Put(trace.User, tracetest.Set(template, "spec", "{zone: "+made+"}"))
			child := &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", applyWidget(b, "web")), Data: map[string]string{"zone": made}}
			b.Put(theOperator, child)
			if edit != "" {
				b.Put(trace.User, tracetest.Set(template, "spec", "{zone: "+edit+"}"))
			}
			if rewritten != nil {
				child.Data = rewritten
				b.Put(theOperator, child)
			}
			healAndWait(b, pastEveryDeadline)
		}
	}
	fresh := against(stamped("new-zone", "", nil))
	runTraceCases(t, "fresh-start", []traceCase{
		{name: "left alone", recipe: freshStart, references: fresh, run: stamped("old-zone", "new-zone", nil), warning: "data.zone old-zone"},
		{name: "carried over in part", recipe: freshStart, references: fresh, run: stamped("old-zone", "new-zone", map[string]string{"zone": "old-zone,new-zone"}), violation: "data.zone old-zone,new-zone"},
	})
}
