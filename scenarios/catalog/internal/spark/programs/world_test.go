package programs_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/defects"
)

const (
	ns         = "default"
	stillGoing = -1
)

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

// world is a fake API server, a kubelet for executor pods, and a network. A
// pod's name serves as its IP.
type world struct {
	t        *testing.T
	ctx      context.Context
	client   *fake.Clientset
	network  network
	policies programs.Policies
	// sabotage, if set, may give a new pod a status in place of starting it.
	sabotage func(id string) *corev1.PodStatus
	group    sync.WaitGroup

	mu        sync.Mutex
	facts     []fact
	processes map[string]*process
}

type fact struct {
	at time.Time
	// text is "name key=value key=value ".
	text string
}

type process struct {
	cancel  context.CancelFunc
	preStop func(context.Context)
	code    int
	err     error
}

// simulate runs test in a bubble, which also fails if a goroutine is left over.
func simulate(t *testing.T, defect string, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		w := &world{t: t, ctx: ctx, client: fake.NewSimpleClientset(), policies: programs.Correct(), processes: map[string]*process{}}
		w.network.listeners = map[string]*listener{}
		if defect != "" {
			all := defects.All()
			all[slices.IndexFunc(all, func(d defects.Defect) bool { return d.Name == defect })].Apply(&w.policies)
		}
		w.client.PrependReactor("create", "pods", func(action k8stesting.Action) (bool, runtime.Object, error) {
			pod := action.(k8stesting.CreateAction).GetObject().(*corev1.Pod)
			return true, pod, w.admit(pod)
		})
		w.client.PrependReactor("delete", "pods", func(action k8stesting.Action) (bool, runtime.Object, error) {
			w.group.Go(func() { w.delete(action.(k8stesting.DeleteAction).GetName()) })
			return true, nil, nil
		})
		defer w.group.Wait()
		defer cancel()
		test(w)
	})
}

func (w *world) advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) admit(pod *corev1.Pod) error {
	pod.UID, pod.ResourceVersion = types.UID("uid-"+pod.Name), "1"
	pod.Spec.NodeName, pod.Status.Phase = "node", corev1.PodPending
	err := w.client.Tracker().Create(podResource, pod, ns)
	if err == nil && pod.Labels[api.LabelRole] == api.RoleExecutor {
		w.group.Go(func() { w.kubelet(pod.DeepCopy()) })
	}
	return err
}

func (w *world) kubelet(pod *corev1.Pod) {
	time.Sleep(time.Second)
	if w.sabotage != nil {
		if status := w.sabotage(pod.Labels[api.LabelExecutorID]); status != nil {
			w.setStatus(pod.Name, *status)
			return
		}
	}
	if w.setStatus(pod.Name, corev1.PodStatus{Phase: corev1.PodRunning}) {
		w.start(pod)
	}
}

func (w *world) update(name string, change func(*corev1.Pod)) bool {
	object, err := w.client.Tracker().Get(podResource, ns, name)
	if err != nil {
		return false
	}
	change(object.(*corev1.Pod))
	return w.client.Tracker().Update(podResource, object, ns) == nil
}

func (w *world) setStatus(name string, status corev1.PodStatus) bool {
	return w.update(name, func(pod *corev1.Pod) { pod.Status = status })
}

// delete runs the preStop hook, if there is one, within a grace of 30 s.
func (w *world) delete(name string) {
	hooked := false
	w.update(name, func(pod *corev1.Pod) {
		pod.DeletionTimestamp, hooked = new(metav1.Now()), pod.Spec.Containers[0].Lifecycle != nil
	})
	time.Sleep(time.Millisecond) // The kubelet hears of it after messages already sent have arrived.
	if p := w.process(name); p.cancel != nil {
		if hooked {
			grace, cancel := context.WithTimeout(w.ctx, 30*time.Second)
			defer cancel()
			p.preStop(grace)
		}
		p.cancel()
	}
	time.Sleep(time.Millisecond)
	_ = w.client.Tracker().Delete(podResource, ns, name)
}

