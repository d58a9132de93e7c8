package properties

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/internal/backend"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/text/shell"
	"github.com/squall/squall/sim"
)

var (
	runsFlag     = flag.Int("squall.runs", 0, "how many runs each Squall suite plays, in place of Suite.Runs")
	seedFlag     = flag.Uint64("squall.seed", 1, "the number of the first run that each Squall suite plays")
	replayFlag   = flag.String("squall.replay", "", "play this scenario `file` and nothing else")
	suiteFlag    = flag.String("squall.suite", "", "in a test with several suites, pass over all but the one of this `name`")
	reportFlag   = flag.String("squall.report", "", "write an HTML report of a failure or a replay to this `file`")
	jsonFlag     = flag.String("squall.json", "", "write the result of the Squall suites to this `file`")
	backendFlag  = flag.String("squall.backend", "sim", "with -squall.replay: sim, or envtest for a real API server")
	deadlineFlag = flag.Duration("squall.deadline", 0, "the time to recover after healing, in place of Rules.Deadline: shorten it to replay in real time")
	isolateFlag  = flag.Bool("squall.isolate", false, "play each run in a process of its own, for operators with global state")

	snapshotFlag        = flag.String("squall.snapshot", "", "save the settled cluster under this `name`, for later releases to start from, and do nothing else")
	snapshotSecretsFlag = flag.Bool("squall.secrets", false, "with -squall.snapshot: keep the values of Secrets")
)

// withFlags returns the suite as the flags change it.
func withFlags(suite Suite) (Suite, error) {
	chosen, err := backend.Parse(*backendFlag)
	switch {
	case err != nil:
		return suite, fmt.Errorf("-squall.backend: %w", err)
	case chosen != sim.Virtual && *replayFlag == "":
		return suite, errors.New("-squall.backend runs in real time, so it needs -squall.replay")
	case *deadlineFlag < 0:
		return suite, fmt.Errorf("-squall.deadline is %v, and cannot be negative", *deadlineFlag)
	}
	suite.World.Backend, suite.Rules.Deadline = cmp.Or(chosen, suite.World.Backend), cmp.Or(*deadlineFlag, suite.Rules.Deadline)
	return suite, nil
}

// command returns the one that runs this suite again, with more flags.
func (c *check) command(flags ...string) string {
	tool := "go"
	if exact.Enabled() {
		tool = "squall"
	}
	command := []string{tool, "test"}
	// With its package named, the command works from anywhere in the module. A main package's has no ".test".
	if build, ok := debug.ReadBuildInfo(); ok && testing.Testing() && build.Path != "" && !strings.HasPrefix(build.Path, "command-line-arguments") {
		command = append(command, strings.TrimSuffix(build.Path, ".test"))
	}
	if c.id.String() != c.id.test {
		flags = append(flags, "-squall.suite="+c.id.String())
	}
	flag.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"squall.backend", "squall.deadline", "squall.isolate"}, f.Name) && f.Value.String() != f.DefValue {
			flags = append(flags, "-"+f.Name+"="+f.Value.String())
		}
	})
	return shell.Command(slices.Concat(command, []string{"-run", testPattern(c.t)}, flags)...)
}

// testPattern is the -run pattern for t and no other test.
func testPattern(t *testing.T) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}
