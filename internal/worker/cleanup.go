package worker

import (
	"fmt"
	"strings"
)

const (
	cleanUpBegins = "\nsquall: a stopped process is cleaning up\n"
	cleanUpEnds   = "\nsquall: the clean-up has ended\n"
)

// MarkCleanUp tells the supervisor, if there is one, whether code is running that a real
// crash would not have run. On the stock runtime, its os.Exit ends the whole worker.
func MarkCleanUp(running bool) {
	if environment == "" {
		return
	}
	mark := cleanUpEnds
	if running {
		mark = cleanUpBegins
	}
	_, _ = fmt.Fprint(stderr, mark)
}

// CutCleanUpMarks takes the marks out of what a worker printed, and reports whether it ended in a clean-up.
func CutCleanUpMarks(printed string) (rest string, inCleanUp bool) {
	inCleanUp = strings.LastIndex(printed, cleanUpBegins) > strings.LastIndex(printed, cleanUpEnds)
	return strings.NewReplacer(cleanUpBegins, "", cleanUpEnds, "").Replace(printed), inCleanUp
}
