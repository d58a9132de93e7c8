package apiserver

import (
	"encoding/binary"
	"fmt"
	"net/http"

	"github.com/google/uuid"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

func (x *exchange) create() (*Response, error) {
	w, err := x.newWrite()
	if err != nil {
		return nil, err
	}
	object, again, err := x.sentObject(w)
	if err == nil {
		err = w.placeInNamespace(object)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case x.Subresource == "binding":
		object, err = nil, w.bind(object.(*corev1.Binding))
	case x.Subresource == "eviction":
		object, err = nil, w.evict(object.(*policyv1.Eviction))
	case x.Subresource == "token":
		object, err = w.issueToken(object.(*authenticationv1.TokenRequest))
	case x.res.answer != nil:
		object, err = x.res.answer(w, object)
	default:
		e, err := w.createSent(object, again)
		if err != nil {
			return nil, err
		}
		return x.show(http.StatusCreated, e, !w.dryRun)
	}
	if err != nil {
		return nil, err
	}
	if object == nil {
		return x.format.statusResponse(&metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess, Code: http.StatusCreated}), nil
	}
	return x.show(http.StatusCreated, newEntry(x.form, object), false)
}

// createSent creates a whole object that a client sent.
func (w *write) createSent(object trace.Object, again source) (*entry, error) {
	dropSystemFields(object)
	w.dropRepeatedOwners(object, "")
	edits, err := w.trackFields(nil, nil, object, func(trace.Object) (trace.Object, error) {
		object, err := again(nil)
		if err == nil {
			dropSystemFields(object)
		}
		return object, err
	})
	if err != nil {
		return nil, err
	}
	return w.create(object, edits)
}

// create admits, validates and stores a new object.
func (w *write) create(object trace.Object, edits *edit) (*entry, error) {
	w.name = object.GetName()
	if err := w.admitCreate(object); err != nil {
		return nil, err
	}
	object, err := w.mutateWhole(review{operation: admissionv1.Create, object: object})
	if err != nil {
		return nil, err
	}
	if err := w.prepareCreate(object); err != nil {
		return nil, err
	}
	if err := w.approveWhole(review{operation: admissionv1.Create, object: object}); err != nil {
		return nil, err
	}
	stored, err := w.storable(object)
	switch {
	case err != nil:
		return nil, err
	case object.GetResourceVersion() != "" && !w.dryRun:
		return nil, failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, "resourceVersion should not be set on objects to be created")
	}
	if existing := w.server.store.Get(w.ref()); existing != nil {
		exists := apierrors.NewAlreadyExists(w.res.groupResource(), w.name)
		if existing.Object.GetDeletionTimestamp() != nil {
			exists.ErrStatus.Message = "object is being deleted: " + exists.ErrStatus.Message
		}
		return nil, exists
	}
	if s := w.server; w.res.Inert && !w.dryRun && !s.noted[w.res.storage] && s.options.OnNote != nil {
		s.noted[w.res.storage] = true
		s.options.OnNote(fmt.Sprintf("%s are stored, but nothing acts on them", w.res.home))
	}
	return w.commit(stored, edits), nil
}

// prepareCreate sets what the server owns, then validates.
func (w *write) prepareCreate(object trace.Object) error {
	if err := w.placeInNamespace(object); err != nil {
		return err
	}
	w.dropRepeatedOwners(object, afterAdmission)
	res := w.res
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(w.generateName(object.GetGenerateName()))
	}
	w.name = object.GetName()
	w.server.stamp(res, object)
	if res.Generation {
		object.SetGeneration(1)
	}
	if res.has("status") && !res.KeepsStatusOnCreate {
		copyStatus(object, res.New())
	}
	if res.PrepareCreate != nil {
		res.PrepareCreate(object)
	}
	if err := w.allocate(object, nil); err != nil {
		return err
	}
	errs := w.validateMetadata(object, nil)
	if res.custom != nil {
		if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != res.Kind.Kind {
			return w.invalid(object, field.ErrorList{field.Invalid(field.NewPath("kind"), kind, "must be "+res.Kind.Kind)})
		}
		errs = res.custom.Validate(content(object), errs)
	} else if res.Validate != nil {
		errs = append(errs, res.Validate(object)...)
	}
	if len(errs) == 0 && res.WarnCreate != nil && w.warnings != nil {
		*w.warnings = append(*w.warnings, res.WarnCreate(object)...)
	}
	return w.invalid(object, errs)
}

// stamp gives an object a new identity.
func (s *Server) stamp(res *resource, object trace.Object) {
	dropSystemFields(object)
	object.SetUID(s.newUID(res.ref(object.GetNamespace(), object.GetName())))
	object.SetCreationTimestamp(s.now())
}

func dropSystemFields(object trace.Object) {
	object.SetUID("")
	object.SetCreationTimestamp(metav1.Time{})
	object.SetDeletionTimestamp(nil)
	object.SetDeletionGracePeriodSeconds(nil)
	object.SetSelfLink("")
}

// newUID draws from a stream of the object that it is for. A review has the zero ref.
func (s *Server) newUID(ref trace.Ref) types.UID {
	random := s.random.Of("uid", ref.Group, ref.Resource, ref.Namespace, ref.Name)
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], random.Uint64())
	binary.BigEndian.PutUint64(id[8:], random.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, variant 1
	return types.UID(id.String())
}

func (w *write) generateName(prefix string) string {
	const (
		alphabet  = "bcdfghjklmnpqrstvwxz2456789"
		maxPrefix = 58
		attempts  = 8
	)
	random := w.server.random.Of("name", w.res.groupResource().String(), w.namespace, prefix)
	var name string
	for range attempts {
		suffix := make([]byte, 5)
		for i := range suffix {
			suffix[i] = alphabet[random.IntN(len(alphabet))]
		}
		name = prefix[:min(len(prefix), maxPrefix)] + string(suffix)
		if w.server.store.Get(w.res.ref(w.namespace, name)) == nil {
			break
		}
	}
	return name
}
