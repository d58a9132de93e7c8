package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/squall/squall/cmd/squall/internal/soak"
	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/history/blame"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim/trace"
)

// reportInput is what the paths held.
type reportInput struct {
	soaks []*soak.Record
	runs  []report.Run
	// files are those that were read, and those that belong to the soaks.
	files []string
}

type reportResult struct {
	Verdict      properties.Verdict `json:"verdict"`
	File         string             `json:"file"`
	Soaks        int                `json:"soaks"`
	Traces       int                `json:"traces"`
	Runs         int                `json:"runs"`
	Findings     int                `json:"findings"`
	Inconclusive int                `json:"inconclusive"`
	// Gaps names unfinished soaks and missing shards.
	Gaps []string `json:"gaps"`
}

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report PATH...",
		Short: "Make one HTML or JUnit report from traces or soak folders",
		Long: "Makes one report from soak folders, merging their shards, or from traces.\n" +
			"The exit status is the verdict of what it reports on.",
		Example: "  squall report squall-out --out soak.html\n  squall report shards/* --format junit > junit.xml",
	}
	out := command.Flags().StringP("out", "o", "", "write to this `file` (default: standard output, or squall-report.html on a terminal)")
	format := command.Flags().String("format", "", "html or junit (default: junit if --out ends in .xml, else html)")
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		junit := *format == "junit" || *format == "" && strings.EqualFold(filepath.Ext(*out), ".xml")
		if !junit && *format != "" && *format != "html" {
			return fmt.Errorf("--format is %q, but must be html or junit", *format)
		}
		input, err := readReportInput(paths)
		if err != nil {
			return err
		}
		write, ending := func(w io.Writer) error { return input.writeHTML(w, filepath.Dir(*out)) }, ".html"
		if junit {
			write, ending = input.writeJUnit, ".xml"
		}
		stdout, result := command.OutOrStdout(), input.result()
		if result.File = *out; *out == "" && (*asJSON || soak.OnTerminal(stdout)) {
			result.File = "squall-report" + ending
		}
		if err := refuseOverwrite("--out", result.File, input.files); err != nil {
			return err
		}
		for _, gap := range result.Gaps {
			say(command.ErrOrStderr(), "%s\n", gap)
		}
		for _, run := range input.runs {
			if slices.Contains(run.Inconclusive, noVerdictKept) {
				say(command.ErrOrStderr(), "%s: %s\n", run.Title, noVerdictKept)
			}
		}
		if result.File == "" {
			err = write(stdout)
		} else if err = atomicfile.Write(result.File, write); err == nil {
			err = result.print(stdout, *asJSON)
		}
		return cmp.Or(err, status.Of(result.Verdict))
	}
	return command
}

func readReportInput(paths []string) (input reportInput, err error) {
	if len(paths) == 0 {
		return input, errors.New("report takes traces or soak folders, such as squall-out; see `squall report --help`")
	}
	for _, path := range paths {
		if err := input.read(path); err != nil {
			return input, err
		}
	}
	for _, record := range input.soaks {
		input.files = append(input.files, record.Files()...)
	}
	input.soaks = soak.Distinct(input.soaks)
	return input, nil
}

