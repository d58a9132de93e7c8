package sim_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func greeter(ctx context.Context, p *sim.Process) error {
	listener, err := p.Listen(8080)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		_, _ = io.WriteString(conn, "hello")
		_ = conn.Close()
	}
	return nil
}

// caller ends with what it heard, or why it heard nothing, as its error.
func caller(ctx context.Context, p *sim.Process) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	conn, err := p.Dial(ctx, "tcp", "server.default.svc:80")
	if err != nil {
		return err
	}
	heard, _ := io.ReadAll(conn)
	return errors.New(string(heard))
}

func TestPodsTalkThroughAServiceUnlessAPolicyForbidsIt(t *testing.T) {
	record := sim.Test(t, sim.Options{Images: map[string]sim.Program{"greeter": greeter, "caller": caller}}, func(t *testing.T, w *sim.World) {
		service := &corev1.Service{ObjectMeta: meta("server"), Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "server"}, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(8080)}},
		}}
		for _, object := range []client.Object{service, pod("server", "greeter"), pod("first", "caller"), &networkingv1.NetworkPolicy{ObjectMeta: meta("deny")}, pod("second", "caller")} {
			require.NoError(t, w.Apply(object))
			require.NoError(t, w.Settle())
		}
	})
	exits := named(record, trace.Process, trace.ProcessExited)
	require.Len(t, exits, 2)
	assert.Equal(t, "hello", exits[0].Message)
	assert.Contains(t, exits[1].Message, "deadline exceeded")
	assert.Contains(t, named(record, trace.Dial, trace.DialBlocked)[0].Fields["policy"], "deny")
}

func fetch(url string) sim.Program {
	return func(context.Context, *sim.Process) error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return errors.New(string(body))
	}
}

func TestOutsideHTTPGoesToAStubOrIsInconclusive(t *testing.T) {
	stubs := map[string]func() http.Handler{"*.vendor.invalid": func() http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Host, r.URL.Path) })
	}}
	options := with(fetch("https://api.vendor.invalid/v1"))
	options.Stubs = stubs
	record := run(t, options, time.Second)
	assert.Equal(t, "api.vendor.invalid/v1", named(record, trace.Process, trace.ProcessExited)[0].Message)
	assert.Empty(t, record.Inconclusive())
	assert.Len(t, named(record, trace.Dial, trace.DialConnected), 1)

	options.Stubs = nil
	assert.Equal(t, []string{"not modelled: the outside service api.vendor.invalid, which needs an entry in Options.Stubs"}, run(t, options, time.Second).Inconclusive())
}

func TestWhatCannotBeAnsweredIsNamed(t *testing.T) {
	fromATimer := func(ctx context.Context, p *sim.Process) error {
		time.AfterFunc(time.Millisecond, func() { _ = fetch("http://timer.vendor.invalid")(ctx, p) })
		<-ctx.Done()
		return nil
	}
	upgrade := func(_ context.Context, p *sim.Process) error {
		_, err := p.Config().Proxy(httptest.NewRequest(http.MethodPost, "/api/v1/namespaces/default/pods/a/exec", nil))
		return err
	}
	for want, program := range map[string]sim.Program{
		"prometheus.monitoring.svc": fetch("http://prometheus.monitoring.svc"),
		"timer.vendor.invalid":      fromATimer,
		"(exec)":                    upgrade,
	} {
		assert.Contains(t, strings.Join(run(t, with(program), time.Second).Inconclusive(), ""), want)
	}
	assert.Empty(t, run(t, with(fetch("http://db-0.not-yet.default")), time.Second).Inconclusive())
}

// labeller reads from the API server while that server waits for its answer.
type labeller struct{ client.Reader }

func (l labeller) Default(ctx context.Context, object runtime.Object) error {
	var source corev1.ConfigMap
	err := l.Get(ctx, client.ObjectKey{Namespace: "default", Name: "labels"}, &source)
	object.(*corev1.Pod).Labels = source.Data
	return err
}

const podWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: labeller}
webhooks:
  - name: pods.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: system, name: webhook, path: /label}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
`

func TestAManagersWebhookIsCalledWhileItLives(t *testing.T) {
	options := with(sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
		mgr.GetWebhookServer().Register("/label", admission.WithCustomDefaulter(scheme.Scheme, &corev1.Pod{}, labeller{mgr.GetAPIReader()}))
		return nil
	}))
	options.InstallYAML = []string{podWebhook}
	sim.Test(t, options, func(t *testing.T, w *sim.World) {
		source := configMap("labels")
		source.Data = map[string]string{"added": "yes"}
		require.NoError(t, w.Apply(source, pod("p", "idle")))
		assert.Equal(t, source.Data, livePod(w, "p").Labels)

		levers.Of(w).Crash("operator", time.Hour)
		assert.ErrorContains(t, w.Apply(pod("q", "idle")), "no endpoints available")
	})
}
