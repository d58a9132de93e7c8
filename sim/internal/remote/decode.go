package remote

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/sim/trace"
)

var protobufPrefix = []byte("k8s\x00")

// builtIn is a scheme of our own, since tests add their types to client-go's.
var builtIn = sync.OnceValues(func() (*runtime.Scheme, serializer.CodecFactory) {
	types := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(types))
	install.Install(types)
	return types, serializer.NewCodecFactory(types)
})

// decodeStored reads a value from etcd, and returns nil if it is no object.
func decodeStored(value []byte) trace.Object {
	_, codecs := builtIn()
	decoded, kind, err := codecs.UniversalDeserializer().Decode(value, nil, nil)
	switch {
	case runtime.IsNotRegisteredError(err):
		decoded = &unstructured.Unstructured{}
		err = json.Unmarshal(value, decoded)
	case err == nil && kind.Group == apiextensions.GroupName:
		// Definitions are stored in an older version than the one served.
		if decoded, err = runtime.Decode(codecs.UniversalDecoder(), value); err == nil {
			decoded, err = toServedDefinition(decoded)
		}
	}
	if object, ok := decoded.(trace.Object); ok && err == nil {
		return object
	}
	return nil
}

func toServedDefinition(internal runtime.Object) (runtime.Object, error) {
	types, _ := builtIn()
	return types.ConvertToVersion(internal, apiextensionsv1.SchemeGroupVersion)
}

// summary is what the trace needs of a body, whatever its kind and encoding.
type summary struct {
	status *metav1.Status
	// objects has the resourceVersion of each object shown, and list that of the list.
	objects []string
	list    string
}

// summarize returns what it can: a body that is no object shows none.
func summarize(body []byte, isList bool) summary {
	kind, decode := opened(body)
	switch {
	case kind == "Status":
		status := &metav1.Status{}
		if decode(status) == nil {
			return summary{status: status}
		}
	case isList && strings.HasSuffix(kind, "List"):
		var list metav1.PartialObjectMetadataList
		if decode(&list) == nil {
			s := summary{list: list.ResourceVersion}
			for _, item := range list.Items {
				s.objects = append(s.objects, item.ResourceVersion)
			}
			return s
		}
	case kind != "":
		var object metav1.PartialObjectMetadata
		if decode(&object) == nil {
			return summary{objects: []string{object.ResourceVersion}}
		}
	}
	return summary{}
}

type message interface{ Unmarshal([]byte) error }

// opened relies on every kind having its metadata in the same place, in protobuf too.
func opened(body []byte) (kind string, decode func(message) error) {
	if data, isProtobuf := bytes.CutPrefix(body, protobufPrefix); isProtobuf {
		var envelope runtime.Unknown
		if envelope.Unmarshal(data) != nil {
			return "", nil
		}
		return envelope.Kind, func(into message) error { return into.Unmarshal(envelope.Raw) }
	}
	var header metav1.TypeMeta
	if json.Unmarshal(body, &header) != nil {
		return "", nil
	}
	return header.Kind, func(into message) error { return json.Unmarshal(body, into) }
}