func (in *reportInput) read(path string) error {
	info, err := os.Stat(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", path, pathError.Err)
	}
	if !info.IsDir() && filepath.Base(path) == soak.RecordFile {
		path = filepath.Dir(path)
	} else if !info.IsDir() {
		return in.readTrace(path)
	}
	soaks, err := soak.Find(path)
	if in.soaks = append(in.soaks, soaks...); err != nil || len(soaks) > 0 {
		return err
	}
	traces, _ := fs.Glob(os.DirFS(path), "*.jsonl")
	if len(traces) == 0 {
		return fmt.Errorf("%s holds no soak (%s) and no trace (*.jsonl)", path, soak.RecordFile)
	}
	for _, name := range traces {
		if err := in.readTrace(filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return nil
}

func (in *reportInput) readTrace(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	record, err := trace.Load(path, file)
	if err != nil {
		return err
	}
	rules, err := rulesFor(record)
	if err != nil {
		return err
	}
	in.runs, in.files = append(in.runs, runOf(path, record, rules)), append(in.files, path)
	return nil
}

// rulesFor knows the Spark operator by its CRDs. The other built-in operators have no rules of their own.
func rulesFor(record *trace.Trace) (properties.Rules, error) {
	for event := range record.Of(trace.Write) {
		if ref := event.Change.Ref; ref.Group == api.GroupVersion.Group || strings.HasSuffix(ref.Name, "."+api.GroupVersion.Group) {
			suite, err := catalog.Suite(catalog.DefaultTarget)
			return suite.Rules, err
		}
	}
	return properties.Rules{}, nil
}

const noVerdictKept = "this trace keeps no verdict, so it was judged by itself. What needs more could not be judged: " +
	"the comparisons, such as converges and same-outcome, and the suite's own rules. Play the scenario again for a whole verdict"

// runOf takes the verdict that a trace keeps. One that keeps none is judged by the rules given, and cannot pass.
func runOf(title string, record *trace.Trace, rules properties.Rules) report.Run {
	if v := record.Verdict; v != nil {
		return report.Run{Title: title, Verdict: v.Result, Trace: record, Violations: v.Violations, Warnings: v.Warnings, Inconclusive: v.Inconclusive, Abstained: v.Abstained}
	}
	o := rules.Outcome(record)
	run := report.Run{Title: title, Verdict: string(o.Verdict), Trace: record, Violations: o.Violations, Warnings: o.Warnings, Inconclusive: o.Inconclusive}
	for _, abstention := range o.Abstained {
		run.Abstained = append(run.Abstained, abstention.String())
	}
	// A served run has no reference, and its trace holds the terms on which it is judged.
	if _, served := blame.TermsOf(record); !served {
		if run.Inconclusive = append(run.Inconclusive, noVerdictKept); run.Verdict == report.Pass {
			run.Verdict = report.Inconclusive
		}
	}
	return run
}

func (in reportInput) writeHTML(w io.Writer, dir string) error {
	switch {
	case len(in.soaks) == 0:
		return report.HTML(w, in.runs...)
	case len(in.runs) == 0:
		return report.SoakHTML(w, soak.Merge(in.soaks, ownCommand()), dir)
	}
	return errors.New("an HTML report is of traces or of soaks: make one of each, or use --format junit, which takes both")
}

func (in reportInput) writeJUnit(w io.Writer) error {
	var soaks []report.Soak
	for _, records := range soak.BySubject(in.soaks) {
		soaks = append(soaks, soak.Merge(records, ownCommand()))
	}
	return report.JUnit(w, soaks, in.runs)
}

func (in reportInput) result() reportResult {
	merged := soak.Merge(in.soaks, nil)
	r := reportResult{
		Verdict: properties.Pass, Soaks: len(in.soaks), Traces: len(in.runs),
		Runs: merged.Runs + len(in.runs), Findings: len(merged.Findings), Gaps: orEmpty(merged.Gaps()),
	}
	if len(in.soaks) > 0 {
		r.Verdict = properties.Verdict(merged.Verdict())
	}
	for _, runs := range merged.Inconclusive {
		r.Inconclusive += runs
	}
	for _, run := range in.runs {
		switch run.Verdict {
		case report.Fail:
			r.Findings++
		case report.Inconclusive:
			r.Inconclusive++
		}
		if r.Verdict == properties.Pass || run.Verdict == report.Fail {
			r.Verdict = properties.Verdict(run.Verdict)
		}
	}
	return r
}

func (r reportResult) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return printJSON(w, r)
	}
	_, err := fmt.Fprintf(w, "%s: %s in %s, %d inconclusive; wrote %s\n", r.Verdict, words.Count(r.Findings, "finding"), words.Count(r.Runs, "run"), r.Inconclusive, r.File)
	return err
}
