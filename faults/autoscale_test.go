package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/trace"
)

func (s *stage) applyAutoscaled(name string, replicas int32) {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}
	s.apply(&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: meta, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}, MaxReplicas: 3,
	}}, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app"}}}},
	}})
}

func (s *stage) readyReplicas(name string) int32 {
	ref := trace.Ref{Group: "apps", Resource: "deployments", Namespace: "default", Name: name}
	return s.Trace().Live()[ref].(*appsv1.Deployment).Status.ReadyReplicas
}

func TestAutoscaleHoldsItsTargetsAtTheirMaximum(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		heal := s.inject(Fault{Kind: Autoscale, Match: trace.Match{Name: "web*"}})
		s.applyAutoscaled("web", 1)
		s.applyAutoscaled("web-off", 0)
		s.applyAutoscaled("other", 1)
		assert.NoError(t, s.Settle())
		assert.Equal(t, []string{"the autoscaler takes deployments/web from 1 replicas to 3"}, s.hits())
		assert.Equal(t, []int32{3, 0, 1}, []int32{s.readyReplicas("web"), s.readyReplicas("web-off"), s.readyReplicas("other")})
		ref := autoscalers
		ref.Namespace, ref.Name = "default", "web"
		status := s.Trace().Live()[ref].(*autoscalingv2.HorizontalPodAutoscaler).Status
		assert.Equal(t, []int32{3, 3}, []int32{status.CurrentReplicas, status.DesiredReplicas})
		assert.NotNil(t, status.LastScaleTime)

		s.applyAutoscaled("web", 2)
		s.Advance(time.Minute)
		assert.EqualValues(t, 3, s.readyReplicas("web"))

		heal()
		s.applyAutoscaled("web", 2)
		s.Advance(time.Minute)
		assert.EqualValues(t, 2, s.readyReplicas("web"))
	})
}
