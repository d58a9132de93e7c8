package apiserver

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/apiserver/crd"
	"github.com/squall/squall/sim/internal/kinds"
	"github.com/squall/squall/sim/trace"
)

type definitionObject = apiextensionsv1.CustomResourceDefinition

var definitions = apiextensionsv1.Resource("customresourcedefinitions")

func definitionRef(name string) trace.Ref {
	return trace.Ref{Group: definitions.Group, Resource: definitions.Resource, Name: name}
}

func definitionKind() *kinds.Kind {
	validate := func(object trace.Object) field.ErrorList {
		// The compiled definition outlives the request, which may still change the object.
		_, errs := crd.Compile(shallowCopy(object).(*definitionObject))
		return errs
	}
	return &kinds.Kind{
		GroupVersionKind: crd.Kind, Resource: definitions.Resource, ShortNames: []string{"crd", "crds"}, Categories: []string{"api-extensions"},
		Subresources: []string{"status"}, Generation: true, NeedsResourceVersion: true,
		New: func() trace.Object { return &definitionObject{} },
		Default: func(object trace.Object) {
			apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(object.(*definitionObject))
		},
		PrepareCreate: func(object trace.Object) { noteStorageVersion(object.(*definitionObject)) },
		PrepareUpdate: func(object, _ trace.Object) { noteStorageVersion(object.(*definitionObject)) },
		NextGeneration: func(object, old trace.Object) bool {
			return !equality.Semantic.DeepEqual(object.(*definitionObject).Spec, old.(*definitionObject).Spec)
		},
		Validate: validate,
		ValidateUpdate: func(object, old trace.Object) field.ErrorList {
			return append(validate(object), crd.ValidateChange(object.(*definitionObject), old.(*definitionObject))...)
		},
	}
}

func noteStorageVersion(object *definitionObject) {
	for _, version := range object.Spec.Versions {
		if version.Storage && !slices.Contains(object.Status.StoredVersions, version.Name) {
			object.Status.StoredVersions = append(slices.Clip(object.Status.StoredVersions), version.Name)
		}
	}
}

// install stores the object of a definition that the server starts with. It
// shares the spec, which may be a megabyte.
func (s *Server) install(definition *CRD) {
	object := *definition.Object
	object.Generation, object.Namespace, object.ManagedFields = 1, "", nil
	s.stamp(s.catalog.stored[definitions], &object)
	establish(&object, s.now())
	s.put(Actor, s.catalog.stored[definitions], &object, nil)
}

func establish(object *definitionObject, now metav1.Time) {
	object.Status.AcceptedNames = object.Spec.Names
	if len(object.Status.Conditions) == 0 {
		object.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
			{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: now, Reason: "NoConflicts", Message: "no conflicts found"},
			{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: now, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
		}
	}
}

func terminatingDefinition(old trace.Object, now metav1.Time) trace.Object {
	object := *old.(*definitionObject)
	object.DeletionTimestamp = &now
	object.Finalizers = append(slices.Clip(object.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	object.Status.Conditions = append(slices.Clip(object.Status.Conditions), apiextensionsv1.CustomResourceDefinitionCondition{
		Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: now,
		Reason: "InstanceDeletionPending", Message: "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
	})
	return &object
}

// react does at once, after a commit, what the real server's controllers for
// definitions do soon after.
func (s *Server) react(e *entry) {
	live := s.store.Get(e.Ref) == e
	switch form := e.Annex.form; {
	case form.custom != nil && !live:
		s.finishDefinition(form.definition.Name())
	case form.home != definitions:
	case !live:
		s.serveDefinition(e.Name, nil)
	case e.Object.GetDeletionTimestamp() != nil:
		s.deleteInstances(e.Object.(*definitionObject))
	default:
		s.acceptDefinition(e)
	}
}

func (s *Server) acceptDefinition(e *entry) {
	object := *e.Object.(*definitionObject)
	definition, errs := crd.Compile(e.Object.(*definitionObject))
	if len(errs) > 0 {
		return // cannot be: it has just been validated
	}
	kind := schema.GroupKind{Group: object.Spec.Group, Kind: object.Spec.Names.Kind}
	if other := s.catalog.homes[kind]; other != nil && (other.custom == nil || other.definition.Name() != e.Name) {
		_ = s.unmodelled("a CustomResourceDefinition whose kind is taken: " + kind.String()) // no client waits for this error
		return
	}
	if served := s.definitions[e.Name]; served == nil || served.Digest != definition.Digest {
		s.serveDefinition(e.Name, definition)
	}
	if establish(&object, s.now()); !equality.Semantic.DeepEqual(object.Status, e.Object.(*definitionObject).Status) {
		s.put(Actor, e.Annex.form, &object, e.Annex.edits)
	}
}

// serveDefinition replaces a definition or, given nil, removes it. Its watches end.
func (s *Server) serveDefinition(name string, definition *CRD) {
	if s.definitions[name] = definition; definition == nil {
		delete(s.definitions, name)
	}
	s.updateCatalog()
	for _, w := range s.watches[schema.ParseGroupResource(name)] {
		w.end(nil)
	}
}

func (s *Server) deleteInstances(object *definitionObject) {
	if s.definitions[object.Name] != nil {
		res := s.catalog.stored[schema.ParseGroupResource(object.Name)]
		for _, e := range s.store.ListAt(res.ref("", ""), s.Revision()) {
			// As on the real server, this goes past admission, and so cannot fail.
			w := &write{server: s, actor: Actor, res: res, namespace: e.Namespace, name: e.Name}
			w.markOrErase(e, &metav1.DeleteOptions{})
		}
	}
	s.finishDefinition(object.Name)
}

// finishDefinition lets a terminating definition go once it has no objects.
func (s *Server) finishDefinition(name string) {
	e := s.store.Get(definitionRef(name))
	if e == nil || !slices.Contains(e.Object.GetFinalizers(), apiextensionsv1.CustomResourceCleanupFinalizer) || e.Object.GetDeletionTimestamp() == nil {
		return
	}
	if home := schema.ParseGroupResource(name); len(s.store.List(trace.Ref{Group: home.Group, Resource: home.Resource})) > 0 {
		return
	}
	object := *e.Object.(*definitionObject)
	object.Finalizers = slices.DeleteFunc(slices.Clone(object.Finalizers), func(f string) bool { return f == apiextensionsv1.CustomResourceCleanupFinalizer })
	if len(object.Finalizers) > 0 {
		s.put(Actor, e.Annex.form, &object, e.Annex.edits)
		return
	}
	s.react(s.remove(Actor, e))
}
