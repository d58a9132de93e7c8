package kuberay_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestPropertyRayCluster(t *testing.T) {
	properties.Check(t, suite(t))
}

func suite(t *testing.T) properties.Suite {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, rayv1.AddToScheme(scheme))
	source, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ray-project/kuberay/ray-operator").Output()
	require.NoError(t, err, "find KubeRay's source, for its CRDs")

	return properties.Suite{
		CRDs:     []string{filepath.Join(strings.TrimSpace(string(source)), "config/crd/bases/ray.io_rayclusters.yaml")},
		Workload: scenarios.Manifests("testdata/samples"),
		Operator: sim.Manager(scheme, func(mgr ctrl.Manager) error {
			const workers = 1 // KubeRay's default
			return ray.NewReconciler(context.Background(), mgr, ray.RayClusterReconcilerOptions{}).SetupWithManager(mgr, workers)
		}),
		Runs: 40,
	}
}
