package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// A cloud's service controller fills the status, and leaves a Service with a class to others.
func TestLoadBalancersGetAnAddress(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", "")
	w.add(serviceKind, decode[corev1.Service](t, "{metadata: {name: a}, spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}}"))
	w.add(serviceKind, decode[corev1.Service](t, "{metadata: {name: b}, spec: {type: LoadBalancer, loadBalancerClass: example.com/own, ports: [{port: 80}]}}"))
	w.settle()
	pod, _, ok := w.Resolve("default", get[*corev1.Service](w.server, serviceKind.named("a")).Status.LoadBalancer.Ingress[0].IP, 80)
	require.True(t, ok)
	require.Equal(t, "p", pod.Name)
	require.Empty(t, get[*corev1.Service](w.server, serviceKind.named("b")).Status.LoadBalancer.Ingress)
	require.Len(t, w.notes, 1)
	w.notes = nil
}
