package apiserver

import (
	"cmp"
	"net/http"
	"path"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

// maxAttempts bounds the retries of a write whose webhooks keep changing its object.
const maxAttempts = 32

var deployments = schema.GroupResource{Group: "apps", Resource: "deployments"}

// source makes the object that a client asks for, given the one that is stored. It
// gives a new object each time, and may be called long after its request.
type source func(old trace.Object) (trace.Object, error)

// revision is how an update gets from the stored object to the next.
type revision struct {
	// propose returns the next object with its fields accounted for. current and
	// old are nil if there is no object.
	propose func(current *entry, old trace.Object) (trace.Object, *edit, error)
	// uid, if set, must be the stored object's.
	uid     types.UID
	creates bool
}

func (x *exchange) update() (*Response, error) {
	w, err := x.newWrite()
	if err != nil {
		return nil, err
	}
	object, again, err := x.sentObject(w)
	if err == nil {
		err = w.checkIdentity(object)
	}
	if err != nil {
		return nil, err
	}
	r := w.replacement(object, again)
	r.creates = x.res.CreateOnUpdate // even through /status, as on the real server
	return x.revise(w, r)
}

func (x *exchange) revise(w *write, r revision) (*Response, error) {
	e, created, err := w.update(r)
	if err != nil {
		return nil, err
	}
	code := http.StatusOK
	if created {
		code = http.StatusCreated
	}
	return x.show(code, e, e.Key() != "")
}

// replacement is the revision that puts a whole object in the stored one's place.
func (w *write) replacement(object trace.Object, again source) revision {
	uid := object.GetUID()
	w.dropRepeatedOwners(object, "")
	r := w.revisionFrom(func(old trace.Object) (next trace.Object, err error) {
		if next, object = object, nil; next == nil {
			return again(old)
		}
		return next, nil
	}, again)
	r.uid, r.creates = uid, w.res.CreateOnUpdate && w.subresource == ""
	return r
}

// revisionFrom makes a revision of a source. replay gives the same objects, but
// has no effect on the request.
func (w *write) revisionFrom(next, replay source) revision {
	if w.subresource == "scale" {
		next, replay = w.throughScale(next, true), w.throughScale(replay, false)
	}
	return revision{propose: func(current *entry, old trace.Object) (trace.Object, *edit, error) {
		object, err := next(old)
		if err != nil {
			return nil, nil, err
		}
		edits, err := w.trackFields(current, old, object, replay)
		return object, edits, err
	}}
}

// update revises an object. Webhooks let other writes in, so like the real server
// it starts again if the object changed meanwhile.
func (w *write) update(r revision) (e *entry, created bool, err error) {
	for range maxAttempts {
		current := w.server.store.Get(w.ref())
		if current == nil && !r.creates {
			return nil, false, w.notFound()
		}
		if err := w.checkUID(r.uid, current); err != nil {
			return nil, false, err
		}
		if current == nil {
			e, err = w.createByUpdate(r)
			if !apierrors.IsAlreadyExists(err) {
				return e, true, err
			}
		} else if e, err = w.tryUpdate(r, current); e != nil || err != nil {
			return e, false, err
		}
	}
	return nil, false, w.conflict("%w", errModified)
}

// storagePrefixes has the built-in resources that etcd knows by another name.
var storagePrefixes = map[string]string{"services": "services/specs", "endpoints": "services/endpoints", "nodes": "minions", "ingresses": "ingress"}

func (w *write) checkUID(want types.UID, current *entry) error {
	var got types.UID
	if current != nil {
		got = current.UID
	}
	if want == "" || want == got {
		return nil
	}
	key := path.Join("/", cmp.Or(storagePrefixes[w.res.Resource], w.res.Resource), w.namespace, w.name)
	if w.res.custom != nil {
		key = path.Join("/", w.res.Group, w.res.Resource, w.namespace, w.name)
	}
	if !w.dryRun {
		key = "/registry" + key
	}
	return w.conflict("StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, AdditionalErrorMsg: "+
		"Precondition failed: UID in precondition: %s, UID in object meta: %s", key, want, got)
}

func (w *write) createByUpdate(r revision) (*entry, error) {
	object, edits, err := r.propose(nil, nil)
	if err != nil {
		return nil, err
	}
	if uid := object.GetUID(); uid != "" {
		return nil, w.conflict("uid mismatch: the provided object specified uid %s, and no existing object was found", uid)
	}
	if err := w.checkIdentity(object); err != nil {
		return nil, err
	}
	object.SetResourceVersion("")
	return w.create(object, edits)
}

// tryUpdate returns neither an entry nor an error if current has been overtaken.
func (w *write) tryUpdate(r revision, current *entry) (*entry, error) {
	s := w.server
	old, err := s.view(current, w.res)
	if err != nil {
		return nil, err
	}
	object, edits, err := r.propose(current, old)
	if err == nil {
		object, err = w.admitUpdate(object, old)
	}
	var stored trace.Object
	if err == nil {
		stored, err = w.storable(object)
	}
	switch {
	case s.store.Get(current.Ref) != current:
		return nil, nil
	case err != nil:
		return nil, err
	case finishesDeletion(object, old):
		// The reply shows the update, though what is deleted is the state before it.
		w.erase(current)
		return newEntry(w.res.storage, stored), nil
	case w.changesNothing(stored, edits, current):
		return current, nil
	}
	return w.commit(stored, edits), nil
}

func (w *write) admitUpdate(object, old trace.Object) (trace.Object, error) {
	if err := w.checkIdentity(object); err != nil {
		return nil, err
	}
	if err := w.admitBuiltIn(object, old); err != nil {
		return nil, err
	}
	reviewed := w.subresource != "scale" // its webhooks have seen the Scale
	var err error
	if reviewed {
		if object, err = w.mutateWhole(review{operation: admissionv1.Update, object: object, old: old}); err != nil {
			return nil, err
		}
	}
	if err := w.checkResourceVersion(object, old); err != nil {
		return nil, err
	}
	if object, err = w.prepareUpdate(object, old); err != nil {
		return nil, err
	}
	if err := w.invalid(object, w.validateUpdate(object, old)); err != nil || !reviewed {
		return object, err
	}
	return object, w.approveWhole(review{operation: admissionv1.Update, object: object, old: old})
}

func (w *write) checkResourceVersion(object, old trace.Object) error {
	switch object.GetResourceVersion() {
	case old.GetResourceVersion():
	case "", "0":
		if w.res.NeedsResourceVersion {
			return apierrors.NewInvalid(schema.GroupKind{Group: w.res.Group, Kind: w.res.Resource}, w.name,
				field.ErrorList{field.Invalid(metadataPath.Child("resourceVersion"), uint64(0), "must be specified for an update")})
		}
		object.SetResourceVersion(old.GetResourceVersion())
	default:
		if _, err := strconv.ParseUint(object.GetResourceVersion(), 10, 64); err != nil {
			return failure(http.StatusInternalServerError, "", err.Error())
		}
		return w.conflict("%w", errModified)
	}
	return nil
}

// prepareUpdate puts back what this write may not change.
func (w *write) prepareUpdate(object, old trace.Object) (trace.Object, error) {
	w.dropRepeatedOwners(object, afterAdmission)
	object.SetGeneration(old.GetGeneration())
	if object.GetUID() == "" {
		object.SetUID(old.GetUID())
	}
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	if at := old.GetDeletionTimestamp(); at != nil {
		object.SetDeletionTimestamp(at)
	}
	if grace := old.GetDeletionGracePeriodSeconds(); grace != nil && object.GetDeletionGracePeriodSeconds() == nil {
		object.SetDeletionGracePeriodSeconds(grace)
	}
	res := w.res
	if w.subresource == "status" {
		return res.onlyStatus(object, old), nil
	}
	if res.has("status") {
		copyStatus(object, old)
	}
	if w.subresource == "finalize" {
		return object, nil
	}
	if res.PrepareUpdate != nil {
		res.PrepareUpdate(object, old)
	}
	if res.custom != nil && !sameOutsideMetadata(object, old) || res.NextGeneration != nil && res.NextGeneration(object, old) {
		object.SetGeneration(old.GetGeneration() + 1)
	}
	return object, w.allocate(object, old)
}

// onlyStatus limits a write to the status. Built-in kinds let most of the
// metadata through as well.
func (r *resource) onlyStatus(object, old trace.Object) trace.Object {
	if r.custom != nil || r.home == definitions {
		next := shallowCopy(old)
		next.SetManagedFields(object.GetManagedFields())
		copyStatus(next, object)
		return next
	}
	copyField(object, old, "Spec")
	if pod, ok := object.(*corev1.Pod); ok {
		pod.OwnerReferences, pod.DeletionTimestamp = old.GetOwnerReferences(), old.GetDeletionTimestamp()
		if pod.Status.QOSClass == "" {
			pod.Status.QOSClass = old.(*corev1.Pod).Status.QOSClass
		}
	} else if r.home == deployments {
		object.SetLabels(old.GetLabels())
	}
	return object
}

func (w *write) validateUpdate(object, old trace.Object) field.ErrorList {
	res, errs := w.res, w.validateMetadata(object, old)
	validate := res.ValidateUpdate
	switch {
	case res.custom != nil:
		if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != res.Kind.Kind {
			return field.ErrorList{field.Invalid(field.NewPath("kind"), kind, "must be "+res.Kind.Kind)}
		}
		return res.custom.ValidateUpdate(content(object), content(old), w.subresource == "status", errs)
	case w.subresource == "status":
		validate = res.ValidateStatus
	case w.subresource == "finalize":
		validate = nil
	}
	if validate != nil {
		errs = append(errs, validate(object, old)...)
	}
	return errs
}
