package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/squall/squall/sim"
)

// Limits on a scenario, far above real use.
const (
	maxSteps      = 10_000
	maxFaults     = 1000
	maxChurnTimes = 1000
	maxWaiting    = 366 * 24 * time.Hour
)

// Step is one thing that the user does: at most one action, then a wait. An action
// names a manifest as [NameOf] does.
type Step struct {
	// Apply creates the object, or puts it back to its manifest. If the object is
	// being deleted, the step first waits for it to go.
	Apply string `yaml:"apply,omitempty"`
	// Edit applies Patch to the object, if it exists.
	Edit string `yaml:"edit,omitempty"`
	// Delete deletes the object, if it exists, and does not wait for it to go.
	Delete string `yaml:"delete,omitempty"`
	// Churn is for the growth checks. In each of three rounds it creates Times copies
	// of the object under new names, deletes them after Lifetime, and settles.
	Churn string `yaml:"churn,omitempty"`
	// Do runs the [Action] of this name with Args.
	Do string `yaml:"do,omitempty"`

	// Patch is a JSON merge patch.
	Patch map[string]any `yaml:"patch,omitempty"`
	// Times is 3 by default.
	Times    int               `yaml:"times,omitempty"`
	Lifetime time.Duration     `yaml:"lifetime,omitempty"`
	Args     map[string]string `yaml:"args,omitempty"`

	// Generated marks an Apply of an object that no author wrote. The server may refuse
	// it, and the operator may answer it with an error in its status.
	Generated bool `yaml:"generated,omitempty"`

	// Until waits, for at most five minutes, until the status of the step's object has a
	// phase or a condition, such as "phase=Running" or "Ready=True".
	Until string `yaml:"until,omitempty"`
	// Wait then lets time pass.
	Wait time.Duration `yaml:"wait,omitempty"`
	// Settle then waits until the world is quiet, for at most five minutes.
	Settle bool `yaml:"settle,omitempty"`
}

// Action is a step of the user's own. An error ends the run as bad input, so
// return nil when a fault or a shrunk scenario has left nothing to act on.
type Action func(w *sim.World, args map[string]string) error

func (s Step) object() string { return cmp.Or(s.Apply, s.Edit, s.Delete, s.Churn) }

func (s Step) validate() error {
	actions := 0
	for _, action := range []string{s.Apply, s.Edit, s.Delete, s.Churn, s.Do} {
		if action != "" {
			actions++
		}
	}
	switch {
	case actions > 1:
		return errors.New("a step takes only one of apply, edit, delete, churn and do; is a - missing?")
	case actions == 0 && s.Wait == 0 && !s.Settle:
		return errors.New("a step needs one of apply, edit, delete, churn, do, wait and settle")
	case (s.Edit != "") != (len(s.Patch) > 0):
		return errors.New("edit and patch go together")
	case s.Churn == "" && (s.Times != 0 || s.Lifetime != 0):
		return errors.New("times and lifetime go with churn")
	case s.Do == "" && len(s.Args) > 0:
		return errors.New("args go with do")
	case s.Generated && s.Apply == "":
		return errors.New("generated goes with apply")
	case s.Until != "" && (s.object() == "" || !strings.Contains(s.Until, "=")):
		return errors.New("until goes with a step on an object, and takes a phase or a condition such as phase=Running or Ready=True")
	case s.Wait < 0 || s.Lifetime < 0:
		return errors.New("a duration cannot be negative")
	case s.Times < 0 || s.Times > maxChurnTimes:
		return fmt.Errorf("times must be from 1 to %d", maxChurnTimes)
	}
	return nil
}

func (s Step) simpler() []Step {
	var simpler []Step
	with := func(change func(*Step)) {
		c := s
		if change(&c); c.validate() == nil {
			simpler = append(simpler, c)
		}
	}
	if s.Settle {
		with(func(c *Step) { c.Settle = false })
	}
	if s.Until != "" {
		with(func(c *Step) { c.Until = "" })
	}
	for _, shorter := range []time.Duration{0, time.Second, 10 * time.Second, time.Minute} {
		if shorter < s.Wait {
			with(func(c *Step) { c.Wait = shorter })
		}
	}
	if s.Times != 1 && s.Churn != "" {
		with(func(c *Step) { c.Times = 1 })
	}
	return simpler
}
