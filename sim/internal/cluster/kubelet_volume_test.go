package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func (w *world) addClaimWithMode(mode string) {
	w.add(claimKind, decode[claim](w.t, "{metadata: {name: data}, spec: {accessModes: ["+mode+"], resources: {requests: {storage: 1Gi}}}}"))
}

// The attach-detach controller's reconciler reports Multi-Attach, and the scheduler's
// VolumeRestrictions plugin keeps a second pod from a ReadWriteOncePod claim.
func TestAccessModesHoldASecondPodBack(t *testing.T) {
	for name, c := range map[string]struct{ mode, second, warning string }{
		"one node, elsewhere":    {"ReadWriteOnce", "nodeName: node-2", "kubelet Pod/second FailedAttachVolume"},
		"one node, the same":     {"ReadWriteOnce", "nodeName: node-1", ""},
		"many nodes":             {"ReadWriteMany", "nodeName: node-2", ""},
		"one pod, to be placed":  {"ReadWriteOncePod", "", "default-scheduler Pod/second FailedScheduling"},
		"one pod, the same node": {"ReadWriteOncePod", "nodeName: node-1", "kubelet Pod/second FailedMount"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{})
			w.addClaimWithMode(c.mode)
			w.addPod("first", "nodeName: node-1\n"+usesData)
			w.settle()
			w.addPod("second", c.second+"\n"+usesData)
			w.settle()
			if c.warning != "" {
				assert.Equal(t, corev1.PodPending, w.pod("second").Status.Phase)
				assert.Equal(t, []string{c.warning + " x1"}, w.warningsShown())
				w.delete(podKind.named("first"))
				w.settle()
			}
			assert.True(t, podReady(w.pod("second")))
		})
	}
}
