package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const dump = `{apiVersion: squall/v1, kind: Scenario, restore: true}
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata:
      {name: running, namespace: shop, uid: b, resourceVersion: "812", creationTimestamp: "2027-01-03T00:00:00Z",
       ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: a}]}
    spec: {nodeName: their-node, containers: [{name: c, image: i}]}
    status: {phase: Running, podIP: 192.0.2.9}
  - apiVersion: v1
    kind: Pod
    metadata: {name: done, namespace: shop, uid: c, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: unsaved, uid: z}]}
    spec: {nodeName: their-node, restartPolicy: Never, containers: [{name: c, image: i}]}
    status: {phase: Failed, reason: Evicted}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: owner, namespace: shop, uid: a}}
`

func TestADumpIsRestoredAsItWas(t *testing.T) {
	s, err := Parse("dump.yaml", []byte(dump))
	require.NoError(t, err)
	again, err := Parse("saved.yaml", []byte(s.String()))
	require.NoError(t, err)
	record := sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) { require.NoError(t, again.Play(w, nil)) })
	pod := func(name string) *corev1.Pod {
		found, _ := record.Live()[trace.Ref{Resource: "pods", Namespace: "shop", Name: name}].(*corev1.Pod)
		require.NotNil(t, found, name)
		return found
	}
	running := pod("running")
	assert.EqualValues(t, "b", running.UID)
	assert.Len(t, running.OwnerReferences, 1)
	assert.Equal(t, corev1.PodRunning, running.Status.Phase)
	assert.True(t, running.Status.StartTime.After(running.CreationTimestamp.Time) || running.Status.StartTime.Equal(&running.CreationTimestamp), "the clock has caught up")
	assert.Equal(t, "Evicted", pod("done").Status.Reason)
	assert.Empty(t, s.Simpler(), "a saved cluster is not shrunk")
}
