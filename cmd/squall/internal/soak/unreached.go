package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
)

const (
	coverageFolder = "coverage"
	// mostPlaces are more runs than any plan has.
	mostPlaces = 100_000
)

// survey asks each suite what its runs have left out. No worker may be busy. It changes no verdict.
func (s *supervisor) survey(ctx context.Context) {
	all := &report.Unreached{Sites: []string{}, Fields: []string{}, Functions: []string{}}
	for _, l := range s.lanes {
		request := worker.Request{Action: worker.Survey}
		for n := range min(l.Runs, mostPlaces) {
			request.Played = append(request.Played, s.place(n))
		}
		// One that served this suite has most of its plan already.
		slot := s.idle[max(0, slices.IndexFunc(s.idle, func(idle *slot) bool { return idle.lane == l && idle.process != nil }))]
		slot.turnTo(l)
		result, err := slot.ask(ctx, request)
		if err != nil {
			s.progress.say("cannot tell what was never reached%s: planning the rest of the search failed", s.record.on(l.Suite))
			return
		}
		for _, site := range result.UntriedSites {
			all.Sites = append(all.Sites, site+s.record.on(l.Suite))
		}
		for _, field := range result.UnchangedFields {
			all.Fields = append(all.Fields, field+s.record.on(l.Suite))
		}
	}
	s.record.Unreached = all
}

// collectCoverage has workers write their counters, as they end, to the soak's folder. So a soak that goes on adds to them.
func (s *supervisor) collectCoverage() (err error) {
	if s.coverage, err = filepath.Abs(filepath.Join(s.record.Dir, coverageFolder)); err != nil {
		return err
	}
	for _, l := range s.lanes {
		l.program.Args = append(slices.Clip(l.program.Args), "-test.gocoverdir="+s.coverage)
	}
	return os.MkdirAll(s.coverage, 0o755)
}

// readCoverage needs every worker to have ended.
func (s *supervisor) readCoverage(ctx context.Context) {
	functions, err := neverRun(ctx, s.coverage)
	if err != nil {
		s.progress.say("cannot tell which functions never ran: %v", err)
		return
	}
	s.record.Unreached.Covered, s.record.Unreached.Functions = true, functions
}

// neverRun leaves out generated code, such as deep copies.
func neverRun(ctx context.Context, folder string) ([]string, error) {
	output, err := exec.CommandContext(ctx, "go", "tool", "covdata", "func", "-i="+folder).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	never, measured := []string{}, false
	for line := range strings.Lines(string(output)) {
		// Such as "example.com/op/widget.go:12:  *Reconciler.clean  0.0%".
		if columns := strings.Fields(line); len(columns) == 3 && strings.Contains(columns[0], ".go:") {
			if measured = true; columns[2] == "0.0%" && !strings.Contains(columns[0], "zz_generated") {
				never = append(never, fmt.Sprintf("%s (%s)", columns[1], strings.TrimSuffix(columns[0], ":")))
			}
		}
	}
	if !measured {
		return nil, errors.New("--cover matches no package that the tests use")
	}
	return never, nil
}

// unreachedBy returns what none of the soaks of one subject reached, or nil if one cannot tell or had other suites.
func unreachedBy(records []*Record) *report.Unreached {
	common := records[0].Unreached
	for _, r := range records[1:] {
		if !slices.Equal(r.suiteNames(), records[0].suiteNames()) {
			return nil
		}
		common = common.AlsoIn(r.Unreached)
	}
	return common
}
