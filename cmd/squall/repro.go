package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim/trace"
)

type reproduction struct {
	Name        string `json:"name"`
	Invariant   string `json:"invariant"`
	Reproduced  bool   `json:"reproduced"`
	FixedPasses bool   `json:"fixedPasses"`
	Message     string `json:"message,omitempty"`

	story         string
	faulty, fixed properties.Outcome
}

func (r reproduction) holds() bool { return r.Reproduced && r.FixedPasses }

func reproCommand(t *testing.T) *cobra.Command {
	command := &cobra.Command{
		Use:     "repro NAME... | --all",
		Short:   "Show that a reported defect fails, and that its fix passes",
		Example: "  squall repro retry-no-due-time\n  squall repro --all",
	}
	all := command.Flags().Bool("all", false, "every scenario in the catalog")
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		chosen, err := chooseScenarios(names, *all)
		if err != nil {
			return err
		}
		results := make([]reproduction, len(chosen))
		for i, scenario := range chosen {
			if results[i], err = reproduce(t, scenario); err != nil {
				return fmt.Errorf("%s: %w", scenario.Name, err)
			}
		}
		switch out := command.OutOrStdout(); {
		case *asJSON:
			err = printJSON(out, results)
		case *all:
			printReproTable(out, results)
		default:
			printReproStories(out, results)
		}
		if err != nil {
			return err
		}
		return reproStatus(results)
	}
	return command
}

func chooseScenarios(names []string, all bool) ([]scenarios.Scenario, error) {
	if all == (len(names) > 0) {
		return nil, errors.New("give either the names of scenarios or --all; `squall list` has the names")
	}
	saved, err := catalog.Scenarios()
	if all || err != nil {
		return saved, err
	}
	var known []string
	for _, scenario := range saved {
		known = append(known, scenario.Name)
	}
	var chosen []scenarios.Scenario
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario named %q%s; `squall list` has the names", name, suggest.Nearest(name, known))
		}
		chosen = append(chosen, saved[i])
	}
	return chosen, nil
}

func reproduce(t *testing.T, scenario scenarios.Scenario) (r reproduction, err error) {
	r.Name, r.Invariant = scenario.Name, scenario.Finding.Invariant
	if r.faulty, err = playBuiltIn(t, scenario); err != nil {
		return r, err
	}
	scenario.Defects = nil
	if r.fixed, err = playBuiltIn(t, scenario); err != nil {
		return r, err
	}
	r.FixedPasses = r.fixed.Verdict == properties.Pass
	if i := slices.IndexFunc(r.faulty.Violations, func(v trace.Violation) bool { return v.Invariant == r.Invariant }); i >= 0 {
		violation := r.faulty.Violations[i]
		r.Reproduced, r.Message, r.story = true, violation.Message, report.Story(r.faulty.Trace, violation)
	}
	return r, nil
}

func playBuiltIn(t *testing.T, scenario scenarios.Scenario) (properties.Outcome, error) {
	suite, err := catalog.Suite(scenario.Target, scenario.Defects...)
	if err != nil {
		return properties.Outcome{}, err
	}
	runner, err := properties.NewRunner(suite)
	if err != nil {
		return properties.Outcome{}, err
	}
	return runner.Play(t, scenario)
}

func reproStatus(results []reproduction) error {
	var code error
	for _, r := range results {
		switch {
		case r.holds():
		case r.faulty.Verdict == properties.Inconclusive || r.fixed.Verdict == properties.Inconclusive:
			code = status.Inconclusive
		default:
			return status.Violation
		}
	}
	return code
}

func printReproTable(out io.Writer, results []reproduction) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	say(table, "SCENARIO\tINVARIANT\tDEFECT\tFIX\n")
	for _, r := range results {
		defect, fix := "reproduced", "passes"
		if !r.Reproduced {
			defect = "NOT REPRODUCED"
		}
		if !r.FixedPasses {
			fix = "DOES NOT PASS"
		}
		say(table, "%s\t%s\t%s\t%s\n", r.Name, r.Invariant, defect, fix)
	}
	_ = table.Flush()
	broken := slices.DeleteFunc(slices.Clone(results), reproduction.holds)
	say(out, "\n%d of %d fail with the defect and pass with the fix\n", len(results)-len(broken), len(results))
	if len(broken) > 0 {
		say(out, "\n")
		printReproStories(out, broken)
	}
}

func printReproStories(out io.Writer, results []reproduction) {
	for i, r := range results {
		if i > 0 {
			say(out, "\n")
		}
		say(out, "== %s\n%s\n\n", r.Name, strings.TrimSpace(r.faulty.Scenario.Description))
		if r.Reproduced {
			say(out, "With the defect:\n\n%s\n", r.story)
		} else {
			say(out, "With the defect, %s did NOT fail:\n\n%s\n", r.Invariant, describe(r.faulty))
		}
		if r.FixedPasses {
			say(out, "With the fix: pass\n")
		} else {
			say(out, "With the fix, it does NOT pass:\n\n%s", describe(r.fixed))
		}
	}
}
