package podspec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestRequests(t *testing.T) {
	expand := strings.NewReplacer("<", "resources: {requests: {cpu: ", ">", "}}", "sidecar", "restartPolicy: Always")
	for text, cpus := range map[string]int64{
		"containers: [{<1>}, {<2>}]":                                     3,
		"{initContainers: [{<5>}, {<4>}], containers: [{<1>}]}":          5,
		"{initContainers: [{sidecar, <2>}, {<4>}], containers: [{<1>}]}": 6,
		"{initContainers: [{<4>}, {sidecar, <2>}], containers: [{<1>}]}": 4,
		"{initContainers: [{<4>}, {sidecar, <2>}], containers: [{<3>}]}": 5,
		"{<8>, overhead: {cpu: 1}, containers: [{<1>}]}":                 9,
	} {
		var spec corev1.PodSpec
		require.NoError(t, yaml.UnmarshalStrict([]byte(expand.Replace(text)), &spec))
		before := spec.DeepCopy()
		requests := Requests(&spec)
		assert.Equal(t, cpus, requests.Cpu().Value(), text)
		assert.Equal(t, before, &spec)
	}
}
