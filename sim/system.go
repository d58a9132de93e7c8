package sim

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/sim/internal/ambient"
)

// currentSystem makes each process its own operating system, on the exact runtime.
func currentSystem() exact.System {
	if owner, _ := ambient.CurrentOrFoster(); owner != nil {
		return owner.(tenant)
	}
	return nil
}

// ownSetting is empty unless the process was given one.
func (t tenant) ownSetting() *setting {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(t.setting, &setting{})
}

func (t tenant) LookupEnv(name string) (string, bool) {
	value, set := t.ownSetting().Env[name]
	return value, set
}

func (t tenant) Hostname() string { return t.name }

// Path leaves the run's home alone, since a volume may be mounted over it, as at /tmp.
func (t tenant) Path(name string) string {
	if strings.HasPrefix(name, ambient.Home()) {
		return name
	}
	return t.ownSetting().paths.Real(name)
}

// Notify sends SIGTERM when the process is told to stop.
func (t tenant) Notify(c chan<- os.Signal, signals []os.Signal) {
	if len(signals) > 0 && !slices.Contains(signals, os.Signal(syscall.SIGTERM)) {
		return
	}
	t.handlesStop.Store(true)
	stop := context.AfterFunc(t.ctx, func() {
		select {
		case c <- syscall.SIGTERM:
		default:
		}
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.signals == nil {
		t.signals = map[chan<- os.Signal]func() bool{}
	}
	t.signals[c] = stop
}

func (t tenant) StopNotify(c chan<- os.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if stop := t.signals[c]; stop != nil {
		stop()
	}
}

// ListenOn lets an operator open its ports too, though nothing can dial them.
func (t tenant) ListenOn(address string) (net.Listener, error) {
	_, portText, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(portText) // a port by name gets an ephemeral one
	return t.sockets.Listen(port)
}

func (t tenant) Lookup(name string) error {
	t.lacks("asking the name server about " + name)
	return &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}

// lacks makes the run inconclusive. It may be called on any goroutine.
func (p *Process) lacks(feature string) { p.post(func() { p.world.unmodelled(feature) }) }
