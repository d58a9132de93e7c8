package sim

import (
	"errors"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/trace"
)

// tenant is a process as the libraries' global hooks see it. Its methods run on the process's goroutines.
type tenant struct{ *Process }

func (t tenant) Panicked(value any, fatal bool) { t.panicked(value, string(debug.Stack()), fatal) }

func (t tenant) RoundTrip(request *http.Request) (*http.Response, error) {
	return transport(t).RoundTrip(request)
}

// Exit gives the line that was just logged as the reason.
func (t tenant) Exit(code int) {
	t.mu.Lock()
	last, at := t.lastLine, t.lastLineAt
	t.mu.Unlock()
	if !at.Equal(time.Now()) {
		last.Message = "it logged no reason"
	}
	t.exit(code, errors.New(last.Message))
}

// exit ends the process and the calling goroutine.
func (p *Process) exit(code int, reason error) {
	p.setOutcome(reason)
	stack := string(debug.Stack())
	p.post(func() {
		p.brokeOff.Store(true)
		p.exited(int32(code), reason, stack)
	})
	runtime.Goexit()
}

func (t tenant) Log(line ambient.Line) {
	t.keepIfGravest(line)
	t.recordLog(line)
	if !exact.Enabled() && !line.Fatal {
		if code, follows := callsite.ExitFollows(); follows {
			t.exit(code, errors.New(line.Message))
		}
	}
}

// keepIfGravest keeps, of the lines of one instant, the one that best explains an exit.
func (t tenant) keepIfGravest(line ambient.Line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	graver := line.Fatal || !t.lastLine.Fatal && (line.Error || !t.lastLine.Error)
	if now := time.Now(); graver || !now.Equal(t.lastLineAt) {
		t.lastLine, t.lastLineAt = line, now
	}
}

func (t tenant) recordLog(line ambient.Line) {
	event := t.event(trace.Log, "info")
	if line.Error {
		event.Name = "error"
	}
	event.Message, event.Fields = line.Message, line.Fields
	size := len(line.Message)
	for _, value := range line.Fields {
		size += len(value)
	}
	if t.world.logged.Add(int64(size))-int64(size) > maxBytes {
		return
	}
	t.post(func() {
		t.world.record(event)
		t.world.weigh(size)
		if strings.Contains(line.Message, "certificate has expired or is not yet valid") {
			t.world.note("a certificate is not valid on " + t.world.trace.Start.Format(time.DateOnly) + ", when the run starts: see Options.Start")
		}
	})
}

func (t tenant) Registry() *prometheus.Registry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.registry == nil {
		t.registry = prometheus.NewRegistry()
	}
	return t.registry
}
