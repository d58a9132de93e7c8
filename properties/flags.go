package properties

import "flag"

var (
	runsFlag     = flag.Int("squall.runs", 0, "how many seeds each Squall suite tries, in place of Suite.Runs")
	seedFlag     = flag.Uint64("squall.seed", 1, "the first seed that each Squall suite tries")
	replayFlag   = flag.String("squall.replay", "", "play this scenario `file` and nothing else")
	suiteFlag    = flag.String("squall.suite", "", "in a test with several suites, pass over all but the one of this `name`")
	reportFlag   = flag.String("squall.report", "", "write an HTML report of a failure or a replay to this `file`")
	backendFlag  = flag.String("squall.backend", "sim", "with -squall.replay: sim, or envtest for a real API server")
	deadlineFlag = flag.Duration("squall.deadline", 0, "the time to recover after healing, in place of Rules.Deadline: shorten it to replay in real time")
	isolateFlag  = flag.Bool("squall.isolate", false, "play each run in a process of its own, for operators with global state")
)
