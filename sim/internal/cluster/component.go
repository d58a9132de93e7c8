package cluster

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// kind is a collection that the cluster acts on.
type kind struct{ group, resource string }

var (
	podKind             = kind{"", "pods"}
	nodeKind            = kind{"", "nodes"}
	namespaceKind       = kind{"", "namespaces"}
	serviceKind         = kind{"", "services"}
	serviceAccountKind  = kind{"", "serviceaccounts"}
	configMapKind       = kind{"", "configmaps"}
	secretKind          = kind{"", "secrets"}
	claimKind           = kind{"", "persistentvolumeclaims"}
	volumeKind          = kind{"", "persistentvolumes"}
	classKind           = kind{"storage.k8s.io", "storageclasses"}
	deploymentKind      = kind{"apps", "deployments"}
	replicaSetKind      = kind{"apps", "replicasets"}
	statefulSetKind     = kind{"apps", "statefulsets"}
	revisionKind        = kind{"apps", "controllerrevisions"}
	jobKind             = kind{"batch", "jobs"}
	daemonSetKind       = kind{"apps", "daemonsets"}
	cronJobKind         = kind{"batch", "cronjobs"}
	endpointsKind       = kind{"", "endpoints"}
	sliceKind           = kind{"discovery.k8s.io", "endpointslices"}
	eventKind           = kind{"", "events"}
	quotaKind           = kind{"", "resourcequotas"}
	budgetKind          = kind{"policy", "poddisruptionbudgets"}
	mutatingWebhookKind = kind{"admissionregistration.k8s.io", "mutatingwebhookconfigurations"}
	clusterRoleKind     = kind{"rbac.authorization.k8s.io", "clusterroles"}
	definitionKind      = kind{"apiextensions.k8s.io", "customresourcedefinitions"}
)

func kindOf(ref trace.Ref) kind { return kind{ref.Group, ref.Resource} }

func (k kind) ref(namespace, name string) trace.Ref {
	return trace.Ref{Group: k.group, Resource: k.resource, Namespace: namespace, Name: name}
}

func (k kind) of(object metav1.Object) trace.Ref {
	return k.ref(object.GetNamespace(), object.GetName())
}

// component is the cluster as one named writer uses it.
type component struct {
	*Cluster
	actor string
}

// get returns the shared stored object, or nil.
func get[T trace.Object](api API, ref trace.Ref) T {
	object, _ := api.Get(ref).(T)
	return object
}

// getAll returns those of refs that exist and are a T.
func getAll[T trace.Object](api API, refs []trace.Ref) []T {
	objects := make([]T, 0, len(refs))
	for _, ref := range refs {
		if object, ok := api.Get(ref).(T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func list[T trace.Object](api API, k kind, namespace string) []T {
	var objects []T
	for _, stored := range api.List(k.ref(namespace, "")) {
		if object, ok := stored.(T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// states returns the object before and after a change. Either is nil if the
// object did not exist then, and both are if it is not a T.
func states[T trace.Object](change *trace.Change) (before, after T) {
	object, _ := change.Object.(T)
	previous, hasPrevious := change.Previous.(T)
	switch {
	case change.Type != watch.Deleted:
		return previous, object
	case hasPrevious:
		return previous, after
	default:
		return object, after
	}
}

// edit writes a changed copy of object. It returns the stored result or, on an error, object.
func edit[T trace.Object](c component, k kind, subresource string, object T, change func(T)) (T, error) {
	changed := object.DeepCopyObject().(T)
	change(changed)
	stored, err := c.api.Update(c.actor, k.of(object), subresource, changed)
	if result, ok := stored.(T); ok && err == nil {
		return result, nil
	}
	return object, err
}

func (c component) create(k kind, object trace.Object) (trace.Object, error) {
	sent := maps.Clone(object.GetLabels())
	stored, err := c.api.Create(c.actor, k.of(object), object)
	if err == nil && !labels.SelectorFromValidatedSet(sent).Matches(labels.Set(stored.GetLabels())) {
		c.excuseMutation()
	}
	return stored, err
}

// createPod tells of a failure in an Event on the owner, as the real controllers do.
func (c component) createPod(owner trace.Object, pod *corev1.Pod) (*corev1.Pod, error) {
	created, err := c.create(podKind, pod)
	if err == nil {
		return created.(*corev1.Pod), nil
	}
	if !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		c.warn(owner, "FailedCreate", "Error creating: "+err.Error())
	}
	return nil, err
}

// ensure creates the object unless one of that name exists.
func (c component) ensure(k kind, object trace.Object) error {
	if c.api.Get(k.of(object)) != nil {
		return nil
	}
	_, err := c.create(k, object)
	return err
}

// remove deletes that very object, and never a successor of the same name.
func (c component) remove(k kind, object metav1.Object, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(object.GetUID()))
	if err := c.api.Delete(c.actor, k.of(object), options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (c component) removeFinalizer(k kind, object trace.Object, finalizer string) error {
	if !slices.Contains(object.GetFinalizers(), finalizer) {
		return nil
	}
	_, err := edit(c, k, "", object, func(o trace.Object) { o.SetFinalizers(without(o.GetFinalizers(), finalizer)) })
	return err
}

// timestamp is the time as the API stores it, in whole seconds.
func (c *Cluster) timestamp() metav1.Time { return metav1.NewTime(c.host.Now().Truncate(time.Second)) }

// between draws a duration from the component's own stream.
func (c component) between(low, high time.Duration) time.Duration {
	return low + time.Duration(c.random.Of(c.actor).Int64N(int64(high-low)))
}

func (c *Cluster) reached(t time.Time) bool { return !c.host.Now().Before(t) }

func deleting(object metav1.Object) bool { return object.GetDeletionTimestamp() != nil }

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

func seconds[N int32 | int64](n N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60 // keeps "never", spelt as a huge number, from overflowing
	return time.Duration(min(int64(n), century)) * time.Second
}

// filter returns the items that pass, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func without[T comparable](items []T, unwanted T) []T {
	return filter(items, func(item T) bool { return item != unwanted })
}

// find returns the first match, in place, or nil.
func find[T any](items []T, match func(*T) bool) *T {
	for i := range items {
		if match(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

// falseFirst orders booleans.
func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

func oldestFirst[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}
