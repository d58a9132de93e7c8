package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/podexec"
	"github.com/squall/squall/sim/trace"
)

// notFoundExitCode is a shell's for a program that is not there.
const notFoundExitCode = 127

// Command stands in for a program that an operator runs, in a pod or beside itself. It may
// sleep, and [Current] is the operator. An error is written to Stderr and is exit code 1,
// unless it has a method ExitCode() int.
type Command func(ctx context.Context, call Invocation) error

// Invocation is one run of a [Command]. No stream is nil.
type Invocation struct {
	// Args begin with the program's name.
	Args []string
	// Env is the environment that was given to os/exec, if any.
	Env []string
	// Pod and Container are where an exec runs. They are nil for os/exec.
	Pod       *corev1.Pod
	Container *corev1.Container

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// commands makes each of a run's stand-ins when it is first needed.
type commands struct {
	makers map[string]func() Command
	made   sync.Map // key to func() Command
}

func (c *commands) find(name string) Command {
	key, found := glob.Best(c.makers, name)
	if !found {
		return nil
	}
	once, _ := c.made.LoadOrStore(key, sync.OnceValue(c.makers[key]))
	return once.(func() Command)()
}

// invoke keeps a stand-in's panic from being blamed on the operator.
func (p *Process) invoke(ctx context.Context, command Command, call Invocation) (code int) {
	defer func() {
		if r := recover(); r != nil {
			p.lacks(fmt.Sprintf("%q, whose stand-in panicked: %v", call.Args, r))
			code = panicExitCode
		}
	}()
	err := command(ctx, call)
	if err != nil {
		_, _ = fmt.Fprintln(call.Stderr, err) // the caller may have hung up
	}
	return int(exitCode(err))
}

// Run is os/exec, on the exact runtime.
func (t tenant) Run(ctx context.Context, args, env []string, stdin io.Reader, stdout, stderr io.Writer) int {
	name := filepath.Base(args[0])
	command := t.world.programs.find(name)
	if command == nil {
		t.lacks("the program " + name + ", which needs an entry in Options.Commands")
		return notFoundExitCode
	}
	code := t.invoke(ctx, command, Invocation{
		Args: args, Env: env, Stdin: cmp.Or[io.Reader](stdin, strings.NewReader("")), Stdout: cmp.Or(stdout, io.Discard), Stderr: cmp.Or(stderr, io.Discard),
	})
	t.recordLog(ambient.Line{Message: fmt.Sprintf("ran %s, which exited with %d", name, code)})
	return code
}

func (w *World) canExec(container *corev1.Container) bool {
	_, found := glob.Best(w.options.Exec, container.Image)
	return found
}

func (w *World) readLog(pod *corev1.Pod, container *corev1.Container, options corev1.PodLogOptions) (string, bool) {
	key, found := glob.Best(w.options.Logs, container.Image)
	if !found {
		return "", false
	}
	return w.options.Logs[key](pod.DeepCopy(), options), true
}

// WrapTransport keeps the clients that open streams from dialling for real.
func (t tenant) WrapTransport(base http.RoundTripper) http.RoundTripper {
	if _, own := base.(transport); own {
		return base
	}
	return streamGuard{t.Process, base}
}

type streamGuard struct {
	*Process
	base http.RoundTripper
}

// RoundTrip sends an exec as any other request, so that faults and roles apply, and then opens its streams.
func (g streamGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	folder, action := path.Split(request.URL.Path)
	if matched, _ := path.Match("/api/v1/namespaces/*/pods/*/", folder); !matched || action != "exec" && action != "attach" && action != "portforward" {
		return g.base.RoundTrip(request)
	}
	upgrader := podexec.UpgraderOf(g.base)
	if upgrader == nil || action != "exec" || g.world.real != nil {
		_, err := g.refuseOwnConnection(request)
		return nil, err
	}
	var call *trace.Call
	response, err := transport{g.Process}.RoundTrip(request.WithContext(context.WithValue(request.Context(), execCall{}, &call)))
	if err != nil {
		return nil, err
	} else if response.StatusCode != http.StatusOK {
		return upgrader.Refuse(response)
	}
	var target apiserver.ExecTarget
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&target), response.Body.Close()); err != nil {
		return nil, err
	}
	client, server := g.sockets.Pair(&net.TCPAddr{})
	return upgrader.Open(request, podexec.Session{Client: client, Server: server, Run: func(ctx context.Context, streams podexec.Streams) int {
		return g.exec(ctx, call, Invocation{
			Args: request.URL.Query()["command"], Pod: target.Pod, Container: target.Container,
			Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr,
		})
	}})
}

// execCall is the key under which a request's context has a place for its call.
type execCall struct{}

// startExec follows the server's consent. If the reply is to be lost, the command runs with
// nobody to hear it, unless it would wait for input.
func (x *exchange) startExec(reply *apiserver.Response, lost bool) {
	call, wanted := x.http.Context().Value(execCall{}).(**trace.Call)
	if !wanted {
		return
	}
	*call = x.call
	var target apiserver.ExecTarget
	if query := x.http.URL.Query(); lost && query.Get("stdin") != "true" && json.Unmarshal(reply.Body, &target) == nil {
		x.process.spawn(func() {
			x.process.exec(x.process.ctx, x.call, Invocation{
				Args: query["command"], Pod: target.Pod, Container: target.Container, Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard,
			})
		})
	}
}

// exec records how a command in a pod ended, even if the process has died.
func (p *Process) exec(ctx context.Context, call *trace.Call, invocation Invocation) int {
	event := p.event(trace.Handled, "")
	event.Call, event.Effect = call, &trace.Effect{Code: p.invoke(ctx, p.world.execs.find(invocation.Container.Image), invocation)}
	p.world.inbox.post(noProcess, func() { p.world.record(event) })
	return event.Effect.Code
}
