package invariants

import (
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"testing"
)

func TestOnlySignalledDrains(t *testing.T) {
	judge(t, "only-signalled-drains", []verdict{
		{"a neighbour", "executor 2", exchange("1", facts.ExecutorNoticed, "1", facts.ExecutorDraining, "2", facts.ExecutorDraining)},
		{"noticed only later", "executor 2", exchange("2", facts.ExecutorDraining, "2", facts.ExecutorNoticed)},
		{"both noticed", "", exchange("1", facts.ExecutorNoticed, "2", facts.ExecutorNoticed, "1", facts.ExecutorDraining, "2", facts.ExecutorDraining)},
	})
}
