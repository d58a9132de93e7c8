package apiserver

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/apiserver/jsontree"
	"github.com/squall/squall/sim/trace"
)

// maxStoredBytes is etcd's default limit on a request.
const maxStoredBytes = 1536 << 10

// write is one change being made, over HTTP or in process.
type write struct {
	server                       *Server
	actor                        string
	res                          *resource
	namespace, name, subresource string

	// access and verb are those of the request, if there is one.
	access *Access
	verb   string
	// manager owns the fields that the write changes.
	manager string
	dryRun  bool
	// fieldValidation says what to do about unknown and repeated fields.
	fieldValidation string
	warnings        *[]string
	// untidy is true if the object may hold what storage would drop: a webhook's
	// unknown fields, or the empty lists that protobuf cannot tell from missing ones.
	untidy bool
	// keepsTimes is true of an apply that puts an empty list or map in a custom resource's metadata,
	// or null for its status.
	// The real server sees a change each time, and so stores the manager's new time.
	keepsTimes bool
}

var metadataPath = field.NewPath("metadata")

func (w *write) ref() trace.Ref { return w.res.ref(w.namespace, w.name) }

func (w *write) warn(text string) {
	if w.warnings != nil {
		*w.warnings = append(*w.warnings, text)
	}
}

func (w *write) notFound() error { return apierrors.NewNotFound(w.res.groupResource(), w.name) }

func (w *write) conflict(format string, args ...any) error {
	return apierrors.NewConflict(w.res.groupResource(), w.name, fmt.Errorf(format, args...))
}

// newWrite reads the options that creates, updates and patches share.
func (x *exchange) newWrite() (*write, error) {
	w := &write{
		server: x.server, actor: x.Actor, res: x.res, namespace: x.Namespace, name: x.pathName, subresource: x.Subresource,
		manager: x.query.Get("fieldManager"), dryRun: x.query.Has("dryRun"), fieldValidation: x.query.Get("fieldValidation"),
		access: &x.Access, verb: x.Verb, warnings: &x.warnings, untidy: x.res.custom == nil && bytes.Contains(x.body, []byte("[]")),
	}
	options := metav1.PatchOptions{DryRun: x.query["dryRun"], FieldManager: w.manager, FieldValidation: w.fieldValidation}
	kind, patchType := "CreateOptions", types.MergePatchType
	switch x.Verb {
	case "update":
		kind = "UpdateOptions"
	case "patch":
		kind, patchType = "PatchOptions", types.PatchType(x.mediaType())
		if x.query.Has("force") {
			options.Force = new(x.flag("force"))
		}
	}
	w.manager = cmp.Or(w.manager, managerOf(x.userAgent))
	return w, invalidOptions(kind, metavalidation.ValidatePatchOptions(&options, patchType))
}

// managerOf names a client that did not name itself.
func managerOf(userAgent string) string {
	name, _, _ := strings.Cut(userAgent, "/")
	name = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, name)
	return strings.ToValidUTF8(name[:min(len(name), metavalidation.FieldManagerMaxLength)], "")
}

