package conformance

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	useReal = flag.Bool("real", false, "also play every case at a real server, from KUBEBUILDER_ASSETS")
	record  = flag.Bool("record", false, "with -real, rewrite the recorded answers of the cases that run")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *record && !*useReal {
		fmt.Fprintln(os.Stderr, "-record needs -real")
		os.Exit(2)
	}
	code := m.Run()
	if err := stopRealServers(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// A testCase is a script that is played once at each server.
type testCase struct {
	name string
	play func(s *session)
	// alone keeps other cases off the real server, for one that changes or reads
	// more than its own namespace.
	alone bool
	// movesOwners marks a case with a write that changes only managed fields. A server that has put them off skips it.
	movesOwners bool
	// differs declares a known difference.
	differs *difference
}

// A difference must still be there, must be the only one in its case, and must be
// listed in docs/fidelity.md under the case's name.
type difference struct {
	reason string
	// lines is a regular expression for the report's lines that it explains.
	lines string
}

// A suite is a list of cases with one file of recorded answers.
type suite struct {
	name  string
	cases []testCase
	// real returns the shared real server. The default has no controllers.
	real func(t *testing.T) *backend
	// squall hands play a fresh simulated cluster. The default is the bare API server.
	squall func(t *testing.T, play func(*testing.T, *backend))
	// lazyToo plays each case once more, with managed fields put off as in a user's run.
	lazyToo bool
}

// putOff is all that may differ then: an object that was never applied shows none.
var putOff = regexp.MustCompile(`managedFields[^:]*: real .*, Squall (absent|null)$`)

var suites []*suite

func register(s suite) *suite {
	if s.real == nil {
		s.real = realAPIServer
	}
	if s.squall == nil {
		s.squall, s.lazyToo = bareAPIServer, true
	}
	suites = append(suites, &s)
	return &s
}

// run plays the selected cases at the real server, several at a time, and then
// judges Squall on each.
func (s *suite) run(t *testing.T) {
	recorded, err := readRecording(s.name)
	require.NoError(t, err)
	live := map[string]transcript{}
	if *useReal {
		live = s.playReal(t)
	}
	if *record {
		for name, answers := range live {
			recorded[name] = answers
		}
		require.NoError(t, writeRecording(s, recorded))
	}
	for _, c := range s.cases {
		t.Run(c.name, func(t *testing.T) {
			want, ok := recorded[c.name]
			require.True(t, ok, "no recorded answers: run this case with -real -record")
			if answers, ok := live[c.name]; ok {
				if stale := compare(answers, want, "recorded"); len(stale) > 0 {
					t.Errorf("the recording is out of date; rewrite it with -real -record:\n%s", strings.Join(stale, "\n"))
				}
				want = answers
			}
			s.judge(t, s.squall, c, want)
			if s.lazyToo && !c.movesOwners {
				s.judge(t, lazyAPIServer, c, want, putOff)
			}
		})
	}
}

func (s *suite) judge(t *testing.T, squall func(*testing.T, func(*testing.T, *backend)), c testCase, want transcript, excused ...*regexp.Regexp) {
	squall(t, func(t *testing.T, server *backend) {
		got, err := play(server, s.name, c)
		if err != nil {
			t.Errorf("Squall: %v", err)
		}
		lines := compare(want, got, "Squall")
		for _, pattern := range excused {
			lines = slices.DeleteFunc(lines, pattern.MatchString)
		}
		for _, problem := range withoutLibraryDifferences(c.name, c.differs.unexplained(lines)) {
			t.Error(problem)
		}
	})
}

// unexplained returns what is wrong, given the lines of a comparison.
func (d *difference) unexplained(lines []string) []string {
	if d == nil {
		return lines
	}
	rest := slices.DeleteFunc(slices.Clone(lines), regexp.MustCompile(d.lines).MatchString)
	if len(rest) == len(lines) {
		rest = append(rest, "this known difference is gone; remove it here and in docs/fidelity.md: "+d.reason)
	}
	return rest
}

// realWorkers is above the number of cores because real cases mostly wait.
const realWorkers = 8

func (s *suite) playReal(t *testing.T) map[string]transcript {
	server := s.real(t)
	var (
		live    = map[string]transcript{}
		mutex   sync.Mutex
		running sync.WaitGroup
		workers = make(chan struct{}, realWorkers)
	)
	one := func(c testCase) {
		answers, err := play(server, s.name, c)
		mutex.Lock()
		defer mutex.Unlock()
		if err != nil {
			t.Errorf("%s, on the real server: %v", c.name, err)
			return
		}
		live[c.name] = answers
	}
	for _, c := range s.cases {
		switch {
		case !selected(c.name):
		case c.alone:
			running.Wait()
			one(c)
		default:
			workers <- struct{}{}
			running.Go(func() { one(c); <-workers })
		}
	}
	running.Wait()
	return live
}

// selected applies the second level of -run to a case's name.
func selected(name string) bool {
	_, pattern, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	matched, err := regexp.MatchString(pattern, name)
	return matched || err != nil
}
