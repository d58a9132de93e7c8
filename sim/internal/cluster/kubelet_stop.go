package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// exit records the end of a running container and decides whether it will run again.
func (k *kubelet) exit(r *podRun, c *containerRun, code int32, reason, message string) {
	if reason == "" {
		reason = "Error"
		if code == 0 {
			reason = "Completed"
		}
	}
	startedAt := c.status.State.Running.StartedAt
	c.enter(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, Message: message,
		StartedAt: startedAt, FinishedAt: k.timestamp(), ContainerID: c.status.ContainerID,
	}})
	c.status.Started, c.status.Ready = ptr.To(false), c.role == initRole && code == 0
	c.program, c.due, c.readyAt, c.exitAt = nil, time.Time{}, time.Time{}, time.Time{}
	replaced := c.step != started
	if r.stopping() || !replaced && !c.restarts(r.pod, code) {
		c.step = done
		return
	}
	if replaced || k.host.Now().Sub(startedAt.Time) > backOffReset {
		c.crashes = 0
	}
	if !c.restarts(r.pod, code) {
		c.wait("ContainerCreating", "") // the server would take a reported end as final
	}
	c.crashes++
	c.step, c.due = exited, k.aboutASecond()
}

func (c *containerRun) restarts(pod *corev1.Pod, code int32) bool {
	switch {
	case c.role == sidecarRole:
		return true
	case pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return false
	default:
		return code != 0 || c.role == regularRole && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	}
}

func (k *kubelet) kill(r *podRun, c *containerRun, code int32, reason string) {
	program := c.program
	k.exit(r, c, code, reason, "")
	if program != nil {
		program.Kill()
	}
}

func (k *kubelet) killAll(r *podRun, code int32, reason string) {
	for _, c := range filter(r.containers, (*containerRun).running) {
		k.kill(r, c, code, reason)
	}
}

// stopContainers stops the pod. Sidecars go last, in reverse order, unless time runs out.
func (k *kubelet) stopContainers(r *podRun) {
	othersRun := false
	for _, c := range slices.Backward(r.containers) {
		c.readyAt = time.Time{}
		switch {
		case !c.running():
			c.step, c.due = done, time.Time{}
		case k.isDue(c.exitAt):
			k.exit(r, c, c.exitCode, "", "")
		case c.role == sidecarRole && othersRun && !k.reached(r.killAt):
			c.due = r.killAt
		default:
			k.stopContainer(r, c, r.killAt)
		}
		othersRun = othersRun || c.running()
	}
}

// stopContainer takes a running container through its preStop hook, SIGTERM and SIGKILL.
func (k *kubelet) stopContainer(r *podRun, c *containerRun, killAt time.Time) {
	if c.step == started {
		c.step, c.readyAt, c.hookEndsAt = inPreStop, time.Time{}, k.host.Now()
		if !k.reached(killAt) {
			k.startPreStop(r, c, killAt)
		}
	}
	if c.step == inPreStop {
		if c.due = slices.MinFunc([]time.Time{c.hookEndsAt, killAt}, time.Time.Compare); !k.reached(c.due) {
			return
		}
		if c.program == nil {
			k.exit(r, c, stopCode(r.pod, c), "", "")
			return
		}
		c.step, c.signalledAt = signalled, k.host.Now()
		c.program.Terminate()
	}
	if c.step == signalled {
		if c.due = slices.MaxFunc([]time.Time{killAt, c.signalledAt.Add(minStopTime)}, time.Time.Compare); k.reached(c.due) {
			k.kill(r, c, killedCode, "")
		}
	}
}

func (k *kubelet) startPreStop(r *podRun, c *containerRun, killAt time.Time) {
	switch hooks := c.spec(r.pod).Lifecycle; {
	case hooks == nil || hooks.PreStop == nil:
	case hooks.PreStop.Sleep != nil:
		c.hookEndsAt = k.host.Now().Add(seconds(hooks.PreStop.Sleep.Seconds))
	case c.program != nil:
		c.hookEndsAt = killAt
		launch := c.launches
		c.program.PreStop(func() {
			if c.launches == launch && c.step == inPreStop {
				c.hookEndsAt = k.host.Now()
				k.queue.add(r)
			}
		})
	}
}

// stopCode is how a container with no program answers SIGTERM. A server shuts
// down cleanly, but work that was cut short must not look like a success.
func stopCode(pod *corev1.Pod, c *containerRun) int32 {
	if c.restarts(pod, 0) {
		return 0
	}
	return terminatedCode
}
