package apiserver

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// CheckFields refuses an object for the fields that a write would drop, as the server does
// for kubectl apply. Whatever else is wrong with it is left for the write to say, but for a
// value of the wrong type, whose field only the JSON decoder names.
func (s *Server) CheckFields(object *unstructured.Unstructured) error {
	form := s.catalog.byKind[object.GroupVersionKind()]
	if form == nil {
		return nil
	}
	d := form.decodeMap(object.DeepCopy().Object)
	if d.err == nil && len(d.strict) > 0 {
		return form.unreadable(runtime.NewStrictDecodingError(d.strict))
	}
	if d.err != nil && form.custom == nil {
		if data, err := object.MarshalJSON(); err == nil {
			return form.unreadable(cmp.Or(form.decodeJSON(data).err, d.err))
		}
	}
	return nil
}
