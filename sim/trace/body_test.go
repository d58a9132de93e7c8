package trace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func inProtobuf(t *testing.T, object runtime.Object) []byte {
	t.Helper()
	data, err := runtime.Encode(scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion), object)
	require.NoError(t, err)
	return data
}

func TestCallJSONReadsEachFormat(t *testing.T) {
	const want = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c","namespace":"default"}}`
	for contentType, body := range map[string][]byte{
		runtime.ContentTypeJSON:        []byte(want),
		"application/apply-patch+yaml": []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: default}"),
		runtime.ContentTypeProtobuf:    inProtobuf(t, &corev1.ConfigMap{ObjectMeta: tracetest.Meta("c", nil)}),
	} {
		got, err := (&trace.Call{ContentType: contentType, Body: body}).JSON()
		require.NoError(t, err, contentType)
		assert.JSONEq(t, want, string(got), contentType)
	}
}

func TestCallJSONOfNoBodyOrABadOne(t *testing.T) {
	got, err := (&trace.Call{}).JSON()
	require.NoError(t, err)
	assert.Nil(t, got)
	_, err = (&trace.Call{Verb: "create", Ref: trace.Ref{Resource: "pods"}, ContentType: runtime.ContentTypeProtobuf, Body: []byte("k8s\x00\xff")}).JSON()
	assert.ErrorContains(t, err, "decode the body of create pods")
	_, err = (&trace.Call{Body: []byte("{a: [")}).JSON()
	assert.Error(t, err)
}
