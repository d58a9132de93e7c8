package properties_test

import (
	"context"
	"encoding/base64"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

// release is one version of an operator that runs a Deployment for each Secret.
type release struct {
	selector, image string
	// service is made too, but only together with a new Deployment.
	service bool
}

func (r release) reconcile(ctx context.Context, c client.Client, name client.ObjectKey) error {
	var owner corev1.Secret
	if err := c.Get(ctx, name, &owner); err != nil {
		return client.IgnoreNotFound(err)
	}
	meta, labels := metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}, map[string]string{r.selector: name.Name}
	web := &appsv1.Deployment{ObjectMeta: meta}
	did, err := controllerutil.CreateOrUpdate(ctx, c, web, func() error {
		if len(web.Spec.Template.Spec.Containers) == 0 {
			web.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web"}}
		}
		web.Spec.Selector, web.Spec.Template.Labels, web.Spec.Template.Spec.Containers[0].Image = &metav1.LabelSelector{MatchLabels: labels}, labels, r.image
		return ctrl.SetControllerReference(&owner, web, c.Scheme())
	})
	if err != nil || !r.service || did != controllerutil.OperationResultCreated {
		return err
	}
	meta.OwnerReferences = web.OwnerReferences
	return c.Create(ctx, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}})
}

func (r release) main() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err == nil {
		err = ctrl.NewControllerManagedBy(mgr).For(&corev1.Secret{}).Owns(&appsv1.Deployment{}).
			Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
				return ctrl.Result{}, r.reconcile(ctx, mgr.GetClient(), request.NamespacedName)
			}))
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		ctrl.Log.Error(err, "giving up")
		os.Exit(1)
	}
}

var firstRelease = release{selector: "app", image: "web:1"}

func (r release) suite() properties.Suite {
	const sample = "{apiVersion: v1, kind: Secret, metadata: {name: site}, stringData: {password: hunter2-hunter2}}"
	return properties.Suite{Workload: scenarios.Workload{YAML: []string{sample}}, Operator: sim.Main(r.main), Runs: 1}
}

// played replays a file.
func played(t *testing.T, suite properties.Suite, file string) properties.Outcome {
	scenario, err := scenarios.Load(file)
	require.NoError(t, err)
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	o, err := runner.Play(t, scenario)
	require.NoError(t, err)
	return o
}

func TestAMissingVerbIsPrintedAsAMarker(t *testing.T) {
	t.Chdir(t.TempDir())
	const roles = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web}, rules: [
  {apiGroups: [""], resources: [secrets], verbs: [list, watch, delete]}, {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: web},
  roleRef: {kind: ClusterRole, name: web}, subjects: [{kind: ServiceAccount, namespace: default, name: web}]}`
	for verbs, want := range map[string]string{
		"list, watch, create": "",
		"list, watch":         "+kubebuilder:rbac:groups=apps,resources=deployments,verbs=create",
		"create":              "+kubebuilder:rbac:groups=apps,resources=deployments,verbs=",
	} {
		require.NoError(t, os.RemoveAll("testdata"))
		require.NoError(t, os.WriteFile("roles.yaml", []byte(strings.Replace(roles, "list, watch, create", verbs, 1)), 0o600))
		setFlag(t, "squall.json", filepath.Join(t.TempDir(), "result.json"))
		suite := firstRelease.suite()
		suite.Deploy, suite.ServiceAccount = []string{"roles.yaml"}, "default/web"
		if err := verifyAgain(t, suite); want != "" {
			assert.ErrorContains(t, err, want)
		} else if assert.NoError(t, err) {
			result, err := os.ReadFile(flag.Lookup("squall.json").Value.String())
			require.NoError(t, err)
			assert.Contains(t, string(result), `"secrets: delete"`)
		}
	}
}

func TestLaterReleasesStartFromASnapshot(t *testing.T) {
	t.Chdir(t.TempDir())
	setFlag(t, "squall.snapshot", "v1")
	require.NoError(t, verifyAgain(t, firstRelease.suite()))
	assert.ErrorContains(t, verifyAgain(t, firstRelease.suite()), "is there already")
	setFlag(t, "squall.snapshot", "")
	file := savedFile(t)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.NotContains(t, string(text), base64.StdEncoding.EncodeToString([]byte("hunter2-hunter2")))

	same := played(t, firstRelease.suite(), file)
	assert.Equal(t, properties.Pass, same.Verdict)
	assert.Empty(t, same.Warnings)
	assert.Contains(t, same.Judged, "fresh-start")

	newImage := played(t, release{selector: "app", image: "web:2"}.suite(), file)
	assert.Equal(t, properties.Pass, newImage.Verdict)
	require.Len(t, newImage.Warnings, 1)
	assert.Contains(t, newImage.Warnings[0].Message, "the upgrade alone restarted pods/site-")

	assert.ErrorContains(t, verifyAgain(t, release{selector: "name", image: "web:1"}.suite()), "writes-are-valid")
	assert.ErrorContains(t, verifyAgain(t, release{selector: "app", image: "web:1", service: true}.suite()), "secrets/site has 0 live services, against 1")

	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(text), "squall/v1", "squall/v2", 1)), 0o600))
	assert.ErrorContains(t, verifyAgain(t, firstRelease.suite()), "upgrade Squall")
}