// checkFields warns of unknown and repeated fields, or refuses them if asked to.
func (w *write) checkFields(strict []error) error {
	switch {
	case len(strict) == 0 || w.fieldValidation == metav1.FieldValidationIgnore:
	case w.fieldValidation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(strict)
	default:
		for _, err := range strict {
			w.warn(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
		}
	}
	return nil
}

// sentObject returns the body of a create or an update, and a way to read it again.
func (x *exchange) sentObject(w *write) (object trace.Object, again source, err error) {
	sent := x.takeSent(x.form)
	if sent.err != nil {
		return nil, nil, sent.err
	}
	if err := w.checkFields(sent.strict); err != nil {
		return nil, nil, x.form.unreadable(err)
	}
	form, media, body := x.form, x.mediaType(), x.body
	return sent.object, func(trace.Object) (trace.Object, error) {
		d := form.decodeBody(media, body)
		return d.object, d.err
	}, nil
}

// placeInNamespace makes the object's namespace that of the request.
func (w *write) placeInNamespace(object trace.Object) error {
	switch namespace := object.GetNamespace(); {
	case namespace == w.namespace:
	case namespace == "" || w.namespace == "":
		object.SetNamespace(w.namespace)
	default:
		return badRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	return nil
}

// checkIdentity holds an object to the name and namespace of the request.
func (w *write) checkIdentity(object trace.Object) error {
	if err := w.placeInNamespace(object); err != nil {
		return err
	}
	switch name := object.GetName(); name {
	case w.name:
		return nil
	case "":
		return badRequest("the name of the object (%s based on URL) was undeterminable: name must be provided", w.name)
	default:
		return badRequest("the name of the object (%s) does not match the name on the URL (%s)", name, w.name)
	}
}

var standardFinalizers = []string{string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}

// validateMetadata applies the rules of every kind. old is nil on a create.
func (w *write) validateMetadata(object, old trace.Object) field.ErrorList {
	if old != nil && sameMetadata(object, old) {
		return nil
	}
	validName := w.res.ValidateName
	if validName == nil {
		validName = apivalidation.NameIsDNSSubdomain
	}
	errs := apivalidation.ValidateObjectMetaAccessor(object, w.res.Namespaced, validName, metadataPath)
	if old != nil {
		// The real server checks once for all kinds and again for each, and says so twice.
		changes := apivalidation.ValidateObjectMetaAccessorUpdate(object, old, metadataPath)
		again := errs
		if w.res.custom != nil || w.subresource != "" {
			again = nil
		}
		errs = slices.Concat(errs, changes, changes, again)
	}
	for i, name := range object.GetFinalizers() {
		switch {
		case strings.Contains(name, "/") || slices.Contains(standardFinalizers, name):
		case old != nil && slices.Contains(old.GetFinalizers(), name):
		case w.res.custom == nil:
			errs = append(errs, field.Invalid(metadataPath.Child("finalizers").Index(i), name, "name is neither a standard finalizer name nor is it fully qualified"))
		case strings.Contains(name, "."):
			w.warn(fmt.Sprintf("metadata.finalizers: %q: prefer a domain-qualified finalizer name including a path (/) to avoid accidental conflicts with other finalizer writers", name))
		default:
			w.warn(fmt.Sprintf("metadata.finalizers: %q: prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers", name))
		}
	}
	return errs
}

func (w *write) invalid(object trace.Object, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	kind := schema.GroupKind{Group: w.res.home.Group, Kind: object.GetObjectKind().GroupVersionKind().Kind}
	return apierrors.NewInvalid(kind, object.GetName(), sortMapErrors(errs))
}

// allocate lets a kind hand out cluster-wide values.
func (w *write) allocate(object, old trace.Object) error {
	if w.res.Allocate == nil {
		return nil
	}
	return w.invalid(object, w.res.Allocate(object, old, w.server.List(w.res.ref("", ""))))
}

// storable converts an object to the version that is stored.
func (w *write) storable(object trace.Object) (trace.Object, error) {
	stored, err := w.server.convert(object, w.res, w.res.storage)
	if err == nil && w.res.custom != nil {
		err = jsontree.Settle(content(stored))
	}
	if err == nil && w.untidy {
		stored, err = w.res.storage.tidy(stored)
	}
	if err == nil && storedSize(stored) > maxStoredBytes {
		return nil, failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, "etcdserver: request is too large")
	}
	return stored, err
}

// tidy returns an object as it would come back from storage.
func (r *resource) tidy(object trace.Object) (trace.Object, error) {
	if r.custom != nil {
		object = deepCopy(object)
		_, err := r.custom.Prune(content(object))
		return object, err
	}
	data, err := object.(message).Marshal()
	if object = r.empty(); err == nil {
		err = object.(message).Unmarshal(data)
	}
	// Reading defaults it again, which gives a StatefulSet's claim templates back their kind.
	if r.Default != nil {
		r.Default(object)
	}
	return object, err
}

// dropRepeatedOwners keeps the first of identical owner references, and warns.
func (w *write) dropRepeatedOwners(object trace.Object, when string) {
	owners := object.GetOwnerReferences()
	if len(owners) < 2 {
		return
	}
	var kept []metav1.OwnerReference
	var repeated []string
	for _, owner := range owners {
		if slices.ContainsFunc(kept, func(other metav1.OwnerReference) bool { return reflect.DeepEqual(owner, other) }) {
			repeated = append(repeated, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if len(repeated) > 0 {
		object.SetOwnerReferences(kept)
		w.warn(".metadata.ownerReferences contains duplicate entries" + when + "; API server dedups owner references in 1.20+, and may reject such " +
			"requests as early as 1.24; please fix your requests; duplicate UID(s) observed: " + strings.Join(repeated, ", "))
	}
}

const afterAdmission = " after mutating admission happens"

// commit stores an object that is in the storage version, unless this is a dry run.
func (w *write) commit(stored trace.Object, edits *edit) *entry {
	if w.dryRun {
		return newEntry(w.res.storage, stored)
	}
	e := w.server.put(w.actor, w.res.storage, stored, edits)
	w.server.react(e)
	return e
}
