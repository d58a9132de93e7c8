package main

import (
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog"
)

type listing struct {
	Scenarios  []listEntry `json:"scenarios"`
	Defects    []listEntry `json:"defects"`
	Faults     []listEntry `json:"faults"`
	Invariants []listEntry `json:"invariants"`
}

type listEntry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Target is empty for what applies to any operator.
	Target    string `json:"target,omitempty"`
	Invariant string `json:"invariant,omitempty"`
	Family    string `json:"family,omitempty"`
}

func listCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the scenarios, defects, faults and invariants", Args: cobra.NoArgs}
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		all, err := gatherListing()
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		if *asJSON {
			return printJSON(out, all)
		}
		printSection(out, "Scenarios (squall repro NAME)", all.Scenarios)
		printSection(out, "\nDefects (squall soak --defect NAME)", all.Defects)
		printSection(out, "\nFaults", all.Faults)
		printSection(out, "\nInvariants", all.Invariants)
		return nil
	}
	return command
}

func gatherListing() (listing, error) {
	var all listing
	saved, err := catalog.Scenarios()
	if err != nil {
		return all, err
	}
	for _, s := range saved {
		all.Scenarios = append(all.Scenarios, listEntry{Name: s.Name, Summary: firstSentence(s.Description), Target: s.Target, Invariant: s.Finding.Invariant})
	}
	for _, d := range catalog.Defects() {
		all.Defects = append(all.Defects, listEntry{Name: d.Name, Summary: d.Summary, Target: d.Target})
	}
	for _, k := range faults.Kinds() {
		all.Faults = append(all.Faults, listEntry{Name: k.Name, Summary: k.Summary, Family: k.Family})
	}
	for _, i := range properties.Builtin() {
		all.Invariants = append(all.Invariants, listEntry{Name: i.Name, Summary: i.Summary})
	}
	for _, target := range catalog.Targets() {
		suite, err := catalog.Suite(target)
		if err != nil {
			return all, err
		}
		for _, i := range suite.Rules.Invariants {
			all.Invariants = append(all.Invariants, listEntry{Name: i.Name, Summary: i.Summary, Target: target})
		}
	}
	return all, nil
}

func firstSentence(text string) string {
	words := strings.Fields(text)
	if end := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ".") }); end >= 0 {
		words = words[:end+1]
	}
	return strings.Join(words, " ")
}

func printSection(out io.Writer, title string, entries []listEntry) {
	say(out, "%s\n", title)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, entry := range entries {
		scope := entry.Family
		if entry.Target != "" && entry.Target != entry.Name {
			scope = entry.Target
		}
		say(table, "  %s\t%s\t%s\n", entry.Name, scope, entry.Summary)
	}
	_ = table.Flush()
}
