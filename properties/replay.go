package properties

import (
	"fmt"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/saved"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// replayOnly treats no bug as known: it is asked to show what the file does.
func (c *check) replayOnly(path string) error {
	scenario, err := scenarios.Load(path)
	if err != nil {
		return err
	}
	o, err := c.playFile(saved.File{Path: path, Scenario: scenario})
	if err != nil {
		return err
	}
	c.t.Logf("%s: %s on the %s runtime", path, o.Verdict, play.RuntimeOf(o.Trace))
	for _, warning := range o.Warnings {
		c.t.Logf("warning, %s: %s", warning.Invariant, report.Printable(warning.Message))
	}
	for _, abstention := range o.Abstained {
		c.t.Logf("%s abstained: %s", abstention.Invariant, abstention.Reason)
	}
	if o.Verdict != judge.Fail {
		c.writeReport(outcomeOf(o), path)
	}
	c.consider(o, 0, path)
	return nil
}

// playFile gives faults that wait for a race a second chance to fire.
func (c *check) playFile(file saved.File) (play.Outcome, error) {
	o, err := c.player.Play(c.t, file.Scenario)
	idle := func() bool { return err == nil && len(file.Faults) > 0 && len(play.FaultsFired(o.Trace)) == 0 }
	if idle() && !o.Trace.Exact && !c.player.Rules.RealTime {
		o, err = c.player.Play(c.t, file.Scenario)
	}
	if err != nil {
		return o, err
	}
	for note := range o.Trace.Of(trace.Note) {
		if note.Name == "idle" {
			c.t.Logf("warning: in %s, %s", file.Path, note.Message)
		}
	}
	return o, nil
}

// replaySaved learns all the known bugs before it judges any file, since one may show another's.
func (c *check) replaySaved() error {
	files, err := saved.Read(c.folder)
	if err != nil {
		return err
	}
	outcomes := make([]play.Outcome, len(files))
	for i, file := range files {
		if outcomes[i], err = c.playSaved(file); err != nil {
			return err
		}
	}
	for i, file := range files {
		c.consider(outcomes[i], 0, file.Path)
	}
	return nil
}

// playSaved expects a known bug to show, and notes its identity.
func (c *check) playSaved(file saved.File) (o play.Outcome, err error) {
	if !file.Known() {
		return c.playFile(file)
	}
	// The file is its own confirmation, if the identity that it states still holds.
	c.player.Expected[judge.Identity{Invariant: file.Finding.Invariant, Cause: file.Finding.Cause}] = true
	for range knownChances {
		if o, err = c.player.Play(c.t, file.Scenario); err != nil {
			return o, err
		}
		ids := saved.Identities(*file.Finding, o)
		for _, id := range ids {
			c.known[id], c.player.Expected[id] = true, true
		}
		if len(ids) > 0 {
			c.t.Logf("%s: known bug, still there: %s", file.Path, report.Printable(words.Brief(file.Finding.Message)))
			return o, nil
		}
		if o.Trace.Exact {
			file.Seed++ // The same seed would only do the same again.
		}
	}
	stale := fmt.Errorf("%s is marked as a known bug, but %s no longer fails for that cause: if it is fixed, remove `known: true`", file.Path, file.Finding.Invariant)
	c.failures, c.tally.Untested = append(c.failures, stale), append(c.tally.Untested, stale.Error())
	return o, nil
}
