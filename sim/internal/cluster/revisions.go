package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// encodedTemplates saves encoding an owner's template at every sync.
type encodedTemplates map[trace.Ref]encodedTemplate

type encodedTemplate struct {
	uid        types.UID
	generation int64
	patch      []byte
}

// patch is the content of a ControllerRevision: a patch that restores the template.
func (cache encodedTemplates) patch(ref trace.Ref, owner metav1.Object, template *corev1.PodTemplateSpec) ([]byte, error) {
	if cached := cache[ref]; cached.uid == owner.GetUID() && cached.generation == owner.GetGeneration() {
		return cached.patch, nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(template)
	if err != nil {
		return nil, err
	}
	fields["$patch"] = "replace"
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"template": fields}})
	if err == nil {
		cache[ref] = encodedTemplate{owner.GetUID(), owner.GetGeneration(), patch}
	}
	return patch, err
}

// revisions are the ControllerRevisions of one StatefulSet or DaemonSet, for one sync.
type revisions struct {
	family   family[*corev1.Pod]
	owner    trace.Object
	template *corev1.PodTemplateSpec
	// hash names a revision, and goes in the label hashLabel. Each collision changes it.
	hash       func(patch []byte, collisions int32) string
	hashLabel  string
	collisions int32

	// history is in order of revision, and update is the template's. That is
	// nil for an owner that is being deleted and has none.
	history []*appsv1.ControllerRevision
	update  *appsv1.ControllerRevision
}

// load finds or makes the revision of the owner's template.
func (r *revisions) load(cache encodedTemplates) error {
	patch, err := cache.patch(r.family.owners.of(r.owner), r.owner, r.template)
	if err = cmp.Or(err, r.loadHistory()); err != nil {
		return err
	}
	var latest int64
	for _, revision := range r.history {
		if latest = revision.Revision; bytes.Equal(revision.Data.Raw, patch) {
			r.update = revision
		}
	}
	switch {
	case deleting(r.owner):
	case r.update == nil:
		err = r.create(patch, latest+1)
	case r.update.Revision < latest:
		r.update, err = edit(r.family.component, revisionKind, "", r.update, func(revision *appsv1.ControllerRevision) { revision.Revision = latest + 1 })
	}
	return err
}

func (r *revisions) loadHistory() (err error) {
	f := r.family
	for _, revision := range selected[*appsv1.ControllerRevision](f.Cluster, revisionKind, r.owner.GetNamespace(), selectorOf(r.owner)) {
		if metav1.GetControllerOfNoCopy(revision) == nil && !deleting(r.owner) {
			if revision, err = adopt(f.component, revisionKind, revision, f.reference(r.owner)[0]); err != nil {
				return err
			}
		}
		if metav1.IsControlledBy(revision, r.owner) {
			r.history = append(r.history, revision)
		}
	}
	slices.SortStableFunc(r.history, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	return nil
}

func (r *revisions) create(patch []byte, number int64) error {
	for ; ; r.collisions++ {
		hash := r.hash(patch, r.collisions)
		ref := revisionKind.ref(r.owner.GetNamespace(), fmt.Sprintf("%.223s-%s", r.owner.GetName(), hash))
		if existing := get[*appsv1.ControllerRevision](r.family.api, ref); existing != nil {
			if bytes.Equal(existing.Data.Raw, patch) {
				r.update = existing
				return nil
			}
			continue
		}
		created, err := r.family.create(revisionKind, &appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: ref.Namespace, Name: ref.Name, OwnerReferences: r.family.reference(r.owner),
				Labels: labels.Merge(r.template.Labels, labels.Set{r.hashLabel: hash}), Annotations: maps.Clone(r.owner.GetAnnotations()),
			},
			Data: runtime.RawExtension{Raw: slices.Clone(patch)}, Revision: number,
		})
		if err == nil {
			r.update = created.(*appsv1.ControllerRevision)
		}
		return err
	}
}

// trim deletes the oldest of the revisions that are not in use, down to the limit.
func (r *revisions) trim(limit *int32, inUse func(*appsv1.ControllerRevision) bool) error {
	unused := filter(r.history, func(revision *appsv1.ControllerRevision) bool {
		return revision.Name != r.update.Name && !inUse(revision)
	})
	excess := len(unused) - int(ptr.Deref(limit, math.MaxInt32))
	for _, revision := range unused[:min(max(excess, 0), len(unused))] {
		if err := r.family.remove(revisionKind, revision, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}
