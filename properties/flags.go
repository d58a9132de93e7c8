package properties

import "flag"

var (
	runsFlag    = flag.Int("squall.runs", 0, "how many seeds each Squall suite tries, in place of Suite.Runs")
	seedFlag    = flag.Uint64("squall.seed", 1, "the first seed that each Squall suite tries")
	replayFlag  = flag.String("squall.replay", "", "play this scenario `file` and nothing else")
	reportFlag  = flag.String("squall.report", "", "write an HTML report of a failure or a replay to this `file`")
	backendFlag = flag.String("squall.backend", "sim", "with -squall.replay: sim, or envtest for a real API server")
	isolateFlag = flag.Bool("squall.isolate", false, "play each run in a process of its own, for operators with global state")
)
