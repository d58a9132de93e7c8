package cluster

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/internal/podspec"
)

// Annotations that script a pod's regular containers when their image has no program.
const (
	// RunForAnnotation is a duration, or "forever".
	RunForAnnotation = "squall.dev/run-for"
	// ExitCodeAnnotation is the code with which they exit.
	ExitCodeAnnotation = "squall.dev/exit-code"
)

const (
	firstBackOff = 10 * time.Second
	maxBackOff   = 5 * time.Minute
	// A container that has run this long is forgiven its earlier crashes.
	backOffReset = 10 * time.Minute
	// A container gets this long after SIGTERM, even when the grace period is over.
	minStopTime    = 2 * time.Second
	defaultRunTime = 10 * time.Second

	killedCode     = 128 + 9
	terminatedCode = 128 + 15
)

type containerRole int

const (
	initRole containerRole = iota
	sidecarRole
	regularRole
)

// containerStep is where a container is in its life. Most steps end at containerRun.due.
type containerStep int

const (
	notBegun     containerStep = iota
	launching                  // to be started when due, after any back-off
	pullFailed                 // shows ErrImagePull before it backs off
	unconfigured               // waits for a ConfigMap or Secret
	started
	inPreStop
	signalled // has had SIGTERM
	exited    // shows its end before it is restarted
	done
)

type containerRun struct {
	role   containerRole
	index  int
	step   containerStep
	status corev1.ContainerStatus

	due, readyAt time.Time
	// exitAt and exitCode script a container that has no program.
	exitAt   time.Time
	exitCode int32

	needsProgram bool
	program      Container
	// launches tells the current program's callbacks from those of an earlier one.
	launches              int
	crashes, pullFailures int
	// These time a stop: the end of the preStop hook, SIGTERM, and the deadline for an image change.
	hookEndsAt  time.Time
	signalledAt time.Time
	replaceBy   time.Time
}

func newContainerRuns(pod *corev1.Pod) []*containerRun {
	waiting := "ContainerCreating"
	if len(pod.Spec.InitContainers) > 0 {
		waiting = "PodInitializing"
	}
	var runs []*containerRun
	add := func(role containerRole, index int, spec *corev1.Container) {
		c := &containerRun{role: role, index: index, status: corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: ptr.To(false)}}
		c.wait(waiting, "")
		runs = append(runs, c)
	}
	for i := range pod.Spec.InitContainers {
		if spec := &pod.Spec.InitContainers[i]; podspec.IsSidecar(spec) {
			add(sidecarRole, i, spec)
		} else {
			add(initRole, i, spec)
		}
	}
	for i := range pod.Spec.Containers {
		add(regularRole, i, &pod.Spec.Containers[i])
	}
	return runs
}

func (c *containerRun) spec(pod *corev1.Pod) *corev1.Container {
	if c.role == regularRole {
		return &pod.Spec.Containers[c.index]
	}
	return &pod.Spec.InitContainers[c.index]
}

func (c *containerRun) running() bool { return c.status.State.Running != nil }

func (c *containerRun) succeeded() bool {
	return c.status.State.Terminated != nil && c.status.State.Terminated.ExitCode == 0
}

// initialized reports whether this container no longer holds up those after it.
func (c *containerRun) initialized() bool {
	return c.role == regularRole || c.role == sidecarRole && c.launches > 0 || c.succeeded()
}

// enter replaces the state. An end that it displaces becomes the last state.
func (c *containerRun) enter(state corev1.ContainerState) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	c.status.State = state
}

