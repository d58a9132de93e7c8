package properties

import (
	"fmt"

	"github.com/squall/squall/internal/snapshot"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/saved"
	"github.com/squall/squall/scenarios"
)

// saveSnapshot applies every sample, and saves the settled cluster as a scenario that
// restores it. Later tests replay that as they do any other saved file.
func (c *check) saveSnapshot(name string) error {
	everything := c.search.Everything()
	if len(everything.Steps) == 0 {
		return fmt.Errorf("-squall.snapshot needs sample manifests, and the suite %s has none", c.id)
	}
	o, err := c.player.Play(c.t, everything)
	if err != nil {
		return err
	}
	if o.Verdict != judge.Pass {
		c.consider(o, 0, "")
		return fmt.Errorf("the snapshot %s is not saved, as the samples alone do not pass", name)
	}
	record := o.Trace
	if !*snapshotSecretsFlag {
		record, _ = record.Redacted()
	}
	objects, err := snapshot.Take(record)
	if err != nil {
		return err
	}
	path, err := saved.WriteSnapshot(c.folder, name, scenarios.Scenario{
		Description: "The settled cluster of " + name + ", from which later releases must carry on.", Seed: 1, Restore: true, Manifests: objects,
	})
	if err == nil {
		c.t.Logf("saved %s", path)
	}
	return err
}
