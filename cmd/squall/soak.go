package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/squall/squall/cmd/squall/internal/soak"
	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog"
)

const (
	defaultSoakRuns = 1000
	leastMemory     = 64 << 20
	mostWorkers     = 1024
)

type soakFlags struct {
	soak.Options
	seed          uint64
	shard, memory string
}

func soakCommand(t *testing.T) *cobra.Command {
	command := &cobra.Command{
		Use:   "soak [PACKAGE]",
		Short: "Search for failures on every core, shrink them and save them",
		Long: "Searches a package's Property tests or, with no package, a built-in operator. Findings are saved\n" +
			"under --out as they come. A soak that was interrupted or killed goes on when it is run again.",
		Example: "  squall soak --defect retry-no-due-time --fail-fast\n  squall soak ./... --for 8h",
	}
	var f soakFlags
	flags := command.Flags()
	flags.IntVar(&f.Limits.Runs, "runs", 0, "stop after this many runs, shared among the suites (default 1000, without --for)")
	flags.DurationVar(&f.Limits.For, "for", 0, "start no run after this long, such as 8h")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of the random draws that follow the plan (default: one at random)")
	flags.StringVar(&f.Plan.Target, "target", "", "the built-in operator to search (default \""+catalog.DefaultTarget+"\")")
	flags.StringSliceVar(&f.Plan.Defects, "defect", nil, "switch this defect on, which implies its target")
	flags.BoolVar(&f.Plan.FailFast, "fail-fast", false, "stop at the first finding")
	flags.IntVar(&f.Workers, "workers", runtime.GOMAXPROCS(0), "how many worker processes")
	flags.StringVar(&f.shard, "shard", "0/1", "take part I of N of the runs, from 0; auto/N reads I from JOB_COMPLETION_INDEX")
	flags.StringVar(&f.Out, "out", "squall-out", "the `folder` for findings and progress")
	flags.StringVar(&f.memory, "memory", "2Gi", "the most memory for one worker")
	flags.DurationVar(&f.Patience, "patience", 2*time.Minute, "how long a worker may be silent")
	flags.StringVar(&f.Tests, "run", "Property", "which of the package's tests to search, as for go test")
	flags.BoolVar(&f.Plan.Isolate, "isolate", false, "play each run in a process of its own, for operators with global state")
	flags.StringVar(&f.Cover, "cover", "", "list the functions of these `packages` that never ran, such as ./...")
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, packages []string) error {
		if err := cmp.Or(f.readLimits(command), f.readSubject(command, packages)); err != nil {
			return err
		}
		if len(packages) == 0 && worker.Connect() != nil {
			return workOn(t, f.Plan)
		}
		return f.soak(command, packages, *asJSON)
	}
	return command
}

func (f *soakFlags) readLimits(command *cobra.Command) (err error) {
	given := command.Flags().Changed
	memory, err := resource.ParseQuantity(f.memory)
	switch {
	case err != nil || memory.Value() < leastMemory:
		return fmt.Errorf("--memory %s: give at least 64Mi, written as in a manifest: 512Mi or 4Gi", f.memory)
	case given("runs") && f.Limits.Runs < 1:
		return errors.New("--runs must be at least 1")
	case given("for") && f.Limits.For <= 0, f.Patience <= 0:
		return errors.New("--for and --patience must be longer than 0s")
	case f.Workers < 1 || f.Workers > mostWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	case f.Out == "":
		return errors.New("--out needs a folder")
	case f.Limits == soak.Limits{}:
		f.Limits.Runs = defaultSoakRuns
	}
	if f.MemoryBytes = uint64(memory.Value()); given("seed") {
		f.Plan.Seed = &f.seed
	}
	f.Plan.Shard, err = soak.ParseShard(f.shard)
	return err
}

func (f *soakFlags) readSubject(command *cobra.Command, packages []string) (err error) {
	given := command.Flags().Changed
	switch {
	case len(packages) > 0 && (given("target") || given("defect")):
		return fmt.Errorf("--target and --defect choose a built-in operator, so they cannot go with the package %s", packages[0])
	case len(packages) == 1 && slices.Contains(catalog.Targets(), packages[0]):
		return fmt.Errorf("write --target %[1]s for the built-in operator, or ./%[1]s for a folder", packages[0])
	case f.Cover != "" && f.Plan.Isolate:
		return errors.New("--cover cannot go with --isolate, whose processes keep no counters")
	case len(packages) > 0:
		return nil
	case given("run") || given("isolate") || given("cover"):
		return errors.New("--cover, --run and --isolate are for a package's tests; give one, as in `squall soak .`")
	}
	f.Plan.Defects = slices.Compact(slices.Sorted(slices.Values(f.Plan.Defects)))
	f.Plan.Target, err = catalog.TargetOf(f.Plan.Target, f.Plan.Defects...)
	return err
}

// workOn is the worker's side for a built-in target: to properties.Verify, this is one more test binary.
func workOn(t *testing.T, plan soak.Plan) error {
	suite, err := catalog.Suite(plan.Target, plan.Defects...)
	if err != nil {
		return err
	}
	return properties.Verify(t, suite)
}

func (f *soakFlags) soak(command *cobra.Command, packages []string, asJSON bool) error {
	terminated, release := signal.NotifyContext(command.Context(), syscall.SIGTERM)
	defer release()
	ctx, stop := signal.NotifyContext(terminated, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	record, err := f.run(ctx, command, packages)
	if record == nil || err != nil && record.Runs() == 0 {
		return err
	}
	summary := record.Summary(ownCommand())
	// A Job would take status 0 from an evicted pod for a shard that is done.
	if (err != nil || terminated.Err() != nil) && summary.Verdict == report.Pass {
		summary.Verdict = report.Inconclusive
	}
	var printErr error
	if asJSON {
		printErr = printJSON(command.OutOrStdout(), summary)
	} else {
		_, printErr = fmt.Fprint(command.OutOrStdout(), summary)
	}
	return cmp.Or(err, printErr, status.Of(properties.Verdict(summary.Verdict)))
}

func (f *soakFlags) run(ctx context.Context, command *cobra.Command, packages []string) (*soak.Record, error) {
	f.Progress = command.ErrOrStderr()
	remove, err := f.findPrograms(ctx, command, packages)
	var record *soak.Record
	if err == nil {
		defer remove()
		record, err = soak.Run(ctx, f.Options)
	}
	if record == nil && ctx.Err() != nil {
		say(f.Progress, "squall: interrupted before the first run\n")
		return nil, status.Inconclusive
	}
	return record, err
}

func (f *soakFlags) findPrograms(ctx context.Context, command *cobra.Command, packages []string) (remove func(), err error) {
	if len(packages) == 0 {
		self, err := soak.Self("soak", "--target="+f.Plan.Target, "--defect="+strings.Join(f.Plan.Defects, ","))
		f.Programs = []soak.Program{self}
		return func() {}, err
	}
	settings, err := exactOrStock(command)
	if err != nil {
		return nil, err
	}
	f.Programs, remove, err = soak.Build(ctx, settings, packages, f.Tests, f.Cover, f.Progress)
	for _, program := range f.Programs {
		f.Plan.Packages = append(f.Plan.Packages, program.Package)
	}
	return remove, err
}

// ownCommand is how this command was started, for commands that are to be pasted.
func ownCommand() []string {
	if build, ok := debug.ReadBuildInfo(); ok && strings.Contains(os.Args[0], "go-build") {
		return []string{"go", "run", build.Path}
	}
	return os.Args[:1]
}
