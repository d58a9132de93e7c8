package cluster

import (
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func (w *world) warningsShown() (shown []string) {
	w.Demand(eventKind.ref("", ""))
	for _, e := range list[*corev1.Event](w.server, eventKind, "") {
		shown = append(shown, fmt.Sprintf("%s %s/%s %s x%d", e.Source.Component, e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Reason, e.Count))
	}
	return shown
}

// The reasons and sources are those of pkg/kubelet/events and pkg/scheduler/schedule_one.go.
func TestEventsWaitForTheirFirstReader(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("crashing", "", RunForAnnotation, "1s", ExitCodeAnnotation, "1")
	w.addPod("nowhere", "nodeSelector: {pool: typo}")
	w.addPod("unmounted", "volumes: [{name: a, secret: {secretName: missing}}]")
	w.advance(10 * time.Second)
	assert.Empty(t, w.names(eventKind))
	assert.Equal(t, []string{"kubelet Pod/crashing BackOff x1", "default-scheduler Pod/nowhere FailedScheduling x1", "kubelet Pod/unmounted FailedMount x1"}, w.warningsShown())
	w.advance(15 * time.Second)
	assert.Contains(t, w.warningsShown(), "kubelet Pod/crashing BackOff x2")
}

func TestEndpointsWaitForTheirFirstReader(t *testing.T) {
	w := newWorld(t, Options{})
	w.add(serviceKind, decode[corev1.Service](t, "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}"))
	w.addDeployment("replicas: 101", "")
	w.settle()
	assert.Empty(t, w.names(sliceKind))
	w.Demand(sliceKind.ref("", ""))
	assert.Len(t, w.names(sliceKind), 2)
	assert.Empty(t, w.names(endpointsKind))
}

func TestRootCertificateIsThereWhenAskedFor(t *testing.T) {
	w := newWorld(t, Options{})
	assert.Empty(t, w.names(configMapKind))
	w.Demand(configMapKind.named(rootCA))
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM([]byte(get[*corev1.ConfigMap](w.server, configMapKind.named(rootCA)).Data["ca.crt"])))
}

func TestWhatIsNeverFilledInEarnsANote(t *testing.T) {
	w := newWorld(t, Options{})
	w.Demand(sliceKind.ref("", ""))
	w.add(serviceKind, decode[corev1.Service](t, "{metadata: {name: a}, spec: {selector: {app: a}, ports: [{port: 80}], trafficDistribution: PreferClose}}"))
	w.add(claimKind, decode[claim](t, "{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeAttributesClassName: fast}}"))
	w.settle()
	notes := strings.Join(w.notes, "\n")
	assert.Contains(t, notes, "no topology hints")
	assert.Contains(t, notes, "VolumeAttributesClass")
	w.notes = nil
}
