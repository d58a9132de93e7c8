package main

import (
	"testing"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestPropertyOperator(t *testing.T) {
	properties.Check(t, properties.Suite{
		Deploy:   []string{"../config/default"},
		Workload: scenarios.Manifests("../config/samples"),
		Operator: sim.Main(main),
	})
}
