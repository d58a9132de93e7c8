package cluster

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const (
	claimSpec     = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	claimTemplate = "volumeClaimTemplates: [{metadata: {name: data}, spec: " + claimSpec + "}]\n"
)

func (w *world) addStatefulSet(spec string) {
	set := &appsv1.StatefulSet{ObjectMeta: named("db"), Spec: *decode[appsv1.StatefulSetSpec](w.t, spec)}
	set.Spec.Selector, set.Spec.Template, set.Spec.ServiceName = webSelector(), w.template(""), "db"
	w.add(statefulSetKind, set)
}

func (w *world) editStatefulSet(patch string) {
	change(w, statefulSetKind.named("db"), "", func(set *appsv1.StatefulSet) { require.NoError(w.t, yaml.Unmarshal([]byte(patch), &set.Spec)) })
	w.settle()
}

const secondImage = "template: {spec: {containers: [{name: main, image: 'web:2'}]}}\n"

func TestStatefulSetGoesInOrder(t *testing.T) {
	w := newWorld(t, Options{})
	w.addStatefulSet("replicas: 3")
	w.settle()
	assert.Equal(t, 1, slices.Max(w.podCounts(0, func(pod *corev1.Pod) bool { return !podReady(pod) })))
	w.editStatefulSet(secondImage)
	status := get[*appsv1.StatefulSet](w.server, statefulSetKind.named("db")).Status
	assert.Equal(t, status.UpdateRevision, status.CurrentRevision)
	assert.Equal(t, []int32{3, 3, 3}, []int32{status.CurrentReplicas, status.UpdatedReplicas, status.AvailableReplicas})
	w.editStatefulSet("replicas: 1")
	assert.Equal(t, strings.Fields("+db-0 +db-1 +db-2  -db-2 +db-2 -db-1 +db-1 -db-0 +db-0  -db-2 -db-1"), w.lifeEvents(podKind))
}

func TestPartitionHoldsPodsAtTheOldRevision(t *testing.T) {
	w := newWorld(t, Options{})
	w.addStatefulSet("{replicas: 3, podManagementPolicy: Parallel}")
	assert.Less(t, w.settle(), 2*time.Second)
	w.editStatefulSet(secondImage + "updateStrategy: {rollingUpdate: {partition: 2}}")
	w.EvictByKubelet(podKind.named("db-0"))
	w.settle()
	assert.Equal(t, map[string]int{"web:1": 2, "web:2": 1}, w.readyImages())
}

func TestOnDeleteUpdatesOnlyDeletedPods(t *testing.T) {
	w := newWorld(t, Options{})
	w.addStatefulSet("{replicas: 2, ordinals: {start: 5}, updateStrategy: {type: OnDelete}}")
	w.settle()
	w.editStatefulSet(secondImage)
	w.delete(podKind.named("db-5"))
	w.settle()
	assert.Equal(t, map[string]int{"web:1": 1, "web:2": 1}, w.readyImages())
}

func TestClaimRetention(t *testing.T) {
	both, first := []string{"data-db-0", "data-db-1"}, []string{"data-db-0"}
	for policy, want := range map[string][2][]string{
		"{}":                    {both, both},
		"{whenScaled: Delete}":  {first, first},
		"{whenDeleted: Delete}": {both, nil},
		"{whenScaled: Delete, whenDeleted: Delete}": {first, nil},
	} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t, Options{})
			w.addStatefulSet(claimTemplate + "replicas: 2\npersistentVolumeClaimRetentionPolicy: " + policy)
			w.settle()
			w.editStatefulSet("replicas: 1")
			assert.Equal(t, want[0], w.names(claimKind))
			w.delete(statefulSetKind.named("db"))
			w.settle()
			assert.Equal(t, want[1], w.names(claimKind))
			assert.Len(t, w.names(volumeKind), len(want[1]))
		})
	}
}

// Without a rollingUpdate, status.currentReplicas decides which revision a new pod gets.
func TestAPodThatGoesAtOnceComesBackUpdated(t *testing.T) {
	w := newWorld(t, Options{})
	w.addStatefulSet("{podManagementPolicy: Parallel, replicas: 0, updateStrategy: {type: RollingUpdate}}")
	change(w, statefulSetKind.named("db"), "", func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "typo"} })
	w.editStatefulSet("replicas: 1")
	w.editStatefulSet("template: {spec: {nodeSelector: null}}")
	assert.Equal(t, strings.Fields("+db-0 -db-0 +db-0"), w.lifeEvents(podKind))
	assert.True(t, podReady(w.pod("db-0")))
}
