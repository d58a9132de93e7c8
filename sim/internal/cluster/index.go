package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/trace"
)

// index files objects under keys. Its sets are read in sorted order, or only
// where order cannot matter.
type index[K comparable] map[K]map[trace.Ref]struct{}

func (x index[K]) add(key K, ref trace.Ref) {
	if x[key] == nil {
		x[key] = map[trace.Ref]struct{}{}
	}
	x[key][ref] = struct{}{}
}

func (x index[K]) remove(key K, ref trace.Ref) {
	delete(x[key], ref)
	if len(x[key]) == 0 {
		delete(x, key)
	}
}

// move refiles ref from one list of keys to another.
func (x index[K]) move(ref trace.Ref, from, to []K) {
	if slices.Equal(from, to) {
		return
	}
	for _, key := range from {
		x.remove(key, ref)
	}
	for _, key := range to {
		x.add(key, ref)
	}
}

func (x index[K]) sorted(key K) []trace.Ref {
	refs := slices.AppendSeq(make([]trace.Ref, 0, len(x[key])), maps.Keys(x[key]))
	slices.SortFunc(refs, compareRefs)
	return refs
}

func compareRefs(a, b trace.Ref) int {
	if a.Group == b.Group && a.Resource == b.Resource && a.Namespace == b.Namespace {
		return strings.Compare(a.Name, b.Name)
	}
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace))
}

// label is one label within a collection. With no key it stands for the whole collection.
type label struct {
	kind       kind
	namespace  string
	key, value string
}

// indexes are the look-ups that several parts share.
type indexes struct {
	contents   index[string] // by namespace
	dependents index[types.UID]
	labelled   index[label] // pods, ReplicaSets and ControllerRevisions
	onNode     index[string]
	claimUsers index[trace.Ref]
	addresses  index[string]    // pods and Services, by IP
	reserved   index[trace.Ref] // volumes, by the claim that they name
}

func newIndexes() *indexes {
	return &indexes{
		contents: index[string]{}, dependents: index[types.UID]{}, labelled: index[label]{}, onNode: index[string]{},
		claimUsers: index[trace.Ref]{}, addresses: index[string]{}, reserved: index[trace.Ref]{},
	}
}

func (x *indexes) observe(change *trace.Change) {
	ref := change.Ref
	before, after := states[trace.Object](change)
	switch {
	case ref.Namespace == "":
	case after == nil:
		x.contents.remove(ref.Namespace, ref)
	case before == nil:
		x.contents.add(ref.Namespace, ref)
	}
	x.dependents.move(ref, ownerUIDs(before), ownerUIDs(after))
	k := kindOf(ref)
	if (k == podKind || k == replicaSetKind || k == revisionKind) && labelsChanged(change) {
		x.labelled.move(ref, labelsOf(k, before), labelsOf(k, after))
	}
	if k == podKind || k == serviceKind {
		x.addresses.move(ref, addressesOf(before), addressesOf(after))
	}
	if k == podKind {
		old, pod := states[*corev1.Pod](change)
		x.onNode.move(ref, nodesOf(old), nodesOf(pod))
		x.claimUsers.move(ref, claimsOf(old), claimsOf(pod))
	}
	if old, ok := before.(*volume); ok {
		x.reserved.remove(reservedFor(old), ref)
	}
	if pv, ok := after.(*volume); ok {
		x.reserved.add(reservedFor(pv), ref)
	}
}

func labelsChanged(change *trace.Change) bool {
	before, after := states[trace.Object](change)
	return before == nil || after == nil || !maps.Equal(before.GetLabels(), after.GetLabels())
}

func ownerUIDs(object trace.Object) []types.UID {
	if object == nil {
		return nil
	}
	var uids []types.UID
	for _, owner := range object.GetOwnerReferences() {
		uids = append(uids, owner.UID)
	}
	return uids
}

