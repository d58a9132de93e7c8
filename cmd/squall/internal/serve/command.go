package serve

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// ownSignalGrace lets a command act on a Ctrl-C that the terminal gave it too.
	ownSignalGrace = 500 * time.Millisecond
	killGrace      = 10 * time.Second
)

// command is the user's program. A nil one is a session with none.
type command struct {
	*exec.Cmd
	// ended is closed once status and signalled are set.
	ended     chan struct{}
	status    int
	signalled bool
}

func newCommand(ctx context.Context, options Options, settings ...string) (*command, error) {
	if len(options.Command) == 0 {
		return nil, nil
	}
	if _, err := exec.LookPath(options.Command[0]); err != nil {
		return nil, fmt.Errorf("cannot run the command: %w", err)
	}
	c := &command{Cmd: exec.CommandContext(ctx, options.Command[0], options.Command[1:]...), ended: make(chan struct{})}
	c.Env = append(slices.DeleteFunc(os.Environ(), namesAnotherCluster), settings...)
	c.Stdin, c.Stdout, c.Stderr = options.Stdin, options.Stdout, options.Stderr
	c.WaitDelay = killGrace
	c.Cancel = func() error {
		time.Sleep(ownSignalGrace)
		return c.Process.Signal(syscall.SIGTERM)
	}
	return c, nil
}

// namesAnotherCluster finds the settings that some clients prefer to a kubeconfig.
func namesAnotherCluster(setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	return name == "KUBERNETES_SERVICE_HOST" || name == "KUBERNETES_SERVICE_PORT" || name == "KUBERNETES_MASTER"
}

func (c *command) start() error {
	if err := c.Start(); err != nil {
		return fmt.Errorf("cannot run the command: %w", err)
	}
	go func() {
		defer close(c.ended)
		_ = c.Wait() // the state says how it ended
		c.status = c.ProcessState.ExitCode()
		if how, ok := c.ProcessState.Sys().(syscall.WaitStatus); ok && how.Signaled() {
			c.status, c.signalled = 128+int(how.Signal()), true
		}
	}()
	return nil
}

// wait returns the exit status, or 0 if nothing was started.
func (c *command) wait() int {
	if c == nil || c.Process == nil {
		return 0
	}
	<-c.ended
	return c.status
}

func (c *command) is(pid int) bool { return c != nil && c.Process.Pid == pid }

// shared makes a writer safe for both us and the command. A file is so already, and
// must stay one for the command to see its terminal.
func shared(w io.Writer) io.Writer {
	if _, isFile := w.(*os.File); isFile {
		return w
	}
	return &lockedWriter{to: w}
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}
