package field_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	configapi "sigs.k8s.io/jobset/api/config/v1alpha1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	"sigs.k8s.io/jobset/pkg/controllers"
	"sigs.k8s.io/jobset/pkg/metrics"
	"sigs.k8s.io/jobset/pkg/webhooks"

	"github.com/squall/squall/sim"
)

// Squall empties metrics that are registered before the first run at each start of the operator.
func init() { metrics.Register() }

func jobSetOperator(t *testing.T) sim.Program {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, jobset.AddToScheme(scheme))
	return sim.Manager(scheme, setUpJobSet, limitJobSetRequests)
}

// setUpJobSet starts what JobSet's main does, less its certificates and its health checks.
func setUpJobSet(mgr ctrl.Manager) error {
	ctx, c := context.Background(), mgr.GetClient()
	jobSetWebhook, err := webhooks.NewJobSetWebhook(c)
	if err != nil {
		return err
	}
	return errors.Join(
		controllers.SetupJobSetIndexes(ctx, mgr.GetFieldIndexer()),
		controllers.SetupPodIndexes(ctx, mgr.GetFieldIndexer()),
		controllers.NewJobSetReconciler(c, mgr.GetScheme(), mgr.GetEventRecorderFor("jobset")).SetupWithManager(mgr),
		controllers.NewPodReconciler(c, mgr.GetScheme(), mgr.GetEventRecorderFor("pod")).SetupWithManager(mgr),
		jobSetWebhook.SetupWebhookWithManager(mgr),
		webhooks.NewPodWebhook(c).SetupWebhookWithManager(mgr),
	)
}

// limitJobSetRequests gives the client JobSet's default rate limit.
func limitJobSetRequests(options *manager.Options) {
	options.NewClient = func(config *rest.Config, clientOptions client.Options) (client.Client, error) {
		config = rest.CopyConfig(config)
		config.QPS, config.Burst = configapi.DefaultClientConnectionQPS, int(configapi.DefaultClientConnectionBurst)
		return client.New(config, clientOptions)
	}
}