// labelsOf is in no order.
func labelsOf(k kind, object trace.Object) []label {
	if object == nil {
		return nil
	}
	all := []label{{kind: k, namespace: object.GetNamespace()}}
	for key, value := range object.GetLabels() {
		all = append(all, label{k, object.GetNamespace(), key, value})
	}
	return all
}

func addressesOf(object trace.Object) []string {
	switch o := object.(type) {
	case *corev1.Pod:
		if o.Status.PodIP != "" && !podEnded(o) {
			return []string{o.Status.PodIP}
		}
	case *corev1.Service:
		if !headless(o) {
			addresses := []string{o.Spec.ClusterIP}
			for _, point := range o.Status.LoadBalancer.Ingress {
				addresses = append(addresses, point.IP)
			}
			return without(addresses, "")
		}
	}
	return nil
}

func nodesOf(pod *corev1.Pod) []string {
	if pod == nil || pod.Spec.NodeName == "" {
		return nil
	}
	return []string{pod.Spec.NodeName}
}

func claimsOf(pod *corev1.Pod) []trace.Ref {
	if pod == nil {
		return nil
	}
	var claims []trace.Ref
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.PersistentVolumeClaim != nil:
			claims = append(claims, claimKind.ref(pod.Namespace, v.PersistentVolumeClaim.ClaimName))
		case v.Ephemeral != nil:
			claims = append(claims, claimKind.ref(pod.Namespace, ephemeralClaimName(pod, v)))
		}
	}
	return claims
}

// rarest picks the selector's label with the fewest entries in x.
func rarest(x index[label], k kind, namespace string, selector *metav1.LabelSelector) label {
	best := label{kind: k, namespace: namespace}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if l := (label{k, namespace, key, selector.MatchLabels[key]}); best.key == "" || len(x[l]) < len(x[best]) {
			best = l
		}
	}
	return best
}

// compile returns a selector that matches nothing if the given one is nil or malformed.
func compile(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// selected returns the objects of a labelled kind that match a selector, by name.
func selected[T trace.Object](c *Cluster, k kind, namespace string, selector *metav1.LabelSelector) []T {
	if selector == nil {
		return nil
	}
	compiled := compile(selector)
	candidates := getAll[T](c.api, c.indexes.labelled.sorted(rarest(c.indexes.labelled, k, namespace, selector)))
	return slices.DeleteFunc(candidates, func(o T) bool { return !compiled.Matches(labels.Set(o.GetLabels())) })
}

// selectors answers the reverse question: whose selector matches this object?
// Each is filed under one of its labels, so that few need to be tried.
type selectors struct {
	of      kind
	anchors index[label]
	entries map[trace.Ref]selectorEntry
}

type selectorEntry struct {
	source   *metav1.LabelSelector
	compiled labels.Selector
	anchor   label
}

func newSelectors(of kind) *selectors {
	return &selectors{of, index[label]{}, map[trace.Ref]selectorEntry{}}
}

// set records the holder's selector, or forgets it if that is nil.
func (s *selectors) set(holder trace.Ref, selector *metav1.LabelSelector) {
	if old, ok := s.entries[holder]; ok {
		if same(old.source, selector) {
			return
		}
		s.anchors.remove(old.anchor, holder)
		delete(s.entries, holder)
	}
	if selector != nil {
		anchor := rarest(s.anchors, s.of, holder.Namespace, selector)
		s.anchors.add(anchor, holder)
		s.entries[holder] = selectorEntry{selector, compile(selector), anchor}
	}
}

func (s *selectors) matching(object trace.Object) []trace.Ref {
	if len(s.entries) == 0 {
		return nil
	}
	var holders []trace.Ref
	for _, l := range labelsOf(s.of, object) {
		for holder := range s.anchors[l] {
			if s.entries[holder].compiled.Matches(labels.Set(object.GetLabels())) {
				holders = append(holders, holder)
			}
		}
	}
	slices.SortFunc(holders, compareRefs)
	return holders
}
