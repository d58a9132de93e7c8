package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

const revisionHashLabel = "controller.kubernetes.io/hash"

// encodedTemplate saves encoding a StatefulSet's template at every sync.
type encodedTemplate struct {
	uid        types.UID
	generation int64
	patch      []byte
}

// templatePatch is the content of a ControllerRevision: a patch that restores the template.
func (r *roster) templatePatch() ([]byte, error) {
	ref := statefulSetKind.of(r.set)
	if cached := r.templates[ref]; cached.uid == r.set.UID && cached.generation == r.set.Generation {
		return cached.patch, nil
	}
	template, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&r.set.Spec.Template)
	if err != nil {
		return nil, err
	}
	template["$patch"] = "replace"
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"template": template}})
	if err == nil {
		r.templates[ref] = encodedTemplate{r.set.UID, r.set.Generation, patch}
	}
	return patch, err
}

// loadRevisions finds or makes the revision of the set's template. It leaves
// update nil for a set that is being deleted and has none.
func (r *roster) loadRevisions() error {
	patch, err := r.templatePatch()
	if err != nil {
		return err
	}
	if err := r.loadHistory(); err != nil {
		return err
	}
	var latest int64
	for _, revision := range r.history {
		if latest = revision.Revision; bytes.Equal(revision.Data.Raw, patch) {
			r.update = revision
		}
	}
	switch {
	case deleting(r.set):
	case r.update == nil:
		err = r.createRevision(patch, latest+1)
	case r.update.Revision < latest:
		r.update, err = edit(r.component, revisionKind, "", r.update, func(revision *appsv1.ControllerRevision) { revision.Revision = latest + 1 })
	}
	r.current = r.update
	for _, revision := range r.history {
		if r.update != nil && revision.Name == r.set.Status.CurrentRevision && revision.Name != r.update.Name {
			r.current = revision
		}
	}
	return err
}

func (r *roster) loadHistory() (err error) {
	for _, revision := range selected[*appsv1.ControllerRevision](r.Cluster, revisionKind, r.set.Namespace, r.set.Spec.Selector) {
		if metav1.GetControllerOfNoCopy(revision) == nil && !deleting(r.set) {
			if revision, err = adopt(r.component, revisionKind, revision, r.reference(r.set)[0]); err != nil {
				return err
			}
		}
		if metav1.IsControlledBy(revision, r.set) {
			r.history = append(r.history, revision)
		}
	}
	slices.SortStableFunc(r.history, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	return nil
}

func (r *roster) createRevision(patch []byte, number int64) error {
	for ; ; r.collisions++ {
		hash := shortHash(fnv.New32(), strconv.AppendInt(slices.Clone(patch), int64(r.collisions), 10))
		name := fmt.Sprintf("%.223s-%s", r.set.Name, hash)
		if existing := get[*appsv1.ControllerRevision](r.api, revisionKind.ref(r.set.Namespace, name)); existing != nil {
			if bytes.Equal(existing.Data.Raw, patch) {
				r.update = existing
				return nil
			}
			continue
		}
		created, err := r.create(revisionKind, &appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: r.set.Namespace, Name: name, OwnerReferences: r.reference(r.set),
				Labels: labels.Merge(r.set.Spec.Template.Labels, labels.Set{revisionHashLabel: hash}), Annotations: maps.Clone(r.set.Annotations),
			},
			Data: runtime.RawExtension{Raw: slices.Clone(patch)}, Revision: number,
		})
		if err == nil {
			r.update = created.(*appsv1.ControllerRevision)
		}
		return err
	}
}

func (r *roster) trimHistory() error {
	used := sets.New(r.current.Name, r.update.Name)
	for _, pod := range r.pods {
		used.Insert(revisionLabel(pod))
	}
	unused := filter(r.history, func(revision *appsv1.ControllerRevision) bool { return !used.Has(revision.Name) })
	excess := len(unused) - int(ptr.Deref(r.set.Spec.RevisionHistoryLimit, math.MaxInt32))
	for _, revision := range unused[:min(max(excess, 0), len(unused))] {
		if err := r.remove(revisionKind, revision, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}
