package invariants

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/policy/netpol"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// runningPod is a pod and the positions in the trace between which it ran.
type runningPod struct {
	*history.Object
	pod      *corev1.Pod
	from, to int
}

func checkReachable(e *judge.Evidence) {
	h := e.History()
	for _, dial := range h.All(trace.Dial) {
		if dial.Name == trace.DialBlocked && len(e.Rules.Flows) == 0 {
			e.Warn("dial", []*trace.Event{dial}, "the NetworkPolicy %s blocked a connection from %s to %s", dial.Fields["policy"], h.Who(dial.Process), dial.Ref)
		}
	}
	if len(e.Rules.Flows) == 0 {
		return
	}
	pods, network := runningPods(h), policyTimeline{h, map[int][]*networkingv1.NetworkPolicy{}}
	for _, flow := range e.Rules.Flows {
		targets := podsLabelled(pods, flow.To)
		for _, from := range podsLabelled(pods, flow.From) {
			for _, to := range targets {
				if joins(flow, from, to) && !e.Recorded(false, flowCause(flow)) {
					judgeFlow(e, network, flow, from, to)
				}
			}
		}
	}
}

func runningPods(h *history.History) []runningPod {
	var pods []runningPod
	for _, o := range h.Objects {
		if o.Resource != "pods" {
			continue
		}
		running := runningPod{Object: o, to: h.End()}
		for _, write := range o.Writes {
			pod, ok := write.Change.Object.(*corev1.Pod)
			if !ok || write == o.Doomed || history.Finished(pod) {
				running.to = write.Seq
				break
			}
			if pod.Status.Phase == corev1.PodRunning {
				if running.pod == nil {
					running.from = write.Seq + 1
				}
				running.pod = pod
			}
		}
		if running.pod != nil {
			pods = append(pods, running)
		}
	}
	return pods
}

func podsLabelled(pods []runningPod, want map[string]string) []runningPod {
	selector := labels.SelectorFromValidatedSet(want)
	return slices.DeleteFunc(slices.Clone(pods), func(p runningPod) bool { return !selector.Matches(labels.Set(p.pod.Labels)) })
}

func joins(f judge.Flow, from, to runningPod) bool {
	return from.Object != to.Object && max(from.from, to.from) <= min(from.to, to.to) &&
		(f.AcrossNamespaces || from.Namespace == to.Namespace) &&
		!slices.ContainsFunc(f.Same, func(key string) bool { return from.pod.Labels[key] != to.pod.Labels[key] })
}

func flowCause(f judge.Flow) string {
	return labels.Set(f.From).String() + " to " + labels.Set(f.To).String()
}

// judgeFlow passes over a block that lasts only while policies are being put in
// place or taken down.
func judgeFlow(e *judge.Evidence, network policyTimeline, flow judge.Flow, from, to runningPod) {
	e.Judged()
	h := e.History()
	begin, end := max(from.from, to.from), min(from.to, to.to)
	blocking := func(seq int) string { return network.blocking(seq, from.pod, to.pod, flow.Port) }
	name := blocking(end)
	if name == "" {
		return
	}
	policy := network.named(name, end)
	switch {
	case end < h.End() && blocking(begin) == "":
		return
	case policy.Gone != nil && network.delayed():
		e.Abstain("a fault may have held up the policy that allows a flow")
		return
	case policy.Gone == nil && (blocking(h.End()) == "" || e.Await(e.Deadline())):
		return
	}
	story := []*trace.Event{policy.Before(end)[len(policy.Before(end))-1], h.Events[from.from-1], h.Events[to.from-1]}
	if flow.Port == 0 {
		e.Violate(flowCause(flow), story, "the NetworkPolicy %s stops %s from reaching %s on an ephemeral port", name, from.Ref, to.Ref)
		return
	}
	e.Violate(flowCause(flow), story, "the NetworkPolicy %s stops %s from reaching %s on port %d", name, from.Ref, to.Ref, flow.Port)
}

// policyTimeline answers for the policies of any moment in a run.
type policyTimeline struct {
	*history.History
	at map[int][]*networkingv1.NetworkPolicy
}

func (t policyTimeline) blocking(seq int, from, to *corev1.Pod, port int) string {
	policies, known := t.at[seq]
	if !known {
		policies = history.Existing[*networkingv1.NetworkPolicy](t.History, "networkpolicies", seq)
		t.at[seq] = policies
	}
	return netpol.Blocking(policies, func(name string) map[string]string {
		if namespace := t.Named(trace.Ref{Resource: "namespaces", Name: name}, seq); namespace != nil {
			written := namespace.Before(seq)
			return written[len(written)-1].Change.Object.GetLabels()
		}
		return map[string]string{corev1.LabelMetadataName: name}
	}, from, to, port)
}

func (t policyTimeline) named(qualified string, seq int) *history.Object {
	return t.Objects[slices.IndexFunc(t.Objects, func(o *history.Object) bool {
		return o.Resource == "networkpolicies" && o.Namespace+"/"+o.Name == qualified && o.At(seq) != nil
	})]
}

// delayed reports whether a fault may have held up the writing of a policy.
func (t policyTimeline) delayed() bool {
	return slices.ContainsFunc(t.All(trace.Fault), func(fault *trace.Event) bool {
		family := history.Family(fault)
		return family == "request" || family == "watch" || family == "process"
	})
}
