package sim_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
)

func TestACronJobLetsTheWorldSettle(t *testing.T) {
	const everyMinute = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "* * * * *", successfulJobsHistoryLimit: 100,
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}}`
	_, err := sim.Run(t, sim.Options{InstallYAML: []string{everyMinute}}, func(t *testing.T, w *sim.World) {
		jobs := func() int {
			var list batchv1.JobList
			require.NoError(t, w.Client().List(t.Context(), &list))
			return len(list.Items)
		}
		require.NoError(t, w.Settle())
		assert.Equal(t, 1, jobs())
		w.Advance(5 * time.Minute)
		assert.Equal(t, 7, jobs())
	})
	require.NoError(t, err)
}

func TestTheFirstReadOfEndpointSlicesFindsThem(t *testing.T) {
	found := 0
	options := with(func(ctx context.Context, p *sim.Process) error {
		slices, err := clientset(p).DiscoveryV1().EndpointSlices("").List(ctx, metav1.ListOptions{})
		found = len(slices.Items)
		<-ctx.Done()
		return err
	})
	options.InstallYAML = []string{`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`}
	assert.Empty(t, run(t, options, time.Second).Inconclusive())
	assert.Equal(t, 1, found)
}
