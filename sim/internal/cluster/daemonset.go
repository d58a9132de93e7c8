package cluster

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const (
	daemonHashLabel       = appsv1.DefaultDaemonSetUniqueLabelKey
	daemonGenerationLabel = "pod-template-generation"
	// A failed pod is replaced later each time, since its node may well refuse the next.
	firstDaemonBackOff, maxDaemonBackOff = time.Second, 15 * time.Minute
)

// daemonSets runs one pod of each DaemonSet on every node that it suits.
type daemonSets struct {
	family[*corev1.Pod]
	templates encodedTemplates
	// failures has each DaemonSet's failed pods, by node.
	failures map[trace.Ref]map[string]streak
}

func newDaemonSets(c component) observer {
	d := &daemonSets{templates: encodedTemplates{}, failures: map[trace.Ref]map[string]streak{}}
	d.family = newFamily[*corev1.Pod](c, daemonSetKind, "DaemonSet", podKind, d.sync)
	return d
}

func (d *daemonSets) observe(change *trace.Change) {
	if d.family.observe(change); kindOf(change.Ref) == nodeKind {
		d.queue.add(slices.SortedFunc(maps.Keys(d.selectors.entries), compareRefs)...)
	}
}

// daemonRound is one sync of one DaemonSet.
type daemonRound struct {
	*daemonSets
	set       *appsv1.DaemonSet
	revisions revisions
	posts     []post
}

// post is a node, and the DaemonSet's pods for it, oldest first.
type post struct {
	node string
	pods []*corev1.Pod
	// A pod may stay under a taint that would keep a new one off.
	wanted, mayStay bool
}

func (d *daemonSets) sync(ref trace.Ref) error {
	set := get[*appsv1.DaemonSet](d.api, ref)
	if set == nil {
		delete(d.templates, ref)
		delete(d.failures, ref)
		return nil
	}
	pods, err := d.children(set, nil)
	if err != nil {
		return err
	}
	r := &daemonRound{daemonSets: d, set: set, revisions: revisions{
		family: d.family, owner: set, template: &set.Spec.Template, hashLabel: daemonHashLabel, collisions: ptr.Deref(set.Status.CollisionCount, 0),
		hash: func(_ []byte, collisions int32) string {
			return templateHash(&set.Spec.Template, unlessZero(collisions))
		},
	}}
	if err := r.revisions.load(d.templates); err != nil || r.revisions.update == nil {
		return err
	}
	r.survey(pods)
	var failure error
	if !deleting(set) {
		failure = r.step()
	}
	return cmp.Or(r.report(), failure, r.revisions.trim(set.Spec.RevisionHistoryLimit, func(revision *appsv1.ControllerRevision) bool {
		return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Labels[daemonHashLabel] == revision.Labels[daemonHashLabel] })
	}))
}

func unlessZero(n int32) *int32 {
	if n == 0 {
		return nil
	}
	return &n
}

// survey leaves out the pods of nodes that have gone, which the pod garbage collector deletes.
func (r *daemonRound) survey(pods []*corev1.Pod) {
	byNode := map[string][]*corev1.Pod{}
	slices.SortFunc(pods, oldestFirst)
	for _, pod := range filter(pods, func(pod *corev1.Pod) bool { return !deleting(pod) || !podEnded(pod) }) {
		byNode[meantFor(pod)] = append(byNode[meantFor(pod)], pod)
	}
	model := r.newPod()
	for _, node := range list[*corev1.Node](r.api, nodeKind, "") {
		mayStay := cmp.Or(model.Spec.NodeName, node.Name) == node.Name && matchesNode(model, node) && untolerated(model, node, corev1.TaintEffectNoExecute) == nil
		r.posts = append(r.posts, post{node.Name, byNode[node.Name], mayStay && untolerated(model, node, corev1.TaintEffectNoSchedule) == nil, mayStay})
		delete(byNode, node.Name)
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		if stranded := filter(byNode[node], unscheduled); len(stranded) > 0 {
			r.posts = append(r.posts, post{node: node, pods: stranded})
		}
	}
}

// meantFor is the node that a daemon pod is on, or is waiting to be bound to.
func meantFor(pod *corev1.Pod) string {
	terms := ptr.Deref(nodeAffinity(pod).RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms
	if pod.Spec.NodeName != "" || len(terms) == 0 || len(terms[0].MatchFields) == 0 {
		return pod.Spec.NodeName
	}
	return terms[0].MatchFields[0].Values[0]
}

func (r *daemonRound) hash() string { return r.revisions.update.Labels[daemonHashLabel] }

func (r *daemonRound) updated(pod *corev1.Pod) bool { return pod.Labels[daemonHashLabel] == r.hash() }

func (r *daemonRound) outdated(pod *corev1.Pod) bool { return !r.updated(pod) }

func (r *daemonRound) up(pod *corev1.Pod) bool {
	return !deleting(pod) && r.available(r.set, pod, r.set.Spec.MinReadySeconds)
}

func (r *daemonRound) step() error {
	busy := false
	for _, p := range r.posts {
		acted, err := r.staff(p)
		if err != nil {
			return err
		}
		busy = busy || acted
	}
	// A rollout counts pods, so it waits for the sync that those writes bring.
	if busy || r.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return nil
	}
	return r.roll()
}

