package sim_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/policy/rbac"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func folderOf(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func deployment(name string, replicas any) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: %[2]v, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i, args: [%[1]s]}]}}}}`, name, replicas)
}

// tellsItsArguments is a main that records them.
var tellsItsArguments = sim.Main(func() {
	sim.Current().Fact("run", "as", os.Args[1])
	<-setUpSignals().Done()
})

func startedAs(record *trace.Trace) (starts []string) {
	for _, fact := range named(record, trace.Fact, "run") {
		starts = append(starts, fact.Process+" as "+fact.Fields["as"])
	}
	return starts
}

func TestAnOperatorRunsAsItsDeploymentSays(t *testing.T) {
	options := sim.Options{Deploy: []string{"testdata/deploy"}, Operators: []sim.Operator{{Program: sim.Main(keeperMain(setUpSignals))}}}
	record := sim.Test(t, options, func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Apply(configMap("a")))
		require.NoError(t, w.Settle())
		assert.NotNil(t, livePod(w, "a"))
	})
	assert.Equal(t, map[string]string{"greeting": "hello", "home": "keeper-system", "image": "idle:1"}, named(record, trace.Fact, "setting")[0].Fields)
	assert.Contains(t, record.Live(), trace.Ref{Group: "coordination.k8s.io", Resource: "leases", Namespace: "keeper-system", Name: "keeper"})
	assert.NotContains(t, record.Live(), trace.Ref{Group: "apps", Resource: "deployments", Namespace: "keeper-system", Name: "keeper-manager"})
	assert.Empty(t, os.Getenv("KEEPER_IMAGE"), "the environment is put back")

	var notes []string
	for note := range record.Of(trace.Note) {
		notes = append(notes, note.Message)
	}
	assert.Contains(t, notes, "the ServiceMonitor.monitoring.coreos.com keeper-metrics is passed over, as the cluster has no such kind")
	assert.Contains(t, notes, "operator starts without the Secret serving-certificate, which this cluster lacks")

	var usage rbac.Usage
	usage.Add(record)
	assert.Equal(t, []string{"pods: delete, patch"}, usage.Unused())
}

func TestRolesBindOperatorsAndNoOneElse(t *testing.T) {
	var refused, allowed error
	readSecrets := func(result *error) sim.Program {
		return func(ctx context.Context, p *sim.Process) error {
			_, *result = clientset(p).CoreV1().Secrets("default").List(ctx, metav1.ListOptions{})
			<-ctx.Done()
			return nil
		}
	}
	options := sim.Options{ServiceAccount: "default/nobody", Operators: []sim.Operator{{Program: readSecrets(&refused)}}}
	record := sim.Test(t, options, func(_ *testing.T, w *sim.World) {
		w.Start("client", readSecrets(&allowed))
		w.Advance(time.Second)
	})
	assert.True(t, apierrors.IsForbidden(refused), refused)
	assert.NoError(t, allowed)
	assert.Equal(t, []trace.Permission{{Verb: "list", Resource: "secrets", Namespace: "default"}}, slices.Collect(record.Of(trace.Response))[0].Reply.Denied)
}

func TestEachOperatorTakesTheDeploymentOfItsName(t *testing.T) {
	folder := folderOf(t, map[string]string{"a.yaml": deployment("x-controller", 1), "b.yaml": deployment("x-webhook", 2)})
	options := sim.Options{Deploy: []string{folder}, Operators: []sim.Operator{{Program: tellsItsArguments}, {Name: "webhook", Program: tellsItsArguments}}}
	assert.Equal(t, []string{"operator as x-controller", "webhook-1 as x-webhook", "webhook-2 as x-webhook"}, startedAs(run(t, options, 0)))
}

