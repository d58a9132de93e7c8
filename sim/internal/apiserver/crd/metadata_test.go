package crd

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestCanonicalMetadataIsWhatTheLibraryLeavesAlone(t *testing.T) {
	for _, text := range []string{
		`name: a, generation: 1, labels: {a: ""}, finalizers: [a], deletionGracePeriodSeconds: 0`,
		`name: ""`, `name: 1`, `generation: 0`, `labels: {}`, `labels: {a: null}`, `finalizers: []`, `unknown: a`,
		`creationTimestamp: "2030-01-01T00:00:00Z"`, `creationTimestamp: "2030-01-01T00:00:00.5Z"`,
		`creationTimestamp: "2030-01-01T00:00:00+01:00"`, `creationTimestamp: "0001-01-01T00:00:00Z"`, `creationTimestamp: null`,
		`ownerReferences: [{apiVersion: v1, kind: K, name: a, uid: u, controller: false}]`,
		`ownerReferences: [{apiVersion: v1, kind: K, name: a}]`, `ownerReferences: [{apiVersion: v1, kind: K, name: a, uid: u, controller: {}}]`,
	} {
		var object map[string]any
		require.NoError(t, yaml.Unmarshal([]byte("metadata: {"+text+"}"), &object))
		after := map[string]any{}
		if meta, _, err := objectmeta.GetObjectMeta(object, false); err == nil {
			require.NoError(t, objectmeta.SetObjectMeta(after, meta))
		}
		require.Equal(t, reflect.DeepEqual(object, after), isCanonical(object["metadata"]), text)
	}
}