// staff gives a node the one pod that it should have or, during a surge, one old and one new.
func (r *daemonRound) staff(p post) (acted bool, err error) {
	if p.wanted && len(p.pods) == 0 {
		return true, r.start(p.node)
	}
	surge, _ := r.limits()
	var kept, surplus []*corev1.Pod
	for _, pod := range filter(p.pods, func(pod *corev1.Pod) bool { return !deleting(pod) }) {
		switch {
		case p.mayStay && podEnded(pod) && !r.mayReplace(pod, p.node):
		case !p.mayStay, podEnded(pod), slices.ContainsFunc(kept, func(other *corev1.Pod) bool { return surge == 0 || r.updated(other) == r.updated(pod) }):
			surplus = append(surplus, pod)
		default:
			kept = append(kept, pod)
		}
	}
	if len(kept) == 2 {
		if old := filter(kept, r.outdated)[0]; !podReady(old) || r.up(filter(kept, r.updated)[0]) {
			surplus = append(surplus, old)
		}
	}
	return len(surplus) > 0, r.stop(surplus)
}

// mayReplace counts a failure on the node, unless it must wait out the back-off from the last.
func (r *daemonRound) mayReplace(pod *corev1.Pod, node string) bool {
	ref := daemonSetKind.of(r.set)
	past := r.failures[ref][node]
	if r.reached(past.last.Add(2 * maxDaemonBackOff)) {
		past = streak{}
	}
	if due := past.last.Add(doubled(firstDaemonBackOff, max(past.failures-1, 0), maxDaemonBackOff)); pod.Status.Phase == corev1.PodFailed && !r.reached(due) {
		r.queue.at(ref, due)
		return false
	}
	if r.failures[ref] == nil {
		r.failures[ref] = map[string]streak{}
	}
	r.failures[ref][node] = streak{past.failures + 1, r.host.Now()}
	return true
}

func (r *daemonRound) limits() (surge, unavailable int32) {
	update := r.set.Spec.UpdateStrategy.RollingUpdate
	if update == nil || r.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return 0, 0
	}
	wanted := count(r.posts, func(p post) bool { return p.wanted })
	return scaled(update.MaxSurge, wanted, true), max(scaled(update.MaxUnavailable, wanted, true), 1)
}

// roll replaces the old pods that are down at once, and the others as the limit allows.
func (r *daemonRound) roll() error {
	surge, unavailable := r.limits()
	room, replace := unavailable, func(p post) error { return r.stop(p.pods) }
	if surge > 0 {
		room, replace = surge, func(p post) error { return r.start(p.node) }
	}
	var down, serving []post
	for _, p := range r.posts {
		switch live := filter(p.pods, podActive); {
		case len(p.pods) == 0, surge > 0 && !p.wanted:
		case slices.ContainsFunc(p.pods, podEnded):
			room--
		case len(live) == 1 && r.outdated(live[0]) && r.up(live[0]):
			serving = append(serving, post{node: p.node, pods: live})
		case len(live) == 1 && r.outdated(live[0]):
			down, room = append(down, post{node: p.node, pods: live}), room-1
		case len(live) != 1 || surge == 0 && !r.up(live[0]):
			room--
		}
	}
	for _, p := range append(down, serving[:min(max(int(room), 0), len(serving))]...) {
		if err := replace(p); err != nil {
			return err
		}
	}
	return nil
}

func (r *daemonRound) stop(pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := r.remove(podKind, pod, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// start pins the pod to its node by affinity, and leaves the binding to the scheduler.
func (r *daemonRound) start(node string) error {
	pod := r.newPod()
	affinity := nodeAffinity(pod)
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}
	pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	pod.Spec.Affinity.NodeAffinity = &affinity
	_, err := r.createPod(r.set, pod)
	return err
}

func (r *daemonRound) newPod() *corev1.Pod {
	pod := podFrom(&r.set.Spec.Template, r.set, r.ownerKind)
	pod.Labels = labels.Merge(pod.Labels, labels.Set{daemonHashLabel: r.hash(), daemonGenerationLabel: r.set.Annotations[appsv1.DeprecatedTemplateGeneration]})
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			wanted := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			if own := find(pod.Spec.Tolerations, wanted.MatchToleration); own != nil {
				*own = wanted
			} else {
				pod.Spec.Tolerations = append(pod.Spec.Tolerations, wanted)
			}
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if pod.Spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return pod
}

func (r *daemonRound) report() error {
	wanted := filter(r.posts, func(p post) bool { return p.wanted })
	// The oldest pod speaks for its node.
	with := func(holds func(*corev1.Pod) bool) int32 {
		return count(wanted, func(p post) bool { return len(p.pods) > 0 && holds(p.pods[0]) })
	}
	status := appsv1.DaemonSetStatus{
		ObservedGeneration: r.set.Generation, CollisionCount: unlessZero(r.revisions.collisions), Conditions: r.set.Status.Conditions,
		DesiredNumberScheduled: int32(len(wanted)), CurrentNumberScheduled: with(func(*corev1.Pod) bool { return true }),
		NumberMisscheduled: count(r.posts, func(p post) bool { return !p.wanted && len(p.pods) > 0 }),
		NumberReady:        with(podReady), UpdatedNumberScheduled: with(r.updated),
		NumberAvailable: with(func(pod *corev1.Pod) bool { return r.available(r.set, pod, r.set.Spec.MinReadySeconds) }),
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	if same(&status, &r.set.Status) {
		return nil
	}
	_, err := edit(r.component, daemonSetKind, "status", r.set, func(set *appsv1.DaemonSet) { set.Status = status })
	return err
}