func TestTheBodyWaitsForShippedWebhooks(t *testing.T) {
	const admits = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a},
  webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://a.example.com/a"}}]}`
	const converts = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: A, plural: as},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
    conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://a.example.com/a"}}}}}`
	for name, test := range map[string]struct {
		shipped            string
		servesAt, startsAt time.Duration
	}{
		"at once":            {admits, 0, time.Second},
		"late":               {admits, 7 * time.Second, 8 * time.Second},
		"late, to convert":   {converts, 7 * time.Second, 8 * time.Second},
		"never":              {admits, time.Hour, 62 * time.Second},
		"with none to serve": {deployment("a", 1), time.Hour, time.Second},
	} {
		options := sim.Options{Deploy: []string{folderOf(t, map[string]string{"a.yaml": test.shipped})}}
		options.Operators = []sim.Operator{{Program: func(ctx context.Context, p *sim.Process) error {
			select {
			case <-time.After(test.servesAt):
				p.ServeWebhook("/a", http.NotFoundHandler())
			case <-ctx.Done():
			}
			<-ctx.Done()
			return nil
		}}}
		sim.Test(t, options, func(t *testing.T, w *sim.World) {
			assert.Equal(t, test.startsAt, time.Since(w.Trace().Start), name)
		})
	}
}

func TestAChartIsRenderedWithItsValues(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip(err)
	}
	chart := folderOf(t, map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "values.yaml": "replicas: 1", "two.yaml": "replicas: 2",
		"templates/a.yaml": deployment("a", "{{ .Values.replicas }}"),
		"templates/b.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Capabilities.KubeVersion }}'}}",
	})
	options := sim.Options{Deploy: []string{chart}, HelmValues: []string{filepath.Join(chart, "two.yaml")}, Operators: []sim.Operator{{Program: tellsItsArguments}}}
	record := sim.Test(t, options, func(t *testing.T, w *sim.World) {
		w.Start("client", func(ctx context.Context, p *sim.Process) error {
			version, err := clientset(p).Discovery().ServerVersion()
			if assert.NoError(t, err) {
				_, err = clientset(p).CoreV1().ConfigMaps("default").Get(ctx, version.GitVersion, metav1.GetOptions{})
				assert.NoError(t, err, "the chart is told the cluster's version")
			}
			return nil
		})
		w.Advance(time.Second)
	})
	assert.Equal(t, []string{"operator-1 as a", "operator-2 as a"}, startedAs(record))
}

func TestAVolumeOverTheTemporaryFolderIsTheProcessOwn(t *testing.T) {
	if !exact.Enabled() {
		t.Skip("only the exact runtime redirects files")
	}
	outside := t.TempDir()
	mounting := strings.Replace(deployment("a", 1), "args: [a]}]", fmt.Sprintf("volumeMounts: [{name: v, mountPath: %q}]}], volumes: [{name: v, emptyDir: {}}]", os.TempDir()), 1)
	main := func() {
		_, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
		sim.Current().Fact("run", "as", fmt.Sprint(errors.Join(err, os.RemoveAll(outside), os.MkdirAll(outside, 0o700), os.WriteFile(filepath.Join(outside, "a"), nil, 0o600))))
		<-setUpSignals().Done()
	}
	options := sim.Options{Deploy: []string{folderOf(t, map[string]string{"a.yaml": mounting})}, Operators: []sim.Operator{{Program: sim.Main(main)}}}
	assert.Equal(t, []string{"operator as <nil>"}, startedAs(run(t, options, 0)))
	assert.DirExists(t, outside)
	assert.NoFileExists(t, filepath.Join(outside, "a"))
}

