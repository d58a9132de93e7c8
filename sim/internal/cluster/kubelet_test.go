package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

const (
	withInit    = "initContainers: [{name: setup, image: setup}]\n"
	withProgram = "containers: [{name: main, image: program}]\n"
	never       = "restartPolicy: Never\n"
	onFailure   = "restartPolicy: OnFailure\n"
)

func TestPodLives(t *testing.T) {
	for name, c := range map[string]struct {
		spec        string
		annotations []string
		obstacle    levers.Stage
		want        []string // after the first Pending
	}{
		"server": {want: []string{"Pending ContainerCreating", "Running running"}},
		"init container": {spec: withInit, want: []string{
			"Pending PodInitializing PodInitializing", "Pending running PodInitializing", "Pending Completed:0 PodInitializing", "Running Completed:0 running"}},
		"success": {spec: onFailure, annotations: []string{RunForAnnotation, "5s"}, want: []string{
			"Pending ContainerCreating", "Running running", "Succeeded Completed:0"}},
		"failure": {spec: never, annotations: []string{ExitCodeAnnotation, "3"}, want: []string{
			"Pending ContainerCreating", "Running running", "Failed Error:3"}},
		"init crash, never restarted": {spec: withInit + never, obstacle: levers.InitContainer, want: []string{
			"Pending PodInitializing PodInitializing", "Pending running PodInitializing", "Failed Error:1 PodInitializing"}},
		"init crash loop": {spec: withInit, obstacle: levers.InitContainer, want: []string{
			"Pending PodInitializing PodInitializing", "Pending running PodInitializing", "Pending Error:1 PodInitializing",
			"Pending running PodInitializing", "Pending Error:1 PodInitializing", "Pending CrashLoopBackOff PodInitializing"}},
		"crash loop": {spec: onFailure, obstacle: levers.ContainerStart, want: []string{
			"Pending ContainerCreating", "Running running", "Running Error:1", "Running running", "Running Error:1", "Running CrashLoopBackOff"}},
		"image pull": {obstacle: levers.ImagePull, want: []string{"Pending ContainerCreating", "Pending ErrImagePull", "Pending ImagePullBackOff"}},
		"rejected":   {obstacle: levers.Admission, want: []string{"Failed UnexpectedAdmissionError"}},
		"wrong node": {spec: "{nodeName: node-1, nodeSelector: {a: b}}", want: []string{"Failed NodeAffinity"}},
		"deadline": {spec: never + "activeDeadlineSeconds: 5", want: []string{
			"Pending ContainerCreating", "Running running", "Failed DeadlineExceeded Error:143"}},
		"sidecar": {spec: never + "initContainers: [{name: side, image: side, restartPolicy: Always}]", annotations: []string{RunForAnnotation, "5s"}, want: []string{
			"Pending PodInitializing PodInitializing", "Pending running PodInitializing", "Running running running", "Succeeded Completed:0 Completed:0"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{})
			w.obstacles[c.obstacle] = true
			w.addPod("p", c.spec, c.annotations...)
			w.advance(11500 * time.Millisecond)
			assert.Equal(t, c.want, history(w, summary)[1:])

			w.delete(podKind.named("p"))
			assert.Less(t, w.settle(), time.Second)
			assert.Empty(t, w.pods())
			assert.Empty(t, w.kubelet.live)
		})
	}
}

func TestRunningPodStatus(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", "")
	w.settle()
	status := w.pod("p").Status
	var conditions []string
	for _, c := range status.Conditions {
		conditions = append(conditions, fmt.Sprint(c.Type, "=", c.Status))
	}
	assert.Equal(t, []string{"PodReadyToStartContainers=True", "Initialized=True", "Ready=True", "ContainersReady=True", "PodScheduled=True"}, conditions)
	assert.Equal(t, "10.244.0.2", status.PodIP)
	assert.Equal(t, w.node(w.pod("p").Spec.NodeName).Status.Addresses[0].Address, status.HostIP)

	w.delete(podKind.named("p"))
	w.settle()
	assert.Len(t, filter(w.writes, func(w write) bool { return w.actor == "kubelet" && w.Name == "p" && !shutDown(w.Object.(*corev1.Pod)) }), 3, "status writes")
}

func TestCrashBackOffDoublesToFiveMinutesAndHeals(t *testing.T) {
	w := newWorld(t, Options{})
	w.obstacles[levers.ContainerStart] = true
	w.addPod("p", "")
	w.advance(20 * time.Minute)
	assert.Equal(t, []string{"10s", "20s", "40s", "1m20s", "2m40s", "5m0s"}, history(w, func(pod *corev1.Pod) string {
		if s := pod.Status.ContainerStatuses; len(s) > 0 && s[0].State.Waiting != nil && s[0].LastTerminationState.Terminated != nil {
			return strings.Fields(s[0].State.Waiting.Message)[1]
		}
		return ""
	}))
	clear(w.obstacles)
	w.settle()
	assert.True(t, podReady(w.pod("p")))
	assert.EqualValues(t, 9, w.pod("p").Status.ContainerStatuses[0].RestartCount)
}

