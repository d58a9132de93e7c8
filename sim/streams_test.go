package sim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func TestAnExtraStepDisturbsNothingElse(t *testing.T) {
	create := func(ctx context.Context, p *sim.Process) error {
		generated := pod("", "idle")
		generated.GenerateName = "web-"
		_, err := clientset(p).CoreV1().Pods("default").Create(ctx, generated, metav1.CreateOptions{})
		return err
	}
	unrelated := func(ctx context.Context, p *sim.Process) error {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "other-"}}
		_, err := clientset(p).CoreV1().Secrets("default").Create(ctx, secret, metav1.CreateOptions{})
		return err
	}
	podsLife := func(seed uint64, first ...sim.Program) (life []string) {
		record := sim.Test(t, sim.Options{Seed: seed}, func(t *testing.T, w *sim.World) {
			for _, program := range first {
				w.Start("client", program)
			}
			w.Advance(time.Minute)
			w.Start("client", create)
			require.NoError(t, w.Settle())
		})
		for e := range record.Of(trace.Write) {
			if written, ok := e.Change.Object.(*corev1.Pod); ok {
				life = append(life, fmt.Sprint(e.At, written.Name, written.UID, written.Spec.NodeName, written.Status.Phase))
			}
		}
		return life
	}
	alone := podsLife(1)
	require.True(t, strings.HasSuffix(alone[len(alone)-1], "Running"), alone)
	assert.Equal(t, alone, podsLife(1, unrelated))
	assert.NotEqual(t, alone, podsLife(2))
}
