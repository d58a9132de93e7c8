package kueue_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueueapi "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestPropertyJobAdmission(t *testing.T) {
	properties.Check(t, suite(t))
}

func suite(t *testing.T) properties.Suite {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, kueueapi.AddToScheme(scheme))
	require.NoError(t, configapi.AddToScheme(scheme))
	source, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kueue").Output()
	require.NoError(t, err, "find Kueue's source, for its CRDs")

	return properties.Suite{
		CRDs:     []string{filepath.Join(strings.TrimSpace(string(source)), "config/components/crd/bases")},
		Workload: scenarios.Manifests("testdata/jobs.yaml"),
		Operator: sim.Manager(scheme, setUpKueue, limitRequests),
		World:    sim.Options{Install: []string{"testdata/queues.yaml"}},
		Rules:    properties.Rules{Invariants: []properties.Invariant{withinQuota}},
		Runs:     30,
	}
}

// quotaCPUs is the ClusterQueue's, in testdata/queues.yaml.
const quotaCPUs = 3

// withinQuota is Kueue's own promise, which no built-in invariant can know.
var withinQuota = properties.Always("within-quota", func(s *properties.State) error {
	var cpus int64
	for _, job := range properties.List[batchv1.Job](s, "jobs") {
		if !*job.Spec.Suspend && job.DeletionTimestamp == nil {
			cpus += int64(min(job.Status.Active, *job.Spec.Parallelism)) * job.Spec.Template.Spec.Containers[0].Resources.Requests.Cpu().Value()
		}
	}
	if cpus > quotaCPUs {
		return fmt.Errorf("running Jobs use %d CPUs of a quota of %d", cpus, quotaCPUs)
	}
	return nil
})