func TestPodWaitsForItsConfiguration(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", `
volumes: [{name: a, configMap: {name: settings}}, {name: b, secret: {secretName: absent, optional: true}}]
containers: [{name: main, image: web, env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: password}}}]}]`)
	waiting := func() corev1.ContainerStateWaiting {
		w.settle()
		return *w.pod("p").Status.ContainerStatuses[0].State.Waiting
	}
	assert.Equal(t, "ContainerCreating", waiting().Reason)
	w.add(configMapKind, &corev1.ConfigMap{ObjectMeta: named("settings")})
	assert.Equal(t, corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: `secret "login" not found`}, waiting())
	w.add(secretKind, &corev1.Secret{ObjectMeta: named("login")})
	assert.Equal(t, "couldn't find key password in Secret default/login", waiting().Message)
	change(w, secretKind.named("login"), "", func(s *corev1.Secret) { s.Data = map[string][]byte{"password": {1}} })
	w.settle()
	assert.True(t, podReady(w.pod("p")))
}

func TestReadinessWaitsForProbeAndGate(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", `
readinessGates: [{conditionType: example.com/open}]
containers: [{name: main, image: web, readinessProbe: {initialDelaySeconds: 20, tcpSocket: {port: 80}}}]`)
	w.advance(15 * time.Second)
	assert.Equal(t, "ContainersNotReady", podCondition(&w.pod("p").Status, corev1.PodReady).Reason)
	w.settle()
	assert.Equal(t, "ReadinessGatesNotReady", podCondition(&w.pod("p").Status, corev1.PodReady).Reason)
	change(w, podKind.named("p"), "status", func(pod *corev1.Pod) {
		w.setPodCondition(&pod.Status, corev1.PodCondition{Type: "example.com/open", Status: corev1.ConditionTrue})
	})
	w.settle()
	assert.True(t, podReady(w.pod("p")))
}

func TestGracefulStop(t *testing.T) {
	const hooked = "containers: [{name: main, image: program, lifecycle: {preStop: {exec: {command: [drain]}}}}]"
	for name, c := range map[string]struct {
		spec    string
		act     func(*world, *program)
		signals []string
		took    time.Duration
		last    string
	}{
		"obeys":      {withProgram, func(_ *world, p *program) { p.exit(0, "") }, []string{"TERM"}, 5 * time.Second, "Succeeded Completed:0"},
		"ignores":    {withProgram, func(*world, *program) {}, []string{"TERM", "KILL"}, 30 * time.Second, "Failed Error:137"},
		"hook ends":  {hooked, func(_ *world, p *program) { p.endHook() }, []string{"preStop", "TERM", "KILL"}, 30 * time.Second, "Failed Error:137"},
		"hook hangs": {hooked, func(*world, *program) {}, []string{"preStop", "TERM", "KILL"}, 32 * time.Second, "Failed Error:137"},
		"forced": {withProgram, func(w *world, _ *program) {
			require.NoError(t, w.server.Delete(trace.User, podKind.named("p"), *metav1.NewDeleteOptions(0)))
		}, []string{"TERM", "KILL"}, 5 * time.Second, "Running running"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{})
			w.addPod("p", c.spec)
			w.settle()
			assert.NotEmpty(t, w.programs[0].pod.Status.PodIP)
			w.delete(podKind.named("p"))
			w.advance(5 * time.Second)
			c.act(w, w.programs[0])
			assert.Equal(t, c.took, (5*time.Second + w.settle()).Truncate(time.Second))
			assert.Equal(t, c.signals, w.programs[0].signals)
			assert.Equal(t, c.last, w.lastPodState())
			assert.Empty(t, w.pods())
		})
	}
}

func TestSidecarIsStoppedLast(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", withProgram+"initContainers: [{name: side, image: program, restartPolicy: Always}]")
	w.settle()
	sidecar, main := w.programs[0], w.programs[1]
	w.delete(podKind.named("p"))
	w.advance(time.Second)
	assert.Empty(t, sidecar.signals)
	main.exit(0, "")
	w.advance(time.Second)
	assert.Equal(t, []string{"TERM"}, sidecar.signals)
}

func TestImageChangeRestartsTheContainer(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", never)
	w.settle()
	change(w, podKind.named("p"), "", func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "web:2" })
	w.settle()
	status := w.pod("p").Status.ContainerStatuses[0]
	assert.Equal(t, "web:2 1 true", fmt.Sprintf("%s %d %t", status.Image, status.RestartCount, status.Ready))
}

func TestKillAndEvict(t *testing.T) {
	w := newWorld(t, Options{})
	ref := podKind.named("p")
	assert.False(t, w.KillContainer(ref, "", 137, "OOMKilled"))
	w.addPod("p", withInit+withProgram)
	w.settle()
	assert.False(t, w.KillContainer(ref, "setup", 1, "Error"), "it has already ended")
	assert.True(t, w.KillContainer(ref, "", 137, "OOMKilled"))
	w.settle()
	assert.Equal(t, []string{"KILL"}, w.programs[0].signals)
	assert.Equal(t, "OOMKilled", w.pod("p").Status.ContainerStatuses[0].LastTerminationState.Terminated.Reason)

	assert.True(t, w.EvictByKubelet(ref))
	w.settle()
	assert.Equal(t, "Failed Evicted Completed:0 Error:137", summary(w.pod("p")))
	assert.True(t, podConditionTrue(&w.pod("p").Status, corev1.DisruptionTarget))
	assert.False(t, w.EvictByKubelet(ref))
}

func TestKubeletKeepsAnEndThatSomeoneElseWrote(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", "")
	w.settle()
	change(w, podKind.named("p"), "status", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed })
	w.settle()
	assert.Equal(t, corev1.PodFailed, w.pod("p").Status.Phase)
}

func TestMalformedScriptIsReported(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", "", RunForAnnotation, "soon")
	w.settle()
	assert.Equal(t, []string{`squall.dev/run-for: "soon" on pods/p, which is neither a duration such as 30s nor "forever"`}, w.reported())
}
