package outcome

import (
	"maps"
	"slices"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/trace"
)

// Reader tells whether a status is one of failure. Wording alone is only a guess, so
// what a healthy run also ends with is no failure.
type Reader struct {
	stated  []string
	healthy []*Run
}

// NewReader takes the patterns of path=value that the user calls failures, if any,
// and runs of the workload with no pod or node fault.
func NewReader(stated []string, healthy []*Run) *Reader {
	if len(stated) == 0 {
		return &Reader{healthy: healthy}
	}
	return &Reader{stated: stated}
}

// Failed reports whether a state of the subject of that name tells of a failure, present or past.
func (r *Reader) Failed(subject trace.Ref, state trace.Object) bool {
	return len(r.failures(subject, fields.StatusOf(state))) > 0
}

func (r *Reader) failures(subject trace.Ref, status fields.Status) fields.Fields {
	if r.stated != nil {
		failures := maps.Clone(fields.Fields(status))
		maps.DeleteFunc(failures, func(path, value string) bool {
			return !slices.ContainsFunc(r.stated, func(pattern string) bool { return glob.Match(pattern, path+"="+value) })
		})
		return failures
	}
	complaints := status.Complaints()
	maps.DeleteFunc(complaints, func(path, value string) bool {
		return len(r.healthy) > 0 && !slices.ContainsFunc(r.healthy, func(run *Run) bool {
			twin := run.Named(subject, run.End())
			return twin == nil || run.fieldsOf(twin)[path] != value
		})
	})
	return complaints
}
