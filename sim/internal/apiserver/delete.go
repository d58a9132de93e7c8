package apiserver

import (
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/trace"
)

func (x *exchange) delete() (*Response, error) {
	w, options, err := x.newDeletion()
	if err != nil {
		return nil, err
	}
	e, gone, err := w.delete(options)
	switch {
	case err != nil:
		return nil, err
	case gone && !x.res.DeleteReturnsObject:
		response := x.format.statusResponse(&metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess,
			Details: &metav1.StatusDetails{Name: x.Name, Group: x.res.Group, Kind: x.res.Resource, UID: e.UID}})
		response.Code = http.StatusOK
		return response, nil
	case !gone && options.OrphanDependents != nil && !*options.OrphanDependents:
		return x.show(http.StatusAccepted, e, e.Key() != "")
	}
	return x.show(http.StatusOK, e, e.Key() != "")
}

func (x *exchange) deleteCollection() (*Response, error) {
	_, selected, err := x.listOptions()
	if err != nil {
		return nil, err
	}
	w, options, err := x.newDeletion()
	if err != nil {
		return nil, err
	}
	revision := x.server.Revision()
	entries, meta := page(x.server.store.ListAt(selected.scope, revision), selected, position{Revision: revision}, 0)
	for _, e := range entries {
		w.name = e.Name
		if _, _, err := w.delete(options); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return x.showList(entries, meta)
}

// newDeletion reads the options from the body or, if there is none, the query.
func (x *exchange) newDeletion() (*write, metav1.DeleteOptions, error) {
	var options metav1.DeleteOptions
	var err error
	switch media := x.mediaType(); {
	case len(x.body) == 0:
		err = metascheme.ParameterCodec.DecodeParameters(x.query, metav1.SchemeGroupVersion, &options)
	case media == runtime.ContentTypeProtobuf:
		_, err = decodeProtobuf(x.body, &options)
	case media == runtime.ContentTypeJSON:
		err = unmarshal(x.body, &options)
	case media == runtime.ContentTypeYAML:
		err = yaml.Unmarshal(x.body, &options)
	default:
		return nil, options, unsupportedMedia(mediaTypes...)
	}
	if err != nil {
		return nil, options, apierrors.NewBadRequest(err.Error())
	}
	w := &write{server: x.server, actor: x.Actor, res: x.res, namespace: x.Namespace, name: x.pathName, warnings: &x.warnings}
	return w, options, nil
}

// delete removes an object or starts to. gone says which.
func (w *write) delete(options metav1.DeleteOptions) (e *entry, gone bool, err error) {
	if err := invalidOptions("DeleteOptions", metavalidation.ValidateDeleteOptions(&options)); err != nil {
		return nil, false, err
	}
	w.dryRun = w.dryRun || len(options.DryRun) > 0
	current, err := w.admitDelete(&options)
	if err != nil {
		return nil, false, err
	}
	if w.res.Resource == "jobs" && w.res.OrphansByDefault && options.PropagationPolicy == nil && options.OrphanDependents == nil {
		w.warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning")
	}
	e, gone = w.markOrErase(current, &options)
	return e, gone, nil
}

func (w *write) markOrErase(current *entry, options *metav1.DeleteOptions) (e *entry, gone bool) {
	marked, wait := w.markDeleted(current.Object, options)
	if marked != nil && !sameBytes(marked, current.Object) {
		if w.dryRun {
			return newEntry(current.Annex.form, marked), !wait
		}
		current = w.server.put(w.actor, current.Annex.form, marked, current.Annex.edits)
		w.server.react(current)
	}
	if wait {
		return current, false
	}
	return w.erase(current), true
}

// erase removes an entry at once, unless this is a dry run.
func (w *write) erase(current *entry) *entry {
	if w.dryRun {
		return current
	}
	last := w.server.remove(w.actor, current)
	w.server.react(last)
	return last
}

// admitDelete returns the entry once the preconditions and webhooks allow its deletion.
func (w *write) admitDelete(options *metav1.DeleteOptions) (*entry, error) {
	if err := w.protectSystemNamespace(); err != nil {
		return nil, err
	}
	for range maxAttempts {
		current := w.server.store.Get(w.ref())
		if current == nil {
			return nil, w.notFound()
		}
		if err := w.checkPreconditions(options.Preconditions, current); err != nil {
			return nil, err
		}
		if w.subresource != "" || !w.server.hasWebhooks() { // an eviction has had its own review
			return current, nil
		}
		old, err := w.server.view(current, w.res)
		if err == nil {
			_, err = w.review(review{operation: admissionv1.Delete, old: old, deleteOptions: options})
		}
		if err != nil || w.server.store.Get(w.ref()) == current {
			return current, err
		}
	}
	return nil, w.conflict("%w", errModified)
}

func (w *write) checkPreconditions(want *metav1.Preconditions, current *entry) error {
	if want == nil {
		return nil
	}
	byKind := *w
	byKind.res = formOf(w.res.GroupVersionKind, w.res.Kind.Kind, nil) // the real message names the kind
	uidText := "the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated"
	versionText := "the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified"
	if w.res.home == namespaces || w.res.home == definitions {
		byKind.res = w.res
		uidText = "Precondition failed: UID in precondition: %s, UID in object meta: %s"
		versionText = "Precondition failed: ResourceVersion in precondition: %s, ResourceVersion in object meta: %s"
	}
	if want.UID != nil && *want.UID != current.UID {
		return byKind.conflict(uidText, *want.UID, current.UID)
	}
	if got := current.Object.GetResourceVersion(); want.ResourceVersion != nil && *want.ResourceVersion != got {
		return byKind.conflict(versionText, *want.ResourceVersion, got)
	}
	return nil
}

// markDeleted returns the state that a delete leaves, or nil if it writes none,
// and whether the object then stays.
func (w *write) markDeleted(old trace.Object, options *metav1.DeleteOptions) (marked trace.Object, wait bool) {
	now := w.server.now()
	marked = shallowCopy(old)
	marked.SetFinalizers(w.finalizersFor(old.GetFinalizers(), options))
	switch object := marked.(type) {
	case *corev1.Namespace:
		if object.DeletionTimestamp == nil {
			object.DeletionTimestamp, object.Status.Phase = &now, corev1.NamespaceTerminating
			return marked, true
		}
		if len(object.Spec.Finalizers) > 0 {
			return nil, true
		}
	case *corev1.Pod:
		if object.DeletionTimestamp == nil {
			grace := gracePeriod(object, options.GracePeriodSeconds)
			startDeletion(object, metav1.NewTime(now.Add(seconds(grace))), grace)
			return marked, grace > 0 || len(object.Finalizers) > 0
		}
		if grace := object.DeletionGracePeriodSeconds; grace != nil && *grace > 0 {
			if !shortenGrace(object, options.GracePeriodSeconds, now) {
				return nil, true
			}
			return marked, *object.DeletionGracePeriodSeconds > 0 || len(object.Finalizers) > 0
		}
	}
	if w.res.home == definitions && old.GetDeletionTimestamp() == nil {
		return terminatingDefinition(old, now), true
	}
	if len(marked.GetFinalizers()) == 0 {
		return nil, false
	}
	if at := old.GetDeletionTimestamp(); at != nil && at.Before(&now) {
		now = *at
	}
	startDeletion(marked, now, 0)
	return marked, true
}

func startDeletion(object trace.Object, at metav1.Time, graceSeconds int64) {
	if object.GetDeletionTimestamp() == nil && object.GetGeneration() > 0 {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	object.SetDeletionTimestamp(&at)
	object.SetDeletionGracePeriodSeconds(&graceSeconds)
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }

// finalizersFor sets the finalizer that tells the garbage collector what to do
// with an object's dependents.
func (w *write) finalizersFor(finalizers []string, options *metav1.DeleteOptions) []string {
	orphan := options.OrphanDependents
	isPolicy := func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	}
	var want string
	switch {
	case w.res.home == schema.GroupResource{Resource: "events"}:
	case orphan != nil && *orphan:
		want = metav1.FinalizerOrphanDependents
	case orphan != nil:
	case options.PropagationPolicy != nil:
		want = map[metav1.DeletionPropagation]string{
			metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
			metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
		}[*options.PropagationPolicy]
	case slices.ContainsFunc(finalizers, isPolicy):
		return finalizers
	case w.res.OrphansByDefault:
		want = metav1.FinalizerOrphanDependents
	}
	kept := slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool { return isPolicy(name) && name != want })
	if want != "" && !slices.Contains(kept, want) {
		kept = append(kept, want)
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// finishesDeletion reports whether an update lets go of an object that was waiting.
func finishesDeletion(object, old trace.Object) bool {
	if old.GetDeletionTimestamp() == nil || len(object.GetFinalizers()) > 0 {
		return false
	}
	if namespace, ok := object.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	grace := old.GetDeletionGracePeriodSeconds()
	return grace == nil || *grace == 0
}
