package report

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

const (
	password = "correct-horse-battery"
	markup   = `</script><img src=x onerror="alert(1)">'&amp;]]>`
	controls = "\x00\x1b[2J\u202e"
)

var pods = trace.Ref{Resource: "pods"}

func last(b *tracetest.Builder) int { return len(b.Trace().Events) - 1 }

func step(b *tracetest.Builder, action string, object trace.Object) {
	b.Add(trace.Event{Type: trace.Step, Process: trace.User, Name: action, Ref: tracetest.RefOf(object)})
}

// throttle refuses a create, and returns the Seq of the fault.
func throttle(b *tracetest.Builder, name string) int {
	call := b.Send(trace.Call{Verb: "create", Ref: trace.Ref{Resource: "services", Namespace: "default", Name: name}, Body: []byte(`{"spec":{"clusterIP":"None"}}`)})
	fault := b.Add(trace.Event{Type: trace.Fault, Name: "throttle", Process: call.Process, Call: call, Message: call.String() + " -> 429, retry after 5s"})
	b.Answer(call, trace.Reply{Code: 429, Reason: "TooManyRequests", RetryAfter: 5 * time.Second, Fault: "throttle"})
	return fault.Seq
}

// hastyRun has an operator resend a request too soon, while it is behind on a pod.
func hastyRun() Run {
	b := tracetest.New()
	b.Put(trace.User, tracetest.Custom("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com"))
	watching := b.Watch(tracetest.Operator, pods)
	widget := tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "pi"), "status", "{phase: New}")
	step(b, "apply", widget)
	b.Put(trace.User, widget)
	b.Wait(50 * time.Millisecond)
	pod := tracetest.Pod("pi-driver", widget)
	pod.Status.Phase = corev1.PodPending
	created := b.Put(tracetest.Operator, pod)
	b.Wait(50 * time.Millisecond)
	fault := throttle(b, "pi-svc")
	b.Add(trace.Event{Type: trace.Log, Name: "error", Process: tracetest.Operator, Message: "will retry the service"})
	b.Wait(100 * time.Millisecond)
	b.Deliver(watching, created)
	delivery := last(b)
	pod.Status.Phase = corev1.PodRunning
	running := b.Put("kubelet", pod)
	b.Wait(50 * time.Millisecond)
	b.Source = "operator/secondary.go:88"
	call := b.Send(trace.Call{Verb: "create", Ref: trace.Ref{Resource: "services", Namespace: "default", Name: "pi-svc"}, Body: []byte(`{"spec":{"clusterIP":"None"}}`)})
	resent := last(b)
	b.Answer(call, trace.Reply{Code: 201})
	b.Wait(time.Minute)
	b.Deliver(watching, running)
	b.Heal()
	b.Put(tracetest.Operator, tracetest.Set(widget, "status", "{phase: Done}"))
	b.Delete(tracetest.Operator, pod)
	b.Settle(trace.Probe{Kind: trace.ProbeCollection, Path: "Reconciler.retries", Size: 1, Entries: [][]string{{"default/pi"}}})
	return Run{
		Title: "hasty", Verdict: Fail, Trace: b.Trace(), Replay: "squall run hasty.yaml", Scenario: "kind: Scenario\n",
		Violations: []trace.Violation{{Invariant: "retry-after", Message: "the operator resent a request 4.9s before the server allowed it", Events: []int{fault, delivery, resent}}},
		Warnings:   []trace.Violation{{Invariant: "no-stale-entries", Message: "Reconciler.retries keeps an entry", Warning: true, Events: []int{last(b) - 1}}},
	}
}

