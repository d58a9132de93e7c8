package apiserver

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// UnknownFields refuses an object for the fields that a write would drop, as the server
// does for kubectl apply. Whatever else is wrong with it is left for the write to say.
func (s *Server) UnknownFields(object *unstructured.Unstructured) error {
	if form := s.catalog.byKind[object.GroupVersionKind()]; form != nil {
		if d := form.decodeMap(object.DeepCopy().Object); d.err == nil && len(d.strict) > 0 {
			return form.unreadable(runtime.NewStrictDecodingError(d.strict))
		}
	}
	return nil
}
