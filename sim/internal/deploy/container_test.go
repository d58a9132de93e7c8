package deploy

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/trace"
)

func TestAContainerIsResolvedAsByAKubelet(t *testing.T) {
	d := &Deployment{Namespace: "system"}
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
metadata: {labels: {app: a}}
spec:
  containers:
    - name: c
      command: [/run]
      args: ["$(A_level)", "$$(A_level)", "$(UNSET)", --config=/etc/one.yaml, /etc/all/level]
      resources: {limits: {cpu: 1500m}}
      envFrom: [{prefix: A_, configMapRef: {name: settings}}]
      env:
        - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        - {name: OPTIONAL, valueFrom: {secretKeyRef: {name: absent, key: k, optional: true}}}
        - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
      volumeMounts: [{name: v, mountPath: /etc/one.yaml, subPath: level}, {name: v, mountPath: /etc/all/}]
  volumes: [{name: v, projected: {sources: [{configMap: {name: settings}}]}}]
`), &d.Template))
	c, absent := d.Resolve("pod", func(ref trace.Ref) trace.Object {
		if ref != (trace.Ref{Resource: "configmaps", Namespace: "system", Name: "settings"}) {
			return nil
		}
		return &corev1.ConfigMap{Data: map[string]string{"level": "debug"}}
	})
	assert.Equal(t, []string{"/run", "debug", "$(A_level)", "$(UNSET)"}, c.Args[:4])
	assert.Equal(t, map[string]string{"A_level": "debug", "APP": "a", "CPUS": "2"}, c.Env)
	assert.Equal(t, []string{"the pod's status.podIP"}, absent)

	paths, err := c.Mount(t.TempDir())
	require.NoError(t, err)
	c.Redirect(paths)
	for _, file := range []string{c.Args[4][len("--config="):], c.Args[5]} {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, "debug", string(content))
	}
	assert.Equal(t, "/etc/allowed", paths.Real("/etc/allowed"))
}
