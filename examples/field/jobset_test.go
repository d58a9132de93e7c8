package field_test

import (
	"testing"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
)

// The samples' images have no program, so each container succeeds after 10 seconds.
func TestPropertyJobSet(t *testing.T) {
	properties.Check(t, properties.Suite{
		Deploy:   shipped(t, "sigs.k8s.io/jobset", "config/default"),
		Workload: scenarios.Manifests("testdata/jobset.yaml"),
		Operator: jobSetOperator(t),
	})
}
