package operator

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/control"
)

// throttlingServer holds one submitted application, and answers every create with a hint in the header alone.
type throttlingServer struct{ creates int }

func (s *throttlingServer) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	var err error
	switch {
	case request.Method == http.MethodPost:
		s.creates++
		reply.Header().Set("Retry-After", "7")
		reply.WriteHeader(http.StatusTooManyRequests)
	case strings.HasSuffix(request.URL.Path, "/sparkapplications/pi"):
		reply.Header().Set("Content-Type", "application/json")
		_, err = reply.WriteString(`{"apiVersion": "spark.apache.org/v1", "kind": "SparkApplication",
			"metadata": {"namespace": "ns", "name": "pi", "uid": "u", "finalizers": ["` + api.ApplicationFinalizer + `"]},
			"status": {"currentState": {"currentStateSummary": "Submitted"}}}`)
	default:
		reply.WriteHeader(http.StatusNotFound)
	}
	return reply.Result(), err
}

type spyManager struct {
	ctrl.Manager
	reconciler *control.Reconciler
}

func (m *spyManager) Add(runnable manager.Runnable) error {
	if reconciler, ok := runnable.(*control.Reconciler); ok {
		m.reconciler = reconciler
	}
	return m.Manager.Add(runnable)
}

func TestSetupParksWithoutResending(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, AddToScheme(scheme))
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	mapper.Add(api.GroupVersion.WithKind(api.KindApplication), meta.RESTScopeNamespace)

	for range 2 { // Nothing carries over from one manager to the next.
		server := &throttlingServer{}
		mgr, err := ctrl.NewManager(&rest.Config{Host: "http://api.invalid", Transport: server}, ctrl.Options{
			Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"},
			MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
			Client:         client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&api.SparkApplication{}}}},
		})
		require.NoError(t, err)
		spy := &spyManager{Manager: mgr}
		var facts []string
		require.NoError(t, Setup(spy, Options{
			Backoff: Backoff{Jitter: -1},
			Facts:   func(name string, fields ...string) { facts = append(facts, name+" "+strings.Join(fields, " ")) },
		}))
		require.NoError(t, SetupKueue(mgr, Options{}))
		assert.False(t, spy.reconciler.HasKueue)

		result, err := spy.reconciler.ReconcileApplication(t.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "ns", Name: "pi"}})
		require.NoError(t, err)
		assert.Equal(t, 7*time.Second, result.RequeueAfter)
		assert.Equal(t, 1, server.creates)
		assert.Equal(t, []string{FactCreateParked + " ownerUID u ownerKind SparkApplication namespace ns ownerName pi" +
			" attempt 0 resource pods name pi-0-driver delay 7s"}, facts)
	}
}

func TestCRDs(t *testing.T) {
	documents := strings.Split(string(CRDs()), "---\n")[1:]
	require.Len(t, documents, 3)
	for _, document := range documents[:2] {
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), &crd))
		require.Len(t, crd.Spec.Versions, 2)
		stored, older := crd.Spec.Versions[0], crd.Spec.Versions[1]
		assert.True(t, *stored.Schema.OpenAPIV3Schema.Properties["spec"].XPreserveUnknownFields)
		stored.Name, stored.Storage = "v1beta1", !stored.Storage
		assert.Equal(t, stored, older)
	}
}
