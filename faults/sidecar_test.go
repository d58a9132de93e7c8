package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
)

func TestSidecarJoinsTheSelectedPodsWhileItLasts(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.inject(Fault{Kind: Sidecar, Match: workers, For: time.Minute})
		job := newPod("job", "worker")
		job.Annotations = map[string]string{"squall.dev/run-for": "10s"}
		s.apply(server("web", "worker"), job, server("other", "driver"))
		s.Advance(2 * time.Minute)
		s.apply(server("late", "worker"))
		s.Advance(time.Minute)

		assert.Equal(t, []string{"a webhook adds a sidecar to pods/web", "a webhook adds a sidecar to pods/job"}, s.hits())
		assert.Equal(t, history.Sidecar, s.pod("web").Spec.Containers[0].Name)
		assert.True(t, history.Ready(s.pod("web")))
		assert.NotNil(t, history.SidecarOf(s.pod("job")))
		assert.Equal(t, corev1.PodSucceeded, s.pod("job").Status.Phase)
		assert.Nil(t, history.SidecarOf(s.pod("other")))
		assert.Nil(t, history.SidecarOf(s.pod("late")))
	})
}
