// Package proc holds what every Spark program needs: its host, exit codes,
// waiting, and an event loop.
package proc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Host is a program's surroundings. The exported Host documents the fields.
type Host struct {
	// Connect is a function because most programs never call the API server.
	Connect   func() (typedcorev1.PodsGetter, error)
	Clock     clock.Clock
	Log       logr.Logger
	Pod       *corev1.Pod
	Container corev1.Container
	Dial      func(ctx context.Context, address string) (net.Conn, error)
	Listen    func(port int) (net.Listener, error)
	OnPreStop func(hook func(ctx context.Context))
	Fact      func(name string, keyValues ...string)
}

// Env returns the literal value of one of the container's variables.
func (h Host) Env(name string) string {
	value := ""
	for _, env := range h.Container.Env {
		if env.Name == name {
			value = env.Value
		}
	}
	return value
}

// With returns a host that adds keyValues to every fact.
func (h Host) With(keyValues ...string) Host {
	report := h.Fact
	h.Fact = func(name string, more ...string) {
		all := make([]string, 0, len(keyValues)+len(more))
		report(name, append(append(all, keyValues...), more...)...)
	}
	return h
}

// Open listens on port and returns the address at which other pods reach it.
func (h Host) Open(port int) (net.Listener, string, error) {
	listener, err := h.Listen(port)
	if err != nil {
		return nil, "", fmt.Errorf("listening on port %d: %w", port, err)
	}
	bound := strconv.Itoa(port)
	if port == 0 {
		if _, bound, err = net.SplitHostPort(listener.Addr().String()); err != nil {
			return nil, "", errors.Join(err, listener.Close())
		}
	}
	return listener, net.JoinHostPort(h.Pod.Status.PodIP, bound), nil
}

// Sleep waits for d, and reports whether ctx is still alive.
func (h Host) Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := h.Clock.Timer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Backoff is the wait after n failures: a second, doubled each time up to limit.
func Backoff(n int, limit time.Duration) time.Duration {
	return min(time.Second<<min(max(n-1, 0), 20), limit)
}

// Exit codes that mean something.
const (
	CodeExecutorFailures = 11
	CodeTerminated       = 143
)

// ExitError is an error with an exit code other than 1.
type ExitError struct {
	Code    int
	Message string
}

func (e ExitError) Error() string { return e.Message }

// ExitCode returns the process's exit code.
func (e ExitError) ExitCode() int { return e.Code }

// Terminated is how a program ends on SIGTERM.
func Terminated() error { return ExitError{Code: CodeTerminated, Message: "terminated by SIGTERM"} }

// Code returns the exit code that err stands for.
func Code(err error) int {
	var exit ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.Code
	}
	return 1
}
