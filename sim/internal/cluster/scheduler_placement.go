package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// placement is one attempt to find a node for a pod.
type placement struct {
	*scheduler
	pod    *corev1.Pod
	nodes  []*corev1.Node
	demand demand
	// volumes are bound to the pod's claims, and unbound are the claims that wait for it.
	volumes []*corev1.PersistentVolume
	unbound []*corev1.PersistentVolumeClaim
	rules   []neighbourRule
}

func (s *scheduler) newPlacement(pod *corev1.Pod, nodes []*corev1.Node) *placement {
	p := &placement{scheduler: s, pod: pod, nodes: nodes, demand: demandOf(pod)}
	p.rules = slices.Concat(p.spreadRules(), p.affinityRules())
	return p
}

// choose returns the best node or, in the real scheduler's words, why none will do.
func (p *placement) choose() (*corev1.Node, string) {
	if why := p.readClaims(); why != "" {
		return nil, why
	}
	var fitting []*corev1.Node
	counts := map[string]int{}
	for _, node := range p.nodes {
		objections := p.objections(node)
		if len(objections) == 0 {
			fitting = append(fitting, node)
		}
		for _, objection := range objections {
			counts[objection]++
		}
	}
	if len(fitting) > 0 {
		return p.best(fitting), ""
	}
	return nil, tally("%[2]d %[1]s", counts)
}

func (p *placement) readClaims() (objection string) {
	for _, ref := range claimsOf(p.pod) {
		claim := get[*corev1.PersistentVolumeClaim](p.api, ref)
		switch {
		case claim == nil:
			return fmt.Sprintf("persistentvolumeclaim %q not found", ref.Name)
		case deleting(claim):
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", ref.Name)
		case forOnePod(claim) && slices.ContainsFunc(getAll[*corev1.Pod](p.api, p.indexes.claimUsers.sorted(ref)), holdsNode):
			return fmt.Sprintf("%d node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod", len(p.nodes))
		case claim.Status.Phase == corev1.ClaimBound:
			p.volumes = append(p.volumes, getAll[*corev1.PersistentVolume](p.api, []trace.Ref{volumeKind.ref("", claim.Spec.VolumeName)})...)
		case claim.Spec.VolumeName == "" && waitsForConsumer(p.classOf(claim)):
			p.unbound = append(p.unbound, claim)
		default:
			return "pod has unbound immediate PersistentVolumeClaims"
		}
	}
	return ""
}

// objections come from the first filter that fails, in the real scheduler's order.
func (p *placement) objections(node *corev1.Node) []string {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Spec.Unschedulable && toleration(p.pod, &cordon) == nil {
		return []string{"node(s) were unschedulable"}
	}
	if taint := untolerated(p.pod, node, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute); taint != nil {
		return []string{fmt.Sprintf("node(s) had untolerated taint {%s: %s}", taint.Key, taint.Value)}
	}
	if !matchesNode(p.pod, node) {
		return []string{"node(s) didn't match Pod's node affinity/selector"}
	}
	if p.ledger.portTaken(node.Name, p.demand) {
		return []string{"node(s) didn't have free ports for the requested pod ports"}
	}
	if lacking := p.lacking(node); len(lacking) > 0 {
		return lacking
	}
	if objection := p.volumeObjection(node); objection != "" {
		return []string{objection}
	}
	if rule := find(p.rules, func(r *neighbourRule) bool { return !r.allows(node) }); rule != nil {
		return []string{rule.objection}
	}
	return nil
}

func (p *placement) lacking(node *corev1.Node) []string {
	var objections []string
	for _, short := range p.ledger.shortages(node, p.demand) {
		if short.name == corev1.ResourcePods {
			objections = append(objections, "Too many pods")
		} else {
			objections = append(objections, "Insufficient "+string(short.name))
		}
	}
	return objections
}

func (p *placement) volumeObjection(node *corev1.Node) string {
	for _, volume := range p.volumes {
		if !reachableFrom(volume, node) {
			return "node(s) didn't match PersistentVolume's node affinity"
		}
	}
	for _, claim := range p.unbound {
		chosen := claim.Annotations[selectedNodeAnnotation]
		if chosen != "" && chosen != node.Name || !provisions(p.classOf(claim)) && p.matchVolume(claim, node) == nil {
			return "node(s) didn't find available persistent volumes to bind"
		}
	}
	return ""
}

// best honours the pod's preferences, then spreads pods evenly. The seed breaks ties.
func (p *placement) best(nodes []*corev1.Node) *corev1.Node {
	assumed := p.assumed[podKind.of(p.pod)]
	shunned := func(node *corev1.Node) bool {
		return untolerated(p.pod, node, corev1.TaintEffectPreferNoSchedule) != nil
	}
	p.random.Of(p.actor).Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return slices.MinFunc(nodes, func(a, b *corev1.Node) int {
		return cmp.Or(
			falseFirst(a.Name != assumed, b.Name != assumed),
			falseFirst(shunned(a), shunned(b)),
			cmp.Compare(preference(p.pod, b), preference(p.pod, a)),
			cmp.Compare(p.ledger.usage(a.Name, corev1.ResourcePods), p.ledger.usage(b.Name, corev1.ResourcePods)),
		)
	})
}

// line names what the unschedulable pod needs. Two pods in one line fit on the same nodes.
func (p *placement) line() string {
	p.checkPreemption()
	spec := &p.pod.Spec
	needs := corev1.PodSpec{
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints,
	}
	encoded, _ := json.Marshal(needs) // an API type always marshals
	line := fmt.Sprint(string(encoded), p.demand, claimsOf(p.pod))
	if len(p.rules) > 0 {
		return fmt.Sprint(neighboursLine, line, p.pod.Namespace, p.pod.Labels)
	}
	return line
}

// checkPreemption speaks up where the real scheduler might evict a pod to make room.
func (p *placement) checkPreemption() {
	priority := priorityOf(p.pod)
	if priority <= p.lowestPriority || ptr.Deref(p.pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever {
		return
	}
	for _, node := range p.nodes {
		if !slices.Equal(p.objections(node), p.lacking(node)) || len(p.lacking(node)) == 0 {
			continue
		}
		for _, other := range getAll[*corev1.Pod](p.api, p.indexes.onNode.sorted(node.Name)) {
			if holdsNode(other) && priorityOf(other) < priority {
				p.host.Unmodelled("preemption of pods by priority")
				return
			}
		}
	}
}
