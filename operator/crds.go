package operator

import (
	_ "embed" // For the CRDs.
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/kueue"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.19.0 object crd:maxDescLen=0 paths=./api paths=./internal/v1beta1 paths=./internal/kueue output:crd:dir=config/crd

var (
	//go:embed config/crd/spark.apache.org_sparkapplications.yaml
	applicationCRD []byte
	//go:embed config/crd/spark.apache.org_sparkclusters.yaml
	clusterCRD []byte
	//go:embed config/crd/kueue.x-k8s.io_workloads.yaml
	workloadCRD []byte
)

// CRDs returns the definitions of SparkApplication, SparkCluster and Kueue's
// Workload, as one stream of YAML documents.
func CRDs() []byte { return slices.Concat(applicationCRD, clusterCRD, workloadCRD) }

// AddToScheme registers every kind that the operator uses, built-in ones included.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme), kueue.AddToScheme(scheme))
}
