package properties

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

	"github.com/squall/squall/internal/redact"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// isolatedEnv has the folder through which a child is given its run and answers.
const isolatedEnv = "SQUALL_ISOLATED_RUN"

// isolation plays each run in a new copy of the test binary.
type isolation struct {
	// test is the -test.run pattern that leads to the suite of this name.
	test, suite string
}

type isolatedRequest struct {
	Suite      string
	Scenario   []byte
	References [][]byte
	Judged     bool
	AtLeast    time.Duration
}

type isolatedAnswer struct {
	Trace []byte
	Error string
}

func isolatedChild() bool { return os.Getenv(isolatedEnv) != "" }

func (i *isolation) record(run run) (*trace.Trace, error) {
	folder, err := os.MkdirTemp("", "squall-isolated-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	request := isolatedRequest{Suite: i.suite, Judged: run.judged, AtLeast: run.atLeast}
	if request.Scenario, err = run.scenario.YAML(); err != nil {
		return nil, err
	}
	for _, reference := range run.references {
		var saved bytes.Buffer
		if err := reference.Save(redact.Verbatim{Writer: &saved}); err != nil {
			return nil, err
		}
		request.References = append(request.References, saved.Bytes())
	}
	if err := writeJSON(filepath.Join(folder, "request"), request); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self, "-test.run="+i.test)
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

// playIsolated is the child's side. It passes over the test's other suites.
func (c *check) playIsolated(t *testing.T) error {
	folder := os.Getenv(isolatedEnv)
	var request isolatedRequest
	if err := readJSON(filepath.Join(folder, "request"), &request); err != nil || request.Suite != c.id.String() {
		return err
	}
	var answer isolatedAnswer
	var saved bytes.Buffer
	record, err := c.recordRequest(t, request)
	if err == nil {
		err = record.Save(redact.Verbatim{Writer: &saved})
	}
	if answer.Trace = saved.Bytes(); err != nil {
		answer.Error = err.Error()
	}
	return writeJSON(filepath.Join(folder, "answer"), answer)
}

func (c *check) recordRequest(t *testing.T, request isolatedRequest) (*trace.Trace, error) {
	scenario, err := scenarios.Parse("isolated run", request.Scenario)
	if err != nil {
		return nil, err
	}
	requested := run{scenario: scenario, judged: request.Judged, atLeast: request.AtLeast}
	for _, saved := range request.References {
		reference, err := trace.Load("reference run", bytes.NewReader(saved))
		if err != nil {
			return nil, err
		}
		requested.references = append(requested.references, reference)
	}
	return c.record(t, requested)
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
