package apiserver

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/internal/apiserver/jsontree"
	"github.com/squall/squall/sim/trace"
)

// An object is encoded in two steps. Its payload is bare JSON or protobuf, made
// once per state; replies, lists and watch frames are built around those bytes.

type encodingKey struct {
	form   *resource
	format format
	// event is empty for the payload itself.
	event watch.EventType
}

type encoding struct {
	key  encodingKey
	data []byte
}

func cached(e *entry, key encodingKey, encode func() ([]byte, error)) ([]byte, error) {
	for _, known := range e.Annex.encodings {
		if known.key == key {
			return known.data, nil
		}
	}
	data, err := encode()
	if err == nil && key.format.as != asTable { // a table shows ages, which change
		e.Annex.encodings = append(e.Annex.encodings, encoding{key, data})
	}
	return data, err
}

func (s *Server) payload(e *entry, form *resource, f format) ([]byte, error) {
	return cached(e, encodingKey{form: form, format: f}, func() ([]byte, error) {
		if f.as == asTable {
			return s.tablePayload(form, f, []*entry{e}, metav1.ListMeta{ResourceVersion: e.Object.GetResourceVersion()})
		}
		object, err := s.view(e, form)
		if err == nil && f.as != "" {
			object, err = metadataOf(object, f)
		}
		if err != nil {
			return nil, err
		}
		return f.marshal(object)
	})
}

func (f format) marshal(object runtime.Object) ([]byte, error) {
	if f.protobuf() {
		return object.(message).Marshal()
	}
	if u, ok := object.(*unstructured.Unstructured); ok {
		return jsontree.Marshal(u.Object)
	}
	return json.Marshal(object)
}

func metadataOf(object trace.Object, f format) (trace.Object, error) {
	partial := &metav1.PartialObjectMetadata{TypeMeta: f.metaType(asMetadata)}
	if typed, ok := object.(metav1.ObjectMetaAccessor); ok {
		partial.ObjectMeta = *typed.GetObjectMeta().(*metav1.ObjectMeta)
		return partial, nil
	}
	metadata, _ := content(object)["metadata"].(map[string]any)
	return partial, runtime.DefaultUnstructuredConverter.FromUnstructured(metadata, &partial.ObjectMeta)
}

// typeOf is the kind of what a client gets when it asks for one object.
func (f format) typeOf(form *resource) metav1.TypeMeta {
	if f.as != "" {
		return f.metaType(f.as)
	}
	return metav1.TypeMeta{APIVersion: form.GroupVersion().String(), Kind: form.Kind.Kind}
}

// document turns a payload into a whole reply.
func (f format) document(kind metav1.TypeMeta, payload []byte) ([]byte, error) {
	switch f.media {
	case runtime.ContentTypeProtobuf:
		header := appendField(appendField(nil, 1, []byte(kind.APIVersion)), 2, []byte(kind.Kind))
		data := append(make([]byte, 0, len(header)+len(payload)+24), protobufPrefix...)
		data = appendField(appendField(data, 1, header), 2, payload)
		return appendField(appendField(data, 3, nil), 4, nil), nil // a runtime.Unknown
	case runtime.ContentTypeYAML:
		return yaml.JSONToYAML(payload)
	}
	return slices.Concat(payload, []byte{'\n'}), nil
}

// appendField appends a length-delimited protobuf field.
func appendField(data []byte, number byte, value []byte) []byte {
	return append(binary.AppendUvarint(append(data, number<<3|2), uint64(len(value))), value...)
}

func (s *Server) encodeObject(e *entry, form *resource, f format) ([]byte, error) {
	if f.as == asMetadataList {
		return nil, notAcceptable("you requested PartialObjectMetadataList, but the requested object is not a list")
	}
	payload, err := s.payload(e, form, f)
	if err != nil {
		return nil, err
	}
	return f.document(f.typeOf(form), payload)
}

func (s *Server) encodeList(entries []*entry, meta metav1.ListMeta, form *resource, f format) ([]byte, error) {
	kind, itemFormat := f.typeOf(form), f
	switch f.as {
	case asMetadata:
		return nil, notAcceptable("you requested PartialObjectMetadata, but the requested object is a list")
	case asTable:
		payload, err := s.tablePayload(form, f, entries, meta)
		if err != nil {
			return nil, err
		}
		return f.document(kind, payload)
	case asMetadataList:
		itemFormat.as = asMetadata
	default:
		kind.Kind = form.listKind
	}
	items := make([][]byte, len(entries))
	for i, e := range entries {
		var err error
		if items[i], err = s.payload(e, form, itemFormat); err != nil {
			return nil, err
		}
	}
	join := joinProtobuf
	if !f.protobuf() {
		join = form.joinJSON
	}
	payload, err := join(kind, meta, items)
	if err != nil {
		return nil, err
	}
	return f.document(kind, payload)
}

func joinProtobuf(_ metav1.TypeMeta, meta metav1.ListMeta, items [][]byte) ([]byte, error) {
	header, err := meta.Marshal()
	data := appendField(nil, 1, header)
	for _, item := range items {
		data = appendField(data, 2, item)
	}
	return data, err
}

func (r *resource) joinJSON(kind metav1.TypeMeta, meta metav1.ListMeta, items [][]byte) ([]byte, error) {
	header, err := json.Marshal(meta)
	// The items of a built-in list do not repeat their kind.
	itemKind := fmt.Appendf(nil, `{"kind":%q,"apiVersion":%q,`, r.Kind.Kind, r.GroupVersion())
	if r.custom != nil && kind.Kind == r.listKind && meta.Continue == "" && err == nil {
		header = slices.Concat([]byte(`{"continue":"",`), header[1:])
	}
	data := fmt.Appendf(nil, `{"kind":%q,"apiVersion":%q,"metadata":%s,"items":[`, kind.Kind, kind.APIVersion, header)
	for i, item := range items {
		if i > 0 {
			data = append(data, ',')
		}
		if rest, ok := bytes.CutPrefix(item, itemKind); ok {
			data, item = append(data, '{'), rest
		}
		data = append(data, item...)
	}
	return append(data, "]}"...), err
}

// frame wraps a payload as a watch event for a chunked stream.
func (f format) frame(event watch.EventType, kind metav1.TypeMeta, payload []byte) ([]byte, error) {
	if !f.protobuf() {
		return slices.Concat([]byte(`{"type":"`+event+`","object":`), payload, []byte("}\n")), nil
	}
	object, err := f.document(kind, payload)
	data := appendField(make([]byte, 4, len(object)+32), 1, []byte(event))
	data = appendField(data, 2, appendField(nil, 1, object))
	binary.BigEndian.PutUint32(data, uint32(len(data)-4))
	return data, err
}

// statusPayload cannot fail: a Status is plain data.
func (f format) statusPayload(status *metav1.Status) []byte {
	payload, _ := f.marshal(status)
	return payload
}
