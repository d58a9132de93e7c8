package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const usesData = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]\n"

func (w *world) addClaim(class *string) {
	pvc := &claim{ObjectMeta: named("data"), Spec: *decode[corev1.PersistentVolumeClaimSpec](w.t, claimSpec)}
	pvc.Spec.StorageClassName = class
	w.add(claimKind, pvc)
}

func (w *world) claim() *claim {
	w.settle()
	return get[*claim](w.server, claimKind.named("data"))
}

func TestClaimIsProvisionedResizedAndProtected(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", usesData)
	w.addClaim(nil)
	assert.Equal(t, corev1.ClaimBound, w.claim().Status.Phase)
	assert.True(t, podReady(w.pod("p")))

	change(w, claimKind.named("data"), "", func(pvc *claim) { pvc.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("5Gi") })
	assert.Equal(t, "5Gi", w.claim().Status.Capacity.Storage().String())
	assert.Empty(t, w.claim().Status.Conditions)

	w.delete(claimKind.named("data"))
	assert.NotNil(t, w.claim())
	w.delete(podKind.named("p"))
	assert.Nil(t, w.claim())
	assert.Empty(t, w.names(volumeKind))
}

func TestClaimTakesTheSmallestVolumeThatFits(t *testing.T) {
	w := newWorld(t, Options{})
	for _, size := range []string{"500Mi", "2Gi", "9Gi"} {
		w.add(volumeKind, decode[volume](t, fmt.Sprintf("{metadata: {name: v%s}, spec: {capacity: {storage: %s}, accessModes: [ReadWriteOnce], hostPath: {path: /v}}}", strings.ToLower(size), size)))
	}
	w.addClaim(ptr.To(""))
	assert.Equal(t, "v2gi", w.claim().Spec.VolumeName)
	w.delete(claimKind.named("data"))
	w.settle()
	assert.Equal(t, corev1.VolumeReleased, get[*volume](w.server, volumeKind.ref("", "v2gi")).Status.Phase)
}

func TestClaimWaitsForItsFirstConsumer(t *testing.T) {
	w := newWorld(t, Options{})
	w.add(classKind, decode[storagev1.StorageClass](t, "{metadata: {name: late}, provisioner: example.com/disks, volumeBindingMode: WaitForFirstConsumer}"))
	w.addClaim(ptr.To("late"))
	assert.Equal(t, corev1.ClaimPending, w.claim().Status.Phase)
	w.addPod("p", usesData)
	assert.Equal(t, w.placement("p"), w.claim().Annotations[selectedNodeAnnotation])
	assert.True(t, podReady(w.pod("p")))
}

func TestEphemeralClaimLivesWithItsPod(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", "volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: "+claimSpec+"}}}]")
	w.settle()
	assert.True(t, podReady(w.pod("p")))
	w.deleteWith(podKind.named("p"), metav1.DeletePropagationForeground)
	w.settle()
	assert.Equal(t, []string{"+p-scratch", "-p-scratch"}, w.lifeEvents(claimKind))
	assert.Empty(t, w.pods())
}
