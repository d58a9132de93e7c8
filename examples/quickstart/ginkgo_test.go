package quickstart_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
)

// suiteT hosts the runs: a virtual clock needs a real *testing.T, which GinkgoT is not.
var suiteT *testing.T

// Property in the name lets squall soak find the specs.
func TestPropertySpecs(t *testing.T) {
	suiteT = t
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "Widget operator")
}

var _ = ginkgo.Describe("Two replicas with leader election", func() {
	ginkgo.It("keep every invariant under faults", func() {
		gomega.Expect(properties.Verify(suiteT, properties.Suite{
			Name:     "two-replicas",
			CRDs:     []string{"config/crd/bases"},
			Workload: scenarios.Manifests("config/samples"),
			Operator: operator,
			Replicas: 2,
			Runs:     25,
		})).To(gomega.Succeed())
	})
})
