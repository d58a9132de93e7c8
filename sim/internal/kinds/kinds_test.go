package kinds

import (
	"fmt"
	"math/rand"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/trace"
)

// What each rule answers is compared with a real server in package conformance.
// These tests are about what that cannot show.

func kindNamed(name string) *Kind {
	for _, kind := range All() {
		if kind.Kind == name {
			return kind
		}
	}
	panic("no kind " + name)
}

func parse(t testing.TB, kind *Kind, text string) trace.Object {
	object := kind.New()
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	kind.Default(object)
	return object
}

func clone(object trace.Object) trace.Object { return object.DeepCopyObject().(trace.Object) }

type emptyCluster struct{}

func (emptyCluster) Get(trace.Ref) trace.Object    { return nil }
func (emptyCluster) List(trace.Ref) []trace.Object { return nil }

func TestEntriesMatchTheirTypes(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range All() {
		registered, err := scheme.Scheme.New(kind.GroupVersionKind)
		require.NoError(t, err)
		assert.Equal(t, reflect.TypeOf(registered), reflect.TypeOf(kind.New()))
		assert.False(t, seen[kind.Resource], kind.Resource)
		seen[kind.Resource] = true
	}
}

// write does what the server does, and returns the causes as text.
func write(kind *Kind, object, old trace.Object) string {
	if kind.Admit != nil {
		_ = kind.Admit(object, old, emptyCluster{})
	}
	var text string
	if old == nil && kind.PrepareCreate != nil {
		kind.PrepareCreate(object)
	}
	if old != nil && kind.PrepareUpdate != nil {
		kind.PrepareUpdate(object, old)
	}
	if kind.Allocate != nil {
		text += fmt.Sprint(kind.Allocate(object, old, nil))
	}
	if old == nil && kind.Validate != nil {
		text += fmt.Sprint(kind.Validate(object))
	}
	if old != nil && kind.ValidateUpdate != nil {
		text += fmt.Sprint(kind.ValidateUpdate(object, old))
	}
	return text
}

func TestRulesBearAnyObject(t *testing.T) {
	for _, kind := range All() {
		t.Run(kind.Kind, func(t *testing.T) {
			filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0.4).NumElements(0, 2)
			random := func() trace.Object {
				object := kind.New()
				filler.Fill(object)
				if kind.Default != nil {
					kind.Default(object)
					again := clone(object)
					kind.Default(again)
					require.True(t, same(object, again), "a second Default changed the object")
				}
				return object
			}
			for range 20 {
				object, old := random(), random()
				before := clone(old)
				require.Equal(t, write(kind, clone(object), nil), write(kind, clone(object), nil), "causes must not follow map order")
				require.Equal(t, write(kind, clone(object), old), write(kind, clone(object), old), "causes must not follow map order")
				for _, column := range kind.Columns {
					column.Cell(old)
				}
				for _, read := range kind.Fields {
					read(old)
				}
				require.True(t, same(before, old), "the stored object was changed")
			}
		})
	}
}

func TestNodePortsRunOut(t *testing.T) {
	kind := kindNamed("Service")
	full := &corev1.Service{}
	full.UID = "full"
	for port := int32(firstNodePort); port < lastNodePort; port++ {
		full.Spec.Ports = append(full.Spec.Ports, corev1.ServicePort{NodePort: port})
	}
	peers := []trace.Object{full}
	allocate := func(uid types.UID) (*corev1.Service, string) {
		service := parse(t, kind, `spec: {type: NodePort, ports: [{port: 1}]}`).(*corev1.Service)
		service.UID = uid
		causes := fmt.Sprint(kind.Allocate(service, nil, peers))
		peers = append(peers, service)
		return service, causes
	}
	last, causes := allocate("a")
	assert.Equal(t, "[]", causes)
	assert.EqualValues(t, lastNodePort, last.Spec.Ports[0].NodePort)
	_, causes = allocate("b")
	assert.Contains(t, causes, "range is full")
}

func TestTakenAddressIsPassedOver(t *testing.T) {
	kind := kindNamed("Service")
	first := parse(t, kind, `spec: {ports: [{port: 1}]}`).(*corev1.Service)
	second := first.DeepCopy()
	require.Empty(t, kind.Allocate(first, nil, nil))
	first.UID = "other"
	require.Empty(t, kind.Allocate(second, nil, []trace.Object{first}))
	assert.NotEqual(t, first.Spec.ClusterIP, second.Spec.ClusterIP)
}

func TestFirstAutoscalerVersionLosesNothing(t *testing.T) {
	stored := parse(t, kindNamed("HorizontalPodAutoscaler"),
		`spec: {maxReplicas: 3, behavior: {}, metrics: [{type: Pods, pods: {metric: {name: m}, target: {type: Value}}}]}`).(*autoscalingv2.HorizontalPodAutoscaler)
	assert.True(t, same(stored, autoscalerToV2(autoscalerFromV2(stored))))
}

func BenchmarkCreatePod(b *testing.B) {
	kind := kindNamed("Pod")
	pod := parse(b, kind, `spec: {volumes: [{name: conf, configMap: {name: conf}}], containers: [{name: main, image: "spark:4",
  ports: [{name: ui, containerPort: 4040}], env: [{name: A, value: a}, {name: B, value: b}],
  volumeMounts: [{name: conf, mountPath: /conf}], resources: {limits: {cpu: 1, memory: 1Gi}}}]}`)
	for b.Loop() {
		object := clone(pod)
		kind.Default(object)
		if causes := write(kind, object, nil); causes != "[]" {
			b.Fatal(causes)
		}
	}
}
