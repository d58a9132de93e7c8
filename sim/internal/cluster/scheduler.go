package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// scheduler binds pods to nodes. A pod that fits nowhere waits, without a timer,
// for a change that could help it.
type scheduler struct {
	component
	queue  *queue[trace.Ref]
	ledger *ledger
	// Waiting pods stand in lines of pods that need the same. When room is freed
	// only the head of each line is tried, which keeps a long backlog linear.
	lines  map[string][]trace.Ref
	lineOf map[trace.Ref]string
	// assumed has the node chosen for each pod whose volumes are being made.
	assumed map[trace.Ref]string
	// repelling are the bound pods that have a required anti-affinity.
	repelling index[struct{}]
	// lowestPriority is a lower bound on the priorities of bound pods.
	lowestPriority int32
}

// Lines that freed room does not help, or that a newly bound pod may.
const (
	faultLine      = "fault"
	neighboursLine = "neighbours "
)

func newScheduler(c component) observer {
	s := &scheduler{
		component: c, ledger: newLedger(), assumed: map[trace.Ref]string{},
		lines: map[string][]trace.Ref{}, lineOf: map[trace.Ref]string{}, repelling: index[struct{}]{},
	}
	s.queue = newQueue(c, s.sync)
	c.onRetry = append(c.onRetry, s.wakeAll)
	return s
}

func (s *scheduler) observe(change *trace.Change) {
	switch kindOf(change.Ref) {
	case podKind:
		s.observePod(change)
	case nodeKind, classKind:
		s.wakeAll()
	case volumeKind:
		s.wakeHeads("")
	case claimKind:
		s.queue.add(s.indexes.claimUsers.sorted(change.Ref)...)
	}
}

func (s *scheduler) observePod(change *trace.Change) {
	old, pod := states[*corev1.Pod](change)
	edited := old == nil || pod == nil || old.Generation != pod.Generation || labelsChanged(change)
	switch {
	case holdsNode(pod) && (edited || !holdsNode(old)):
		s.ledger.take(pod, demandOf(pod))
		s.lowestPriority = min(s.lowestPriority, priorityOf(pod))
		if len(antiAffinityTerms(pod)) > 0 {
			s.repelling.add(struct{}{}, change.Ref)
		}
		s.wakeHeads(neighboursLine)
	case holdsNode(old) && !holdsNode(pod):
		s.ledger.release(old.UID)
		s.repelling.remove(struct{}{}, change.Ref)
		s.wakeHeads("")
	}
	if !unscheduled(pod) {
		s.leaveLine(change.Ref)
		delete(s.assumed, change.Ref)
	} else if edited || len(old.Spec.SchedulingGates) != len(pod.Spec.SchedulingGates) {
		s.queue.add(change.Ref)
	}
}

func unscheduled(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName == "" && podActive(pod)
}

func (s *scheduler) sync(ref trace.Ref) error {
	pod := get[*corev1.Pod](s.api, ref)
	if !unscheduled(pod) || len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	if name := pod.Spec.SchedulerName; name != "" && name != corev1.DefaultSchedulerName {
		s.host.Unmodelled(fmt.Sprintf("the scheduler %q", name))
		return nil
	}
	if len(pod.Spec.ResourceClaims) > 0 {
		s.host.Unmodelled("dynamic resource allocation (a pod's spec.resourceClaims)")
	}
	nodes := list[*corev1.Node](s.api, nodeKind, "")
	if s.host.Obstacle(levers.Scheduling, pod, "") {
		s.joinLine(ref, faultLine)
		return s.reject(pod, len(nodes), fmt.Sprintf("%d Insufficient cpu", len(nodes)))
	}
	p := s.newPlacement(pod, nodes)
	node, why := p.choose()
	if node == nil {
		s.joinLine(ref, p.line())
		return s.reject(pod, len(nodes), why)
	}
	if len(p.unbound) > 0 {
		s.assumed[ref] = node.Name
		return s.requestVolumes(p.unbound, node)
	}
	_, err := edit(s.component, podKind, "binding", pod, func(pod *corev1.Pod) { pod.Spec.NodeName = node.Name })
	return err
}

// requestVolumes tells claims that wait for a consumer where it will run. The
// pod is tried again as they are bound.
func (s *scheduler) requestVolumes(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) error {
	for _, claim := range claims {
		if claim.Annotations[selectedNodeAnnotation] != "" {
			continue
		}
		_, err := edit(s.component, claimKind, "", claim, func(claim *corev1.PersistentVolumeClaim) {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, selectedNodeAnnotation, node.Name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scheduler) reject(pod *corev1.Pod, nodes int, why string) error {
	message := fmt.Sprintf("0/%d nodes are available: %s.", nodes, why)
	if nodes == 0 {
		message = "no nodes available to schedule pods"
	}
	if old := podCondition(&pod.Status, corev1.PodScheduled); old != nil && old.Message == message {
		return nil
	}
	s.warn(pod, "FailedScheduling", message)
	_, err := edit(s.component, podKind, "status", pod, func(pod *corev1.Pod) {
		s.setPodCondition(&pod.Status, corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse,
			Reason: corev1.PodReasonUnschedulable, Message: message, ObservedGeneration: pod.Generation,
		})
	})
	return err
}

func (s *scheduler) joinLine(ref trace.Ref, line string) {
	if s.lineOf[ref] != line {
		s.leaveLine(ref)
		s.lineOf[ref] = line
		s.lines[line] = append(s.lines[line], ref)
	}
}

// leaveLine gives the next pod its turn. Pods that left from the middle are
// dropped when they reach the head.
func (s *scheduler) leaveLine(ref trace.Ref) {
	line, waiting := s.lineOf[ref]
	if !waiting {
		return
	}
	delete(s.lineOf, ref)
	rest := s.lines[line]
	for len(rest) > 0 && s.lineOf[rest[0]] != line {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		delete(s.lines, line)
		return
	}
	s.lines[line] = rest
	if line != faultLine {
		s.queue.add(rest[0])
	}
}

func (s *scheduler) wakeHeads(prefix string) {
	var heads []trace.Ref
	for line, refs := range s.lines {
		if line != faultLine && strings.HasPrefix(line, prefix) {
			heads = append(heads, refs[0])
		}
	}
	slices.SortFunc(heads, compareRefs)
	s.queue.add(heads...)
}

func (s *scheduler) wakeAll() { s.queue.add(slices.SortedFunc(maps.Keys(s.lineOf), compareRefs)...) }
