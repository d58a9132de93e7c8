// Package deploy_test checks the manifests that run a soak on Kubernetes.
package deploy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"
)

func readManifests(t *testing.T) (claim corev1.PersistentVolumeClaim, job batchv1.Job) {
	text, err := os.ReadFile("job.yaml")
	require.NoError(t, err)
	first, second, _ := strings.Cut(string(text), "\n---\n")
	require.NoError(t, yaml.UnmarshalStrict([]byte(first), &claim))
	require.NoError(t, yaml.UnmarshalStrict([]byte(second), &job))
	return claim, job
}

func TestEachShardHasAPodAndTheVolume(t *testing.T) {
	claim, job := readManifests(t)
	pod := job.Spec.Template.Spec
	assert.Equal(t, batchv1.IndexedCompletion, *job.Spec.CompletionMode)
	assert.Contains(t, pod.Containers[0].Args, fmt.Sprintf("--shard=auto/%d", *job.Spec.Completions))
	assert.Contains(t, pod.Containers[0].Args, "--out="+pod.Containers[0].VolumeMounts[0].MountPath)
	assert.Equal(t, claim.Name, pod.Volumes[0].PersistentVolumeClaim.ClaimName)
}

func TestARealServerAcceptsTheJobAndItsPod(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Skip("set KUBEBUILDER_ASSETS to a folder with etcd and kube-apiserver")
	}
	log.SetLogger(logr.Discard())
	const loopback = "127.0.0.1"
	server := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: time.Minute}
	server.ControlPlane.GetAPIServer().Configure().Set("bind-address", loopback).Set("advertise-address", loopback).Set("endpoint-reconciler-type", "none")
	config, err := server.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	client, ctx, strict := kubernetes.NewForConfigOrDie(config), t.Context(), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}

	restricted := metav1.ObjectMeta{Name: "soak", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
	_, err = client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: restricted}, strict)
	require.NoError(t, err)
	claim, job := readManifests(t)
	_, err = client.CoreV1().PersistentVolumeClaims("soak").Create(ctx, &claim, strict)
	require.NoError(t, err)
	stored, err := client.BatchV1().Jobs("soak").Create(ctx, &job, strict)
	require.NoError(t, err)
	assert.Len(t, stored.Spec.PodFailurePolicy.Rules, len(job.Spec.PodFailurePolicy.Rules), "no feature gate dropped it")
	_, err = client.CoreV1().Pods("soak").Create(ctx, &corev1.Pod{ObjectMeta: job.ObjectMeta, Spec: job.Spec.Template.Spec}, strict)
	assert.NoError(t, err)
}

func TestOneShardCannotEndTheOthers(t *testing.T) {
	_, job := readManifests(t)
	for _, rule := range job.Spec.PodFailurePolicy.Rules {
		assert.NotEqual(t, batchv1.PodFailurePolicyActionFailJob, rule.Action)
	}
}

func TestAShardThatWasStoppedIsRetried(t *testing.T) {
	_, job := readManifests(t)
	for _, rule := range job.Spec.PodFailurePolicy.Rules {
		if rule.Action == batchv1.PodFailurePolicyActionFailIndex {
			assert.Equal(t, []int32{1}, rule.OnExitCodes.Values, "only a finding is final")
		}
	}
}