func TestABadDeployNamesItsCause(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	deploying := func(files map[string]string) sim.Options { return sim.Options{Deploy: []string{folderOf(t, files)}} }
	for want, options := range map[string]sim.Options{
		"is a Helm chart, and helm is not on PATH":                deploying(map[string]string{"Chart.yaml": "name: a"}),
		"holds no Kubernetes objects":                             deploying(nil),
		"set Operator.Name to one of a, b":                        deploying(map[string]string{"a.yaml": deployment("a", 1), "b.yaml": deployment("b", 1)}),
		"a.yaml:1: the Deployment a cannot be read":               deploying(map[string]string{"a.yaml": deployment("a", "many")}),
		`unknown field "spec.replica"`:                            deploying(map[string]string{"a.yaml": deployment("a", "1, replica: 2")}),
		"a.yaml:1: Kubernetes has no kind Deploymnet in apps/v1":  deploying(map[string]string{"a.yaml": strings.Replace(deployment("a", 1), "Deployment", "Deploymnet", 1)}),
		"Kubernetes has no kind Deployment in extensions/v1beta1": deploying(map[string]string{"a.yaml": strings.Replace(deployment("a", 1), "apps/v1", "extensions/v1beta1", 1)}),
		`"manager" must be written as namespace/name`:             {ServiceAccount: "manager"},
		"nothing to deploy is a chart":                            {HelmValues: []string{"values.yaml"}},
	} {
		options.Operators = []sim.Operator{{Program: tellsItsArguments}}
		_, err := sim.Run(t, options, func(t *testing.T, _ *sim.World) { t.Error("the body ran") })
		assert.ErrorContains(t, err, want)
	}
}

func TestAMountedSecretFollowsTheCluster(t *testing.T) {
	const volumes = `args: [/certs/tls.crt], volumeMounts: [{name: v, mountPath: /certs}, {name: v, mountPath: /other}]}], volumes: [{name: v, secret: {secretName: certs}}]`
	main := func() {
		for range 3 {
			content, _ := os.ReadFile(os.Args[1])
			sim.Current().Fact("run", "as", string(content))
			time.Sleep(10 * time.Second)
		}
		<-setUpSignals().Done()
	}
	folder := folderOf(t, map[string]string{"a.yaml": strings.Replace(deployment("a", 1), "args: [a]}]", volumes, 1)})
	record := sim.Test(t, sim.Options{Deploy: []string{folder}, Operators: []sim.Operator{{Program: sim.Main(main)}}}, func(t *testing.T, w *sim.World) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "certs"}, StringData: map[string]string{"tls.crt": "new"}}
		w.Advance(5 * time.Second)
		require.NoError(t, w.Client().Create(t.Context(), secret))
		w.Advance(10 * time.Second)
		require.NoError(t, w.Client().Delete(t.Context(), secret))
		w.Advance(10 * time.Second)
	})
	assert.Equal(t, []string{"operator as ", "operator as new", "operator as "}, startedAs(record))
	unseen := slices.DeleteFunc(slices.Collect(record.Of(trace.Note)), func(note *trace.Event) bool { return !strings.Contains(note.Message, "cannot see") })
	if exact.Enabled() {
		assert.Empty(t, unseen)
	} else if assert.Len(t, unseen, 1) {
		assert.Contains(t, unseen[0].Message, "/other")
	}
}

func TestAnUnmanagedControllerStartsInEachReplica(t *testing.T) {
	program := sim.Manager(scheme.Scheme, func(mgr manager.Manager) error {
		idle := reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil })
		unmanaged, err := controller.NewUnmanaged("rotator", controller.Options{Reconciler: idle})
		if err != nil {
			return err
		}
		sim.Current().Fact("run", "as", "rotator")
		return mgr.Add(unmanaged)
	})
	record := run(t, sim.Options{Operators: []sim.Operator{{Program: program, Replicas: 2}}}, time.Second)
	assert.ElementsMatch(t, []string{"operator-1 as rotator", "operator-2 as rotator"}, startedAs(record))
}

func TestAControllerCanBeAddedWhileTheManagerStarts(t *testing.T) {
	program := sim.Manager(scheme.Scheme, func(mgr manager.Manager) error {
		go func() {
			time.Sleep(time.Microsecond) // the pods' cache is not synced by then
			assert.NoError(t, mgr.Add(manager.RunnableFunc(func(context.Context) error {
				sim.Current().Fact("run", "as", "late")
				return nil
			})))
		}()
		_, err := mgr.GetCache().GetInformer(context.Background(), &corev1.Pod{})
		return err
	})
	assert.Equal(t, []string{"operator as late"}, startedAs(run(t, sim.Options{Operators: []sim.Operator{{Program: program}}}, time.Second)))
}
