package trace

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// JSON returns the request's body as JSON, whether it was sent as JSON, YAML or
// protobuf. It returns nil for a request with no body.
func (c *Call) JSON() ([]byte, error) {
	switch {
	case len(c.Body) == 0:
		return nil, nil
	case json.Valid(c.Body):
		return c.Body, nil
	case strings.HasPrefix(c.ContentType, runtime.ContentTypeProtobuf):
		object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(c.Body, nil, nil)
		if err != nil {
			return nil, fmt.Errorf("decode the body of %s: %w", c, err)
		}
		object.GetObjectKind().SetGroupVersionKind(*kind)
		return json.Marshal(object)
	default:
		return yaml.YAMLToJSON(c.Body)
	}
}
