package soak

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/squall/squall/internal/worker"
)

const (
	// pulse is how often a busy worker is looked at. Its silence is counted in pulses,
	// so time for which the supervisor was suspended does not count.
	pulse     = 100 * time.Millisecond
	stopGrace = 2 * time.Second
	// A crash dumps every goroutine, and its cause is at the top.
	keptOutput = 16 << 10
)

// Program is an executable in which properties.Verify is called.
type Program struct {
	// Package is the import path of a test binary, or empty for the squall command.
	Package string
	Path    string
	Args    []string
	Dir     string
}

// process is one worker.
type process struct {
	options  *Options
	command  *exec.Cmd
	requests io.Writer
	// replies is closed once the process has ended, and stdout and stderr are complete.
	replies        chan worker.Reply
	stdout, stderr output
	// playing is the scenario that it last announced.
	playing announcement
	runs    int
}

// start runs the tests that match pattern, to serve a suite or, given none, to name all.
func start(o *Options, program Program, pattern, suite string) (*process, error) {
	command := exec.Command(program.Path, program.Args...)
	if program.Package != "" {
		command.Args = append(command.Args, "-test.run="+pattern)
	}
	marker := "squall-" + rand.Text() + " "
	settings, err := json.Marshal(worker.Settings{Marker: marker, Suite: suite, MemoryBytes: o.MemoryBytes, Isolate: o.Plan.Isolate})
	if err != nil {
		return nil, err
	}
	p := &process{options: o, command: command, replies: make(chan worker.Reply)}
	reader, writer := io.Pipe()
	command.Dir = program.Dir
	command.Env = append(command.Environ(), worker.Env+"="+string(settings))
	command.Stdout, command.Stderr, command.WaitDelay = writer, &p.stderr, stopGrace
	command.SysProcAttr = workerAttributes()
	if p.requests, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	go func() {
		_ = command.Wait() // ProcessState has what matters
		_ = writer.Close()
	}()
	go p.read(reader, []byte(marker))
	return p, nil
}

// read parts replies from what the operator prints, of which it holds only a little.
func (p *process) read(from io.Reader, marker []byte) {
	defer close(p.replies)
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadSlice('\n')
		if text, ours := bytes.CutPrefix(line, marker); ours {
			if text = bytes.Clone(text); errors.Is(err, bufio.ErrBufferFull) {
				rest, _ := lines.ReadBytes('\n')
				text = append(text, rest...)
			}
			var reply worker.Reply
			if json.Unmarshal(text, &reply) == nil || reply.Version != 0 && reply.Version != worker.Version {
				p.replies <- reply
			}
		} else if len(line) > 1 {
			_, _ = p.stdout.Write(line)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// await returns the next reply of substance. The error is a *death if the worker is gone.
func (p *process) await(ctx context.Context) (worker.Reply, error) {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for silence := time.Duration(0); silence < p.options.Patience; {
		select {
		case reply, alive := <-p.replies:
			switch silence = 0; {
			case !alive:
				state := p.command.ProcessState
				return reply, diagnose(state.String(), !state.Exited(), p.stderr.String(), p.stdout.String())
			case reply.Version != worker.Version:
				return reply, errors.New("the package uses a release of Squall that this command cannot talk to; install the command at the version in go.mod")
			case reply.Error != "":
				return reply, errors.New(reply.Error)
			case reply.Died != "":
				return reply, diagnoseIsolated(reply.Died)
			case reply.Suite != nil || reply.Result != nil:
				return reply, nil
			case reply.Playing != "":
				p.playing = announcement{reply.Playing, reply.Seed}
			}
		case <-ticker.C:
			if silence += pulse; residentBytes(p.command.Process.Pid) > p.options.MemoryBytes {
				return worker.Reply{}, overMemory()
			}
		case <-ctx.Done():
			return worker.Reply{}, ctx.Err()
		}
	}
	return worker.Reply{}, &death{message: fmt.Sprintf("the worker was silent for %v; if its runs are that slow, raise --patience", p.options.Patience)}
}

// send does not wait, since a worker that is stopped never reads. await tells if it is gone.
func (p *process) send(request worker.Request) {
	go func() { _ = json.NewEncoder(p.requests).Encode(request) }()
}

// stop lets an idle worker's test clean up after itself.
func (p *process) stop() {
	p.send(worker.Request{Action: worker.Stop})
	timer := time.AfterFunc(stopGrace, func() { killTree(p.command.Process) })
	defer timer.Stop()
	for range p.replies {
	}
}

func (p *process) kill() {
	killTree(p.command.Process)
	for range p.replies {
	}
}

// output keeps the end of what a worker prints or, from a crash on, its start.
type output struct {
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.text = append(o.text, p...)
	if len(o.text) > 4*keptOutput {
		o.text = append(o.text[:0], excerpt(o.text)...)
	}
	return len(p), nil
}

func (o *output) String() string { return string(o.text) }

// excerpt keeps the last crash report's start, and the end of what follows: a line that
// looks like a crash may be only a log line, with the real one yet to come.
func excerpt(text []byte) []byte {
	tail := len(text) - keptOutput
	if at := lastCrash(string(text)); at >= 0 && at < tail {
		return append(bytes.Clone(text[at:min(at+keptOutput, tail)]), text[tail:]...)
	}
	return text[tail:]
}

// Self returns the running squall command as a worker, to be started with args.
func Self(args ...string) (Program, error) {
	path, err := os.Executable()
	return Program{Path: path, Args: args}, err
}

// announcement is a scenario that is about to be played, and the number that repeats its run.
type announcement struct {
	scenario string
	seed     uint64
}
