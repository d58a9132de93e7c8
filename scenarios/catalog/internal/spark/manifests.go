package spark

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios"
)

const sparkVersion = "4.2.0"

// resource is the manifest of an application or a cluster, in the making.
type resource struct{ *unstructured.Unstructured }

func newResource(kind, namespace, name string) resource {
	r := resource{&unstructured.Unstructured{}}
	r.SetGroupVersionKind(api.GroupVersion.WithKind(kind))
	r.SetNamespace(namespace)
	r.SetName(name)
	r.set(sparkVersion, "runtimeVersions", "sparkVersion")
	return r
}

func (r resource) title() string { return scenarios.NameOf(r.Unstructured) }

// set takes a path under spec.
func (r resource) set(value any, path ...string) {
	if n, ok := value.(int); ok {
		value = int64(n)
	}
	utilruntime.Must(unstructured.SetNestedField(r.Object, value, append([]string{"spec"}, path...)...))
}

func (r resource) tolerate(value any, path ...string) {
	r.set(value, append([]string{"applicationTolerations"}, path...)...)
}

func (r resource) conf(key, value string) { r.set(value, "sparkConf", key) }

func (r resource) count(key string, n int) { r.conf(key, strconv.Itoa(n)) }

func (r resource) queue() { r.SetLabels(map[string]string{api.LabelQueue: "batch"}) }
