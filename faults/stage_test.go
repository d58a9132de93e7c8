package faults

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// stage is a world with one idle operator, whose client the test borrows.
type stage struct {
	*sim.World
	t    *testing.T
	jobs chan func(context.Context, kubernetes.Interface)
}

func onStage(t *testing.T, body func(t *testing.T, s *stage)) { onStageWith(t, sim.Options{}, body) }

func onStageWith(t *testing.T, options sim.Options, body func(t *testing.T, s *stage)) *trace.Trace {
	t.Helper()
	s := &stage{}
	program := sim.Client(func(ctx context.Context, config *rest.Config) error {
		config.QPS = -1
		client := kubernetes.NewForConfigOrDie(config)
		s.jobs = make(chan func(context.Context, kubernetes.Interface), 1)
		for jobs := s.jobs; ; {
			select {
			case job := <-jobs:
				go job(ctx, client)
			case <-ctx.Done():
				return nil
			}
		}
	})
	options.Operators = append(options.Operators, sim.Operator{Program: program})
	return sim.Test(t, options, func(t *testing.T, w *sim.World) {
		s.World, s.t = w, t
		body(t, s)
	})
}

var errPending = errors.New("no answer yet")

// do runs job as the operator for a moment. The result is filled in when it ends.
func (s *stage) do(job func(context.Context, kubernetes.Interface) error) *error {
	result := errPending
	s.jobs <- func(ctx context.Context, c kubernetes.Interface) { result = job(ctx, c) }
	s.Advance(100 * time.Millisecond)
	return &result
}

func (s *stage) create(name string) *error {
	return s.do(func(ctx context.Context, c kubernetes.Interface) error {
		_, err := c.CoreV1().ConfigMaps("default").Create(ctx, configMap(name), metav1.CreateOptions{})
		return err
	})
}

// watch opens a watch on ConfigMaps from a revision, and reads it to its end.
func (s *stage) watch(from string) *error {
	return s.do(func(ctx context.Context, c kubernetes.Interface) error {
		w, err := c.CoreV1().ConfigMaps("default").Watch(ctx, metav1.ListOptions{ResourceVersion: from})
		if err != nil {
			return err
		}
		defer w.Stop()
		for event := range w.ResultChan() {
			if event.Type == watch.Error {
				return apierrors.FromObject(event.Object)
			}
		}
		return nil
	})
}

func (s *stage) inject(f Fault) (heal func()) { return f.Inject(s.World) }

func (s *stage) apply(objects ...trace.Object) {
	s.t.Helper()
	for _, o := range objects {
		require.NoError(s.t, s.Apply(o))
	}
}

func (s *stage) object(resource, name string) trace.Object {
	for _, namespace := range []string{"default", ""} {
		if o := s.Trace().Live()[trace.Ref{Resource: resource, Namespace: namespace, Name: name}]; o != nil {
			return o
		}
	}
	return nil
}

func (s *stage) configMap(name string) trace.Object { return s.object("configmaps", name) }

func (s *stage) pod(name string) *corev1.Pod {
	pod, _ := s.object("pods", name).(*corev1.Pod)
	return pod
}

func (s *stage) node(name string) *corev1.Node {
	node, _ := s.object("nodes", name).(*corev1.Node)
	return node
}

func (s *stage) events(typ trace.Type, name string) []*trace.Event {
	return slices.DeleteFunc(slices.Collect(s.Trace().Of(typ)), func(e *trace.Event) bool { return name != "" && e.Name != name })
}

func (s *stage) hits() []string {
	var messages []string
	for _, e := range s.events(trace.Fault, "") {
		assert.Equal(s.t, kindNamed(e.Name).family, e.Fields["family"])
		messages = append(messages, e.Message)
	}
	return messages
}

// lateness is how long after its write each watch event arrived, to the second.
func (s *stage) lateness() []time.Duration {
	var late []time.Duration
	for e := range s.Trace().Of(trace.Delivery) {
		if e.Change.Type != watch.Bookmark {
			late = append(late, (e.At - s.Trace().WriteOf(e.Change.Version).At).Round(time.Second))
		}
	}
	return late
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}}
}

func newPod(name, role string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"role": role}},
		Spec: corev1.PodSpec{
			RestartPolicy:  corev1.RestartPolicyNever,
			InitContainers: []corev1.Container{{Name: "init", Image: "init"}},
			Containers:     []corev1.Container{{Name: "main", Image: "server"}},
		},
	}
}

// server is a pod that runs until it is stopped.
func server(name, role string) *corev1.Pod {
	pod := newPod(name, role)
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	return pod
}

var workers = trace.Match{Labels: map[string]string{"role": "worker"}}
