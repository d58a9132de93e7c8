package invariants

import (
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"testing"
)

func TestBlocksMigrate(t *testing.T) {
	loss := func(migrates string, meanwhile func(*story)) func(*story) {
		return func(s *story) {
			s.startDriver(facts.KeyMigrates, migrates)
			s.register("1", "2")
			s.executorSays("1", facts.ExecutorDraining)
			meanwhile(s)
			s.driverSays(facts.BlockLost, facts.KeyExecutor, "1", facts.KeyBlock, "a")
		}
	}
	drains := func(s *story) { s.executorSays("1", facts.ExecutorDrained) }
	stranded := func(block string) func(*story) {
		return func(s *story) { s.executorSays("1", facts.BlockUnmovable, facts.KeyBlock, block); drains(s) }
	}
	judge(t, "blocks-migrate", []verdict{
		{"not tried", "move it to executor 2", loss("true", drains)},
		{"another was tried", "block a", loss("true", stranded("b"))},
		{"no peer took it", "", loss("true", stranded("a"))},
		{"not asked for", "", loss("false", drains)},
		{"out of grace", "", loss("true", func(*story) {})},
		{"the peer drains too", "", loss("true", func(s *story) { s.executorSays("2", facts.ExecutorDraining); drains(s) })},
		{"the peer is lost", "", loss("true", func(s *story) { s.driverSays(facts.ExecutorLost, facts.KeyExecutor, "2"); drains(s) })},
	})
}
