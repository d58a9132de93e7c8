package field_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/go-logr/logr"
	"github.com/prometheus-operator/prometheus-operator/pkg/alertmanager"
	"github.com/prometheus-operator/prometheus-operator/pkg/operator"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestPropertyAlertmanager(t *testing.T) { properties.Check(t, alertmanagerSuite(t)) }

func alertmanagerSuite(t *testing.T) properties.Suite {
	return properties.Suite{
		CRDs: shipped(t, "github.com/prometheus-operator/prometheus-operator",
			"example/prometheus-operator-crd/monitoring.coreos.com_alertmanagers.yaml",
			"example/prometheus-operator-crd/monitoring.coreos.com_alertmanagerconfigs.yaml"),
		Workload: scenarios.Manifests("testdata/alertmanager.yaml"),
		Operator: sim.Client(runAlertmanager),
	}
}

// runAlertmanager does what prometheus-operator's main does with no flags and every
// permission, in a cluster that has only Alertmanager's CRDs.
func runAlertmanager(ctx context.Context, restConfig *rest.Config) error {
	restConfig.QPS, restConfig.Burst = 100, 100
	config, err := alertmanagerConfig(restConfig)
	if err != nil {
		return err
	}
	logger := slog.New(logr.ToSlogHandler(sim.Current().Logger()))
	controller, err := alertmanager.New(ctx, restConfig, config, logger, prometheus.NewRegistry(), alertmanager.WithStorageClassValidation())
	if err != nil {
		return fmt.Errorf("create the controller: %w", err)
	}
	sim.Current().Probe("Operator", controller)
	return controller.Run(ctx)
}

func alertmanagerConfig(restConfig *rest.Config) (operator.Config, error) {
	const reloaderCPU, reloaderMemory, emitEvents = "10m", "50Mi", true
	config := operator.DefaultConfig(reloaderCPU, reloaderMemory)
	config.LocalHost = "localhost"
	config.ReloaderConfig.Image = operator.DefaultPrometheusConfigReloaderImage
	config.AlertmanagerDefaultBaseImage = operator.DefaultAlertmanagerBaseImage
	config.EventRecorderFactory = operator.NewEventRecorderFactory(emitEvents)

	server, err := discovery.NewDiscoveryClientForConfig(restConfig)
	if err != nil {
		return config, err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return config, fmt.Errorf("ask for the server's version: %w", err)
	}
	if config.KubernetesVersion, err = semver.ParseTolerant(version.String()); err != nil {
		return config, err
	}
	err = config.Namespaces.Finalize()
	return config, err
}