// hostileRun has markup, control characters and a Secret's value wherever users' text goes.
func hostileRun() Run {
	const text = markup + controls + " " + password
	b := tracetest.New()
	b.Put(trace.User, &corev1.Secret{ObjectMeta: tracetest.Meta("db", nil), Data: map[string][]byte{"key": []byte(password)}})
	b.Start(markup, trace.RoleOperator)
	b.Add(trace.Event{Type: trace.Fault, Name: markup, Message: text})
	b.Add(trace.Event{Type: trace.Log, Process: markup, Message: text, Fields: map[string]string{markup: text}})
	b.Settle(trace.Probe{Path: markup, Size: 1, Entries: [][]string{{text}}})
	pod := tracetest.Pod(markup, nil)
	pod.Annotations = map[string]string{"note": text}
	write := b.Put(markup, pod)
	milestone := &trace.Milestone{Seq: write.Seq, Text: text, Source: markup + controls}
	return Run{
		Title: text, Trace: b.Trace(), Replay: text, Inconclusive: []string{text},
		Scenario: fmt.Sprintf("name: %q\nmanifests:\n- kind: Secret\n  stringData: {key: %s, unplayed: never-applied}\n", markup, password),
		Violations: []trace.Violation{{Invariant: markup, Message: text, Events: []int{write.Seq}, Advice: markup + controls, Comparison: &trace.Comparison{
			Subject: write.Change.Ref, Reference: markup + controls, End: []trace.Difference{{What: text, Run: text, Reference: text}},
			Rows: []trace.ComparisonRow{{Run: milestone, Reference: milestone}, {Reference: milestone, Parted: true}},
		}}},
	}
}

// longRun has at least so many events, over a thousand pods.
func longRun(events int) Run {
	b := tracetest.New()
	watching := b.Watch(tracetest.Operator, pods)
	for i := 0; last(b) < events; i++ {
		b.Wait(40 * time.Millisecond)
		b.Deliver(watching, b.Put(tracetest.Operator, tracetest.Pod(fmt.Sprint("worker-", i%1000), nil, "round", fmt.Sprint(i))))
		b.Add(trace.Event{Type: trace.Log, Process: tracetest.Operator, Message: fmt.Sprintf("finished round-%d.", i)})
		if i%500 == 0 {
			throttle(b, "svc")
			b.Settle(trace.Probe{Path: "Reconciler.seen", Size: i})
		}
	}
	return Run{Title: "long", Trace: b.Trace(), Violations: []trace.Violation{{Invariant: "goes-quiet", Message: "writes never stop", Events: []int{5, events}}}}
}

func sampleSoak() Soak {
	hasty, hostile := hastyRun(), hostileRun()
	return Soak{
		Title: "spark", Runs: 12000, Exact: 12000, Repeated: 240, SimulatedSeconds: 3000 * 3600, Wall: time.Hour,
		Inconclusive: map[string]int{"not modelled: " + markup: 3}, DigestMismatches: []uint64{77},
		Findings: []Finding{{
			Invariant: "retry-after", Cause: "operator/secondary.go:88", Message: hasty.Violations[0].Message, Count: 41, Seed: 9, File: "out/retry-after.yaml",
			Mode: "exact", Steps: 1, Faults: 1, Story: Story(hasty.Trace, hasty.Violations[0]), Scenario: hasty.Scenario,
			Replay: "squall run out/retry-after.yaml", ReplayIn: "/src/operator",
		}},
		Warnings: []Finding{{Invariant: "no-orphans", Message: hostile.Title, Count: 1, Story: hostile.Title, Scenario: hostile.Scenario}},
		Untried: Untried{
			Abstained:    []Abstention{{"no-crash", "the run was cut short", 2}, {"drain-finishes", "no node was drained", 12000}},
			RefusedSteps: []RefusedStep{{"edit widgets/a: " + markup, 93}}, RunsWithoutFault: 7988,
		},
		Faults: []string{"throttle", "crash", "drain"}, Invariants: []string{"retry-after", "no-crash", "drain-finishes"},
		Fired: map[string]int{"throttle": 4000, "crash": 12}, Judged: map[string]int{"retry-after": 3900, "no-crash": 12000},
		Matrix: map[string]map[string]int{"throttle": {"retry-after": 3900, "no-crash": 4000}, "crash": {"no-crash": 12}},
	}
}
