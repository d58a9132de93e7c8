package sim

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/sim/trace"
)

// installer writes what the options install, so that user faults leave it alone.
const installer = "installer"

// Apply creates each object as the user, or merges it into one that exists, as kubectl
// apply does: what the user applied or edited earlier and the object now lacks is removed,
// and what others have set stays. Of metadata, only labels and annotations are merged.
// A missing namespace is "default", and one that does not exist is created. The objects
// are not changed.
func (w *World) Apply(objects ...client.Object) error {
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, w.scheme())
		if err != nil {
			return fmt.Errorf("%w: add the type to Options.Scheme", err)
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
		if err != nil {
			return err
		}
		desired := &unstructured.Unstructured{Object: content}
		desired.SetGroupVersionKind(kind)
		if err := w.apply(trace.User, desired); err != nil {
			return err
		}
	}
	return nil
}

// ApplyFile applies the manifests in a file or a folder. Like kubectl, it refuses unknown fields.
func (w *World) ApplyFile(path string) error {
	documents, err := manifest.Read(path)
	if err != nil {
		return err
	}
	return w.applyDocuments(trace.User, documents)
}

func (w *World) applyDocuments(actor string, documents []manifest.Document) error {
	for _, document := range documents {
		if err := w.server.CheckFields(document.Object); err != nil {
			return document.Refused(err)
		}
		if err := w.apply(actor, document.Object.DeepCopy()); err != nil {
			return document.Refused(err)
		}
	}
	return nil
}

func (w *World) apply(actor string, desired *unstructured.Unstructured) error {
	ref, namespaced, known := w.server.Resource(desired.GroupVersionKind().GroupKind())
	if !known {
		return fmt.Errorf("the cluster has no kind %s in %s: add its CRD", desired.GetKind(), desired.GetAPIVersion())
	}
	if !namespaced {
		desired.SetNamespace("")
	} else if err := w.ensureNamespace(desired); err != nil {
		return err
	}
	ref.Namespace, ref.Name = desired.GetNamespace(), desired.GetName()
	stated := statedIn(desired)
	var err error
	if w.server.Get(ref) == nil {
		err = w.create(actor, ref, desired)
	} else {
		err = w.reapply(actor, ref, desired)
	}
	if err == nil {
		w.applied[ref] = lastApplied{stated, len(w.trace.Events)}
	}
	return err
}

func (w *World) create(actor string, ref trace.Ref, desired *unstructured.Unstructured) error {
	desired.SetResourceVersion("") // as saved by kubectl get
	kind := desired.GroupVersionKind()
	_, err := w.server.Create(actor, ref, desired)
	if apierrors.IsBadRequest(err) {
		return cmp.Or(w.checkServed(kind), err)
	}
	return err
}

// checkServed explains a wrong version, which the server's own error does not.
func (w *World) checkServed(kind schema.GroupVersionKind) error {
	mappings, _ := w.Client().RESTMapper().RESTMappings(kind.GroupKind())
	var served []string
	for _, mapping := range mappings {
		served = append(served, mapping.GroupVersionKind.Version)
	}
	if len(served) == 0 || slices.Contains(served, kind.Version) {
		return nil
	}
	return apierrors.NewBadRequest(fmt.Sprintf("%s is not served in version %s; use %s", kind.Kind, kind.Version, strings.Join(served, " or ")))
}

func (w *World) ensureNamespace(object *unstructured.Unstructured) error {
	if object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	ref := trace.Ref{Resource: "namespaces", Name: object.GetNamespace()}
	if w.server.Get(ref) != nil {
		return nil
	}
	_, err := w.server.Create(installer, ref, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}})
	return err
}

func (w *World) scheme() *runtime.Scheme {
	if w.options.Scheme != nil {
		return w.options.Scheme
	}
	return scheme.Scheme
}

// Client reads and writes as the user: at once, with no cache and no fault. It cannot watch.
func (w *World) Client() client.Client {
	if w.client == nil {
		w.client = w.newClient(trace.User)
	}
	return w.client
}

func (w *World) newClient(actor string) (c client.Client) {
	config := &rest.Config{Host: apiHost, Transport: userTransport{w, actor}, UserAgent: actor, QPS: -1}
	httpClient := &http.Client{Transport: config.Transport}
	mapper, err := w.newMapper(config, httpClient)
	if err == nil {
		c, err = client.New(config, client.Options{Scheme: w.scheme(), Mapper: mapper})
	}
	if err != nil {
		panic(fmt.Sprintf("sim: the user's fixed config was refused: %v", err))
	}
	return c
}

// userTransport serves a request on the driver's own goroutine.
type userTransport struct {
	w     *World
	actor string
}

func (t userTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	parsed := t.w.server.Parse(request, body)
	if parsed.Verb == "watch" {
		return nil, errors.New("the user's client cannot watch: read World.Trace, or use World.Start")
	}
	parsed.Actor = t.actor
	reply, _ := t.w.server.serve(parsed, request, body)
	return httpResponse(request, reply), nil
}