func (w *world) process(name string) process {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p := w.processes[name]; p != nil {
		return *p
	}
	return process{}
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) spawn(name string, program func(context.Context, programs.Host) error) {
	ctx, cancel := context.WithCancel(w.ctx)
	p := &process{cancel: cancel, code: stillGoing}
	w.locked(func() { w.processes[name] = p })
	host := programs.Host{
		Client: w.client.CoreV1(), Fact: w.record,
		Dial:      func(ctx context.Context, to string) (net.Conn, error) { return w.network.dial(ctx, name, to) },
		Listen:    func(port int) (net.Listener, error) { return w.network.listen(name, port), nil },
		OnPreStop: func(hook func(context.Context)) { w.locked(func() { p.preStop = hook }) },
	}
	w.group.Go(func() {
		err, code, phase := program(ctx, host), 0, corev1.PodSucceeded
		if err != nil {
			code, phase = 1, corev1.PodFailed
		}
		if exit := interface{ ExitCode() int }(nil); errors.As(err, &exit) {
			code = exit.ExitCode()
		}
		w.locked(func() { p.code, p.err = code, err })
		w.setStatus(name, corev1.PodStatus{Phase: phase})
	})
}

func (w *world) start(pod *corev1.Pod) {
	pod.Status.PodIP = pod.Name
	w.spawn(pod.Name, func(ctx context.Context, host programs.Host) error {
		host.Pod, host.Container = pod, pod.Spec.Containers[0]
		return programs.Run(ctx, host, w.policies)
	})
}

func (w *world) run(name string, env []corev1.EnvVar, args ...string) {
	w.start(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: ns, UID: types.UID("uid-" + name)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Image: "spark", Args: args, Env: env}}},
	})
}

// runDriver takes its configuration as "key=value ...", less each key's "spark.".
// The key class is the main class, and template the executors' pod template.
func (w *world) runDriver(conf string) {
	values := map[string]string{"spark.app.id": "pi"}
	for field := range strings.FieldsSeq(conf) {
		key, value, _ := strings.Cut(field, "=")
		values["spark."+key] = value
	}
	text, err := json.Marshal(values)
	require.NoError(w.t, err)
	env := []corev1.EnvVar{{Name: api.EnvSparkConf, Value: string(text)}, {Name: api.EnvExecutorTemplate, Value: values["spark.template"]}}
	w.run("driver", env, "driver", "--class", values["spark.class"], "20000")
}

func (w *world) record(name string, keyValues ...string) {
	text := strings.TrimPrefix(name, "spark.") + " "
	for pair := range slices.Chunk(keyValues, 2) {
		text += pair[0] + "=" + pair[1] + " "
	}
	w.locked(func() { w.facts = append(w.facts, fact{time.Now(), text}) })
}

// find returns the facts that match "name key=value ...".
func (w *world) find(pattern string) (found []fact) {
	w.locked(func() { found = slices.Clone(w.facts) })
	for word := range strings.FieldsSeq(pattern) {
		found = slices.DeleteFunc(found, func(f fact) bool { return !strings.Contains(" "+f.text, " "+word+" ") })
	}
	return found
}

// counts maps a pattern to the number of facts that must match it.
type counts map[string]int

func (w *world) expect(want counts) {
	w.t.Helper()
	for pattern, n := range want {
		require.Len(w.t, w.find(pattern), n, "%s, among:\n%s", pattern, w.story())
	}
}

func (w *world) story() string {
	var story strings.Builder
	for _, f := range w.find("") {
		story.WriteString(f.at.UTC().Format(time.TimeOnly) + " " + f.text + "\n")
	}
	return story.String()
}

func (w *world) pods() []corev1.Pod {
	list, err := w.client.CoreV1().Pods(ns).List(w.ctx, metav1.ListOptions{})
	require.NoError(w.t, err)
	return list.Items
}

func (w *world) requests(verb string) int {
	return len(slices.DeleteFunc(w.client.Actions(), func(a k8stesting.Action) bool { return a.GetVerb() != verb }))
}
