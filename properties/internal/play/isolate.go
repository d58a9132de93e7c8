package play

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/text/redact"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// isolatedEnv has the folder through which a child is given its run and answers.
const isolatedEnv = "SQUALL_ISOLATED_RUN"

// Isolation plays each run in a new copy of the test binary.
type Isolation struct {
	// Test is the -test.run pattern that leads to the suite of this name.
	Test, Suite string
}

type isolatedRequest struct {
	Suite      string
	Scenario   []byte
	References map[string][][]byte
	Sought     *judge.Identity
	Judged     bool
	AtLeast    time.Duration
}

type isolatedAnswer struct {
	Trace []byte
	Error string
}

// IsolatedChild reports whether this process is there to play one run for its parent.
func IsolatedChild() bool { return os.Getenv(isolatedEnv) != "" }

func (i *Isolation) record(run run) (*trace.Trace, error) {
	folder, err := os.MkdirTemp("", "squall-isolated-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	request := isolatedRequest{Suite: i.Suite, Judged: run.judged, Sought: run.sought, AtLeast: run.atLeast, References: map[string][][]byte{}}
	if request.Scenario, err = run.scenario.YAML(); err != nil {
		return nil, err
	}
	for recipe, runs := range run.references {
		for _, reference := range runs {
			var saved bytes.Buffer
			if err := reference.Save(redact.Verbatim{Writer: &saved}); err != nil {
				return nil, err
			}
			request.References[recipe.Name] = append(request.References[recipe.Name], saved.Bytes())
		}
	}
	if err := writeJSON(filepath.Join(folder, "request"), request); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self, "-test.run="+i.Test)
	child.Env = append(os.Environ(), isolatedEnv+"="+folder)
	output, runErr := child.CombinedOutput()
	var answer isolatedAnswer
	if err := readJSON(filepath.Join(folder, "answer"), &answer); err != nil {
		return nil, fmt.Errorf("the process for seed %d ended with no result (%w):\n%s", run.scenario.Seed, cmp.Or(runErr, err), output)
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return trace.Load("isolated run", bytes.NewReader(answer.Trace))
}

// PlayIsolated is the child's side. It passes over the test's other suites.
func (p *Player) PlayIsolated(t *testing.T, suite string) error {
	folder := os.Getenv(isolatedEnv)
	var request isolatedRequest
	if err := readJSON(filepath.Join(folder, "request"), &request); err != nil || request.Suite != suite {
		return err
	}
	var answer isolatedAnswer
	var saved bytes.Buffer
	record, err := p.recordRequest(t, request)
	if err == nil {
		err = record.Save(redact.Verbatim{Writer: &saved})
	}
	if answer.Trace = saved.Bytes(); err != nil {
		answer.Error = err.Error()
	}
	return writeJSON(filepath.Join(folder, "answer"), answer)
}

func (p *Player) recordRequest(t *testing.T, request isolatedRequest) (*trace.Trace, error) {
	scenario, err := scenarios.Parse("isolated run", request.Scenario)
	if err != nil {
		return nil, err
	}
	requested := run{scenario: scenario, judged: request.Judged, sought: request.Sought, atLeast: request.AtLeast, references: references{}}
	for _, recipe := range p.recipes() {
		for _, saved := range request.References[recipe.Name] {
			reference, err := trace.Load("reference run", bytes.NewReader(saved))
			if err != nil {
				return nil, err
			}
			requested.references[recipe] = append(requested.references[recipe], outcome.NewRun(history.New(reference)))
		}
	}
	return p.record(t, requested)
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
