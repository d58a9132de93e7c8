package apiserver

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"
)

func TestClientGoInBothEncodings(t *testing.T) {
	for _, media := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		t.Run(media, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			client := kubernetes.NewForConfigOrDie(f.config(media)).CoreV1().Pods("default")
			start := formatRevision(f.Revision())
			pod := &corev1.Pod{}
			require.NoError(t, yaml.Unmarshal([]byte(podYAML), pod))
			pod, err := client.Create(ctx, pod, metav1.CreateOptions{})
			require.NoError(t, err)
			require.Equal(t, corev1.PodPending, pod.Status.Phase)

			same, err := client.Update(ctx, pod, metav1.UpdateOptions{})
			require.NoError(t, err)
			require.Equal(t, pod.ResourceVersion, same.ResourceVersion)
			pod.Status.Phase = corev1.PodRunning
			_, err = client.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			require.NoError(t, err)
			_, err = client.Update(ctx, pod, metav1.UpdateOptions{})
			require.True(t, apierrors.IsConflict(err), err)
			_, err = client.Patch(ctx, "p", types.StrategicMergePatchType, []byte(`{"metadata":{"labels":{"app":"b"}}}`), metav1.PatchOptions{})
			require.NoError(t, err)

			list, err := client.List(ctx, metav1.ListOptions{LabelSelector: "app=b", FieldSelector: "status.phase=Running"})
			require.NoError(t, err)
			require.Len(t, list.Items, 1)
			require.NoError(t, client.Delete(ctx, "p", metav1.DeleteOptions{}))
			require.NoError(t, client.Delete(ctx, "p", *metav1.NewDeleteOptions(0)))

			stream, err := client.Watch(ctx, metav1.ListOptions{ResourceVersion: start, LabelSelector: "app=b"})
			require.NoError(t, err)
			var seen []watch.EventType
			for event := range stream.ResultChan() {
				require.Equal(t, pod.UID, event.Object.(*corev1.Pod).UID)
				seen = append(seen, event.Type)
			}
			require.Equal(t, []watch.EventType{watch.Added, watch.Modified, watch.Modified, watch.Deleted}, seen)
		})
	}
}

func TestClientGoDiscoversAndReadsMetadata(t *testing.T) {
	f := newFixture(t)
	f.do(201, "POST "+widgets, widgetYAML)
	for _, legacy := range []bool{false, true} {
		client := clientdiscovery.NewDiscoveryClientForConfigOrDie(f.config(""))
		client.UseLegacyDiscovery = legacy
		groups, err := restmapper.GetAPIGroupResources(client)
		require.NoError(t, err)
		for kind, plural := range map[schema.GroupKind]string{{Kind: "Pod"}: "pods", {Group: "test.example", Kind: "Widget"}: "widgets"} {
			mapping, err := restmapper.NewDiscoveryRESTMapper(groups).RESTMapping(kind, "v1")
			require.NoError(t, err)
			require.Equal(t, plural, mapping.Resource.Resource)
		}
	}
	client := metadata.NewForConfigOrDie(f.config("")).Resource(schema.GroupVersionResource{Group: "test.example", Version: "v2", Resource: "widgets"})
	list, err := client.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Equal(t, "w", list.Items[0].Name)
	stream, err := client.Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Equal(t, "w", (<-stream.ResultChan()).Object.(*metav1.PartialObjectMetadata).Name)
	stream.Stop()
}

func TestCustomResourceLife(t *testing.T) {
	f := newFixture(t)
	require.Equal(t, "red", at(f.do(201, "POST "+widgets, widgetYAML), "spec.colour"))
	patch := "PATCH " + widgets + "/w " + mergePatch
	require.Contains(t, at(f.do(422, patch, `{spec: {size: 11}}`), "message"), "too big")
	widget := f.do(200, patch, `{metadata: {finalizers: [a/b]}, spec: {size: 3, unknown: 1}, status: {size: 1}}`)
	require.Equal(t, []string{"2", "", ""}, []string{at(widget, "metadata.generation"), at(widget, "spec.unknown"), at(widget, "status")})
	widget = f.do(200, "PATCH "+widgets+"/w/status "+mergePatch, `{spec: {size: 4}, status: {size: 1}}`)
	require.Equal(t, []string{"3", "1"}, []string{at(widget, "spec.size"), at(widget, "status.size")})
	require.Equal(t, "5", at(f.do(200, "PATCH "+widgets+"/w/scale "+mergePatch, `{spec: {replicas: 5}}`), "spec.replicas"))
	require.NotNil(t, f.do(200, "DELETE "+widgets+"/w", "").GetDeletionTimestamp())
	f.do(200, patch, `{metadata: {finalizers: null}}`)
	f.do(404, "GET "+widgets+"/w", "")
}