func (c *containerRun) wait(reason, message string) {
	c.enter(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

// aboutASecond is how long the container runtime takes over anything.
func (k *kubelet) aboutASecond() time.Time {
	return k.host.Now().Add(k.between(800*time.Millisecond, 1200*time.Millisecond))
}

func (k *kubelet) isDue(t time.Time) bool { return !t.IsZero() && k.reached(t) }

// runContainers advances the containers in order, as far as the init containers allow.
func (k *kubelet) runContainers(r *podRun) {
	if r.containers[0].step == notBegun && !k.mountable(r) {
		return
	}
	var launchAt time.Time
	for _, c := range r.containers {
		if c.step == notBegun {
			if launchAt.IsZero() {
				launchAt = k.aboutASecond()
			}
			c.step, c.due = launching, launchAt
		}
		k.runContainer(r, c)
		if !c.initialized() {
			return
		}
	}
}

func (k *kubelet) runContainer(r *podRun, c *containerRun) {
	spec := c.spec(r.pod)
	switch {
	case k.isDue(c.exitAt):
		k.exit(r, c, c.exitCode, "", "")
	case c.step == inPreStop, c.step == signalled, c.step == started && c.role != initRole && spec.Image != c.status.Image:
		k.stopContainer(r, c, k.replacementDeadline(r, c))
	case k.isDue(c.readyAt):
		c.status.Ready, c.readyAt = true, time.Time{}
	case c.step == unconfigured, c.step == launching && k.isDue(c.due):
		k.launch(r, c)
	case c.step == pullFailed && k.isDue(c.due):
		k.warn(r.pod, "Failed", "Error: ImagePullBackOff")
		c.wait("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", spec.Image))
		c.step, c.due = launching, k.host.Now().Add(doubled(firstBackOff, c.pullFailures-1, maxBackOff))
	case c.step == exited && k.isDue(c.due) && c.crashes <= 1:
		k.launch(r, c)
	case c.step == exited && k.isDue(c.due):
		delay := doubled(firstBackOff, c.crashes-2, maxBackOff)
		k.warn(r.pod, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s_%s(%s)", spec.Name, r.pod.Name, r.pod.Namespace, r.pod.UID))
		c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)", delay, spec.Name, r.pod.Name, r.pod.Namespace, r.pod.UID))
		c.step, c.due = launching, k.host.Now().Add(delay)
	}
}

// replacementDeadline is when a container whose image was changed must have stopped.
func (k *kubelet) replacementDeadline(r *podRun, c *containerRun) time.Time {
	if c.step == started {
		c.replaceBy = k.host.Now().Add(seconds(ptr.Deref(r.pod.Spec.TerminationGracePeriodSeconds, 0)))
	}
	return c.replaceBy
}

func (k *kubelet) launch(r *podRun, c *containerRun) {
	spec := c.spec(r.pod)
	k.createSandbox(r)
	c.due, c.status.Image = time.Time{}, spec.Image
	if c.step != unconfigured && k.host.Obstacle(levers.ImagePull, r.pod, spec.Name) {
		c.wait("ErrImagePull", fmt.Sprintf("failed to pull and unpack image %q: failed to resolve reference %[1]q", spec.Image))
		k.warn(r.pod, "Failed", fmt.Sprintf("Failed to pull image %q: %s", spec.Image, c.status.State.Waiting.Message))
		c.pullFailures++
		c.step, c.due = pullFailed, k.aboutASecond()
		return
	}
	if problem := k.unmet(r, environmentNeeds(spec)); problem != "" {
		k.warn(r.pod, "Failed", "Error: "+problem)
		c.wait("CreateContainerConfigError", problem)
		c.step = unconfigured
		return
	}
	c.enter(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: k.timestamp()}})
	c.step, c.pullFailures, c.status.RestartCount = started, 0, int32(c.launches)
	c.launches++
	c.status.Started = ptr.To(true)
	c.status.ContainerID = fmt.Sprintf("containerd://%048x%08x%08x", r.number, slices.Index(r.containers, c), c.launches)
	c.status.ImageID = fmt.Sprintf("%s@sha256:%x", spec.Image, sha256.Sum256([]byte(spec.Image)))
	if c.role != initRole {
		c.readyAt = k.firstProbePass(spec)
		c.status.Ready = c.readyAt.IsZero()
	}
	stage := levers.InitContainer
	if c.role == regularRole {
		stage = levers.ContainerStart
	}
	if k.host.Obstacle(stage, r.pod, spec.Name) {
		c.exitAt, c.exitCode, c.readyAt = k.host.Now().Add(k.between(200*time.Millisecond, 500*time.Millisecond)), 1, time.Time{}
		return
	}
	c.needsProgram = true
}

func (k *kubelet) createSandbox(r *podRun) {
	switch {
	case r.ip != "":
	case r.pod.Spec.HostNetwork:
		r.ip = r.hostIP
	default:
		k.lastIP = k.lastIP.Next()
		r.ip = k.lastIP.String()
	}
}

// firstProbePass is when the container becomes ready, or zero if it has no probe
// to wait for. Probes are not run: they pass at their first try.
func (k *kubelet) firstProbePass(spec *corev1.Container) time.Time {
	probes := without([]*corev1.Probe{spec.StartupProbe, spec.ReadinessProbe}, nil)
	if len(probes) == 0 {
		return time.Time{}
	}
	var delay int32
	for _, probe := range probes {
		delay = max(delay, probe.InitialDelaySeconds)
	}
	return k.aboutASecond().Add(seconds(delay))
}

// startPrograms follows the report, so that a program finds its pod running and addressed.
func (k *kubelet) startPrograms(r *podRun, pod *corev1.Pod) {
	for _, c := range r.containers {
		if !c.needsProgram {
			continue
		}
		c.needsProgram = false
		launch := c.launches
		c.program = k.host.StartContainer(pod, c.spec(pod), func(code int32, message string) {
			if c.launches == launch && c.running() {
				k.exit(r, c, code, "", message)
				k.queue.add(r)
			}
		})
		if c.program == nil {
			k.script(r.pod, c)
		}
	}
}

// script decides how a container with no program ends.
func (k *kubelet) script(pod *corev1.Pod, c *containerRun) {
	c.exitCode = 0
	if c.role == initRole {
		c.exitAt = k.aboutASecond()
	}
	if c.role != regularRole {
		return
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "Job" && owner.APIVersion == "batch/v1" {
		c.exitAt = k.host.Now().Add(defaultRunTime)
	}
	if text, ok := pod.Annotations[ExitCodeAnnotation]; ok {
		code, err := strconv.ParseUint(text, 10, 8)
		if err != nil {
			k.host.Unmodelled(fmt.Sprintf("%s: %q on %s, which is not a number from 0 to 255", ExitCodeAnnotation, text, podKind.of(pod)))
		}
		c.exitAt, c.exitCode = k.host.Now().Add(defaultRunTime), int32(code)
	}
	if text, ok := pod.Annotations[RunForAnnotation]; ok {
		c.exitAt = time.Time{}
		if d, err := time.ParseDuration(text); err == nil && d >= 0 {
			c.exitAt = k.host.Now().Add(d)
		} else if text != "forever" {
			k.host.Unmodelled(fmt.Sprintf(`%s: %q on %s, which is neither a duration such as 30s nor "forever"`, RunForAnnotation, text, podKind.of(pod)))
		}
	}
}
