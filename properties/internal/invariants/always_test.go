package invariants

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
)

type decodedWidget struct {
	Spec   struct{ Size int }
	Status struct{ Phase string }
}

func widgetIsReady(s *judge.State) error {
	switch widget := judge.Get[decodedWidget](s, "widgets.example.com", "default", "web"); {
	case widget == nil:
		return errors.New("web is missing")
	case widget.Status.Phase != "Ready":
		return fmt.Errorf("web is %s", widget.Status.Phase)
	}
	return nil
}

func always(name string, holds func(*judge.State) error) judge.Invariant {
	return judge.Invariant{Name: name, Check: Always(name, holds)}
}

func TestAlways(t *testing.T) {
	rules := judge.Rules{Invariants: []judge.Invariant{always("few-pods", func(s *judge.State) error {
		allowed := 0
		for _, widget := range judge.List[decodedWidget](s, "widgets") {
			allowed += widget.Spec.Size
		}
		if pods := judge.List[corev1.Pod](s, "pods"); len(pods) > allowed {
			return fmt.Errorf("%s is 100%% too many", pods[len(pods)-1].Name)
		}
		return nil
	})}}
	misfit := judge.Rules{Invariants: []judge.Invariant{always("misfit", func(s *judge.State) error {
		judge.List[struct{ Spec string }](s, "widgets")
		return nil
	})}}
	runTraceCases(t, "", []traceCase{
		{name: "for one write", rules: rules, violation: "web-1 is 100% too many", run: func(b *tracetest.Builder) {
			b.Delete(theOperator, createWorkers(b, applyWidget(b, "web"), 0, 2)[1])
		}},
		{name: "replaced in turn", rules: rules, run: func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			b.Delete(theOperator, createWorkers(b, widget, 0, 1)[0])
			createWorkers(b, widget, 1, 2)
		}},
		{name: "wrong type", rules: misfit, run: servedWidget(0, "{}", 0), violation: "widgets/web does not fit the type"},
	})
}

func TestAlwaysJudgesNothingIfItFindsNothing(t *testing.T) {
	typo := always("typo", func(s *judge.State) error {
		judge.List[corev1.Pod](s, "pod")
		return nil
	})
	assert.NotContains(t, judge.Check(judge.Rules{Invariants: []judge.Invariant{typo}}, runsOf(servedWidget(1, "{}", 0), nil)).Judged, "typo")
}

func TestEventually(t *testing.T) {
	rules := judge.Rules{Deadline: 10 * time.Minute, Invariants: []judge.Invariant{{Name: "ready", Check: Eventually("ready", widgetIsReady)}}}
	phases := func(each time.Duration, phases ...string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			b.Heal()
			for _, phase := range phases {
				reportStatus(b, widget, "{phase: "+phase+"}")
				b.Wait(each)
			}
		}
	}
	runTraceCases(t, "", []traceCase{
		{name: "in time", rules: rules, run: phases(9*time.Minute, "Pending", "Ready")},
		{name: "late", rules: rules, run: phases(11*time.Minute, "Pending", "Ready"), violation: "10m0s after healing, web is Pending"},
		{name: "not kept", rules: rules, run: phases(11*time.Minute, "Ready", "Pending", "Ready"), violation: "reached and then lost"},
		{name: "too soon to say", rules: rules, run: phases(time.Minute, "Pending"), undecided: true},
	})
}
