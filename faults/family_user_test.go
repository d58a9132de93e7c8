package faults

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

func (s *stage) setFinalizers(name string, finalizers string) {
	require.NoError(s.t, *s.do(func(ctx context.Context, c kubernetes.Interface) error {
		patch := `{"metadata":{"finalizers":` + finalizers + `}}`
		_, err := c.CoreV1().ConfigMaps("default").Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	}))
}

func TestDeleteHitsOnlyTheUsersObjects(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		require.NoError(t, *s.create("operators"))
		s.inject(Fault{Kind: Delete})
		s.apply(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "scaffold"}}, configMap("a"), configMap("b"))
		s.Advance(time.Minute)
		assert.Equal(t, []string{"the user deletes configmaps/a"}, s.hits())
		assert.Nil(t, s.configMap("a"))
	})
}

func TestRecreateWaitsForFinalizers(t *testing.T) {
	for _, workloadDeletes := range []bool{false, true} {
		onStage(t, func(t *testing.T, s *stage) {
			edited := configMap("a")
			edited.Data = map[string]string{"size": "2"}
			s.apply(configMap("a"), edited)
			s.setFinalizers("a", `["squall.test/hold"]`)
			old := s.configMap("a").GetUID()
			heal := s.inject(Fault{Kind: Recreate})
			s.Advance(time.Minute)
			assert.True(t, aim.Terminating(s.configMap("a")))
			heal()
			if workloadDeletes {
				levers.Of(s.World).Record(&trace.Event{Type: trace.Step, Name: "delete", Ref: s.events(trace.Fault, "")[0].Ref})
			}
			s.setFinalizers("a", "null")
			if workloadDeletes {
				assert.Nil(t, s.configMap("a"))
				return
			}
			namesake := s.configMap("a").(*corev1.ConfigMap)
			assert.NotEqual(t, old, namesake.UID)
			assert.Equal(t, edited.Data, namesake.Data)
			assert.Empty(t, namesake.Finalizers)
		})
	}
}

func TestRecreateAJob(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.apply(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "j"}, Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: newPod("", "").Spec}}})
		ref := trace.Ref{Group: "batch", Resource: "jobs", Namespace: "default", Name: "j"}
		old := s.Trace().Live()[ref].GetUID()
		s.inject(Fault{Kind: Recreate, Down: 5 * time.Second})
		s.Advance(4 * time.Second)
		assert.NotContains(t, s.Trace().Live(), ref)
		s.Advance(2 * time.Second)
		require.Contains(t, s.Trace().Live(), ref)
		assert.NotEqual(t, old, s.Trace().Live()[ref].GetUID())
	})
}

func TestEditLandsBeforeTheReply(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.apply(configMap("owner"))
		heal := s.inject(Fault{Kind: Edit, After: &trace.Match{Process: "operator", Verb: "create"}})
		require.NoError(t, *s.create("child"))
		assert.Less(t, s.events(trace.Fault, "")[0].Seq, s.events(trace.Response, "")[0].Seq)
		assert.Contains(t, s.configMap("owner").GetAnnotations(), markEdit)
		heal()
		assert.Empty(t, s.configMap("owner").GetAnnotations())
	})
}

func TestConcurrentWriter(t *testing.T) {
	touch := func(ctx context.Context, c kubernetes.Interface) error {
		_, err := c.CoreV1().ConfigMaps("default").Patch(ctx, "a", types.MergePatchType, []byte(`{"data":{"k":"v"}}`), metav1.PatchOptions{})
		return err
	}
	for _, deleted := range []bool{false, true} {
		onStage(t, func(t *testing.T, s *stage) {
			s.apply(configMap("a"))
			heal := s.inject(Fault{Kind: ConcurrentWriter})
			require.NoError(t, *s.do(touch))
			assert.Equal(t, []string{markOther}, s.configMap("a").GetFinalizers())
			if deleted {
				s.inject(Fault{Kind: Delete})
				assert.NotNil(t, s.configMap("a"))
				s.Advance(2 * time.Second)
				assert.Nil(t, s.configMap("a"))
				return
			}
			heal()
			assert.Empty(t, s.configMap("a").GetFinalizers())
			assert.Equal(t, configMap("a").Labels, s.configMap("a").GetLabels())
		})
	}
}

func TestNamespaceDeletionSparesDefault(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.inject(Fault{Kind: NamespaceDeletion})
		elsewhere := configMap("b")
		elsewhere.Namespace = "team"
		s.apply(configMap("a"), elsewhere)
		require.NoError(t, s.Settle())
		assert.Equal(t, []string{"the user deletes namespaces/team"}, s.hits())
		assert.Nil(t, s.object("namespaces", "team"))
	})
}
