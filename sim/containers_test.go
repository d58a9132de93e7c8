package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

func TestReservedImagesFailUntilTheSpecIsCorrected(t *testing.T) {
	sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) {
		unpullable, crashing := pod("unpullable", "unpullable.squall.invalid/app"), pod("crashing", "crashing.squall.invalid/app")
		crashing.Spec.RestartPolicy = corev1.RestartPolicyAlways
		early := pod("early", "app")
		early.Spec.InitContainers = []corev1.Container{{Name: "setup", Image: "crashing.squall.invalid/setup"}}
		require.NoError(t, w.Apply(unpullable, crashing, early))
		w.Advance(time.Hour)
		assert.Contains(t, []string{"ErrImagePull", "ImagePullBackOff"}, livePod(w, "unpullable").Status.ContainerStatuses[0].State.Waiting.Reason)
		assert.Greater(t, livePod(w, "crashing").Status.ContainerStatuses[0].RestartCount, int32(10))
		assert.Equal(t, corev1.PodFailed, livePod(w, "early").Status.Phase)

		for _, name := range []string{"unpullable", "crashing"} {
			corrected := livePod(w, name).DeepCopy()
			corrected.Spec.Containers[0].Image = "app"
			require.NoError(t, w.Client().Update(t.Context(), corrected))
			w.Advance(6 * time.Minute)
			assert.True(t, livePod(w, name).Status.ContainerStatuses[0].Ready, name)
		}
	})
}
