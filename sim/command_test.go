package sim_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// counter answers with its input, its arguments and how often it has been run.
func counter() sim.Command {
	runs := 0
	return func(_ context.Context, call sim.Invocation) error {
		input, _ := io.ReadAll(call.Stdin)
		time.Sleep(20 * time.Second)
		runs++
		_, _ = fmt.Fprintf(call.Stdout, "%s %v %d", input, call.Args, runs)
		if call.Args[0] == "fail" {
			return exitCode(3)
		}
		return nil
	}
}

// withPods runs a client once the pods "db", "other" and the unschedulable "pending" are there.
func withPods(t *testing.T, options sim.Options, client func(context.Context, *sim.Process)) *trace.Trace {
	record, err := sim.Run(t, options, func(t *testing.T, w *sim.World) {
		pending := pod("pending", "db:1")
		pending.Spec.NodeSelector = map[string]string{"no": "node"}
		require.NoError(t, w.Apply(pod("db", "db:1"), pod("other", "other"), pending))
		require.NoError(t, w.Settle())
		levers.Of(w).Intercept(func(call *trace.Call) *levers.Interference {
			if strings.Contains(call.Query, "refused") {
				return &levers.Interference{Status: &metav1.Status{Status: metav1.StatusFailure, Code: 500, Message: "injected"}}
			}
			return nil
		})
		w.Start("client", func(ctx context.Context, p *sim.Process) error { client(ctx, p); return nil })
		w.Advance(time.Hour)
	})
	require.NoError(t, err)
	require.Len(t, named(record, trace.Process, trace.ProcessExited), 1)
	return record
}

func TestExecIsAnsweredForAnImage(t *testing.T) {
	configs := map[string]func(*sim.Process) *rest.Config{
		"handed": (*sim.Process).Config, "loaded": func(*sim.Process) *rest.Config { return ctrl.GetConfigOrDie() },
	}
	for name, config := range configs {
		for _, protocol := range []string{"SPDY", "WebSocket"} {
			t.Run(name+" "+protocol, func(t *testing.T) {
				var results []string
				options := sim.Options{Exec: map[string]func() sim.Command{"db:*": counter}}
				record := withPods(t, options, func(ctx context.Context, p *sim.Process) {
					for _, args := range [][]string{{"db", "ping"}, {"db", "fail"}, {"db", "refused"}, {"pending", "ping"}, {"other", "ping"}} {
						url := clientset(p).CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name(args[0]).SubResource("exec").
							VersionedParams(&corev1.PodExecOptions{Command: args[1:], Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
						executor, err := remotecommand.NewSPDYExecutor(config(p), http.MethodPost, url)
						if protocol == "WebSocket" {
							executor, err = remotecommand.NewWebSocketExecutor(config(p), http.MethodGet, url.String())
						}
						var stdout, stderr strings.Builder
						if err == nil {
							err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: strings.NewReader("in"), Stdout: &stdout, Stderr: &stderr})
						}
						results = append(results, fmt.Sprint(stdout.String(), "|", stderr.String(), "|", err))
					}
				})
				require.Len(t, results, 5)
				assert.Equal(t, []string{"in [ping] 1||<nil>", "in [fail] 2|out of executors\n|command terminated with exit code 3"}, results[:2])
				assert.Contains(t, results[2], "injected")
				assert.Contains(t, results[3], "does not have a host assigned")
				assert.Equal(t, []string{"not modelled: the subresource pods/exec of the image other, which needs an entry in Options.Exec"}, record.Inconclusive())
				assert.Empty(t, slices.Collect(record.Of(trace.Note)), "no goroutine is left")
				call := slices.Collect(record.Of(trace.Request))[0].Call
				assert.Equal(t, "exec", call.Subresource)
				assert.Contains(t, call.Source, "sim/command_test.go:")
			})
		}
	}
}

func TestLogsAreAnsweredForAnImage(t *testing.T) {
	options := sim.Options{Logs: map[string]func(*corev1.Pod, corev1.PodLogOptions) string{
		"db:*": func(pod *corev1.Pod, options corev1.PodLogOptions) string {
			return "starting\n" + pod.Name + "/" + options.Container + " is up\n"
		},
	}}
	record := withPods(t, options, func(ctx context.Context, p *sim.Process) {
		read := func(name string, options corev1.PodLogOptions) string {
			result := clientset(p).CoreV1().Pods("default").GetLogs(name, &options).Do(ctx)
			text, err := result.Raw()
			if err != nil {
				return result.Error().Error()
			}
			return string(text)
		}
		assert.Equal(t, "db/main is up\n", read("db", corev1.PodLogOptions{TailLines: new(int64(1))}))
		assert.Equal(t, "start", read("db", corev1.PodLogOptions{LimitBytes: new(int64(5))}))
		assert.Empty(t, read("pending", corev1.PodLogOptions{}))
		assert.Contains(t, read("db", corev1.PodLogOptions{Previous: true}), "previous terminated container")
		read("other", corev1.PodLogOptions{})
	})
	assert.Equal(t, []string{"not modelled: the subresource pods/log of the image other, which needs an entry in Options.Logs"}, record.Inconclusive())
}

func TestAProgramIsAnsweredByItsName(t *testing.T) {
	if !exact.Enabled() {
		t.Skip("needs the exact runtime")
	}
	record := withPods(t, sim.Options{Commands: map[string]func() sim.Command{"submit": counter}}, func(ctx context.Context, _ *sim.Process) {
		output, err := exec.CommandContext(ctx, "/opt/bin/submit", "job").Output()
		assert.NoError(t, err)
		assert.Equal(t, " [/opt/bin/submit job] 1", string(output))
		assert.EqualError(t, exec.CommandContext(ctx, "absent-program").Run(), "exit status 127")
	})
	assert.Equal(t, []string{"not modelled: the program absent-program, which needs an entry in Options.Commands"}, record.Inconclusive())
}
