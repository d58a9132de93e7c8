package kinds

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
)

func (c *checker) containers(pod *field.Path, spec *corev1.PodSpec, volumes []*corev1.Volume) {
	list, grace := pod.Child("containers"), valueOf(spec.TerminationGracePeriodSeconds)
	if len(spec.Containers) == 0 {
		c.required(list, "")
	}
	var names []string
	for i := range spec.Containers {
		container, at := &spec.Containers[i], list.Index(i)
		c.container(at, container, spec, volumes)
		if seenBefore(&names, container.Name) {
			c.duplicate(at.Child("name"), container.Name)
		}
		c.hooksAndProbes(at, container, grace)
	}
	c.hostPorts(list, spec.Containers)
	for i := range spec.InitContainers {
		container, at := &spec.InitContainers[i], pod.Child("initContainers").Index(i)
		c.container(at, container, spec, volumes)
		if container.Name != "" && seenBefore(&names, container.Name) {
			c.duplicate(at.Child("name"), container.Name)
		}
		c.hostPorts(pod.Child("initContainers"), spec.InitContainers[i:i+1])
		if podspec.IsSidecar(container) {
			c.hooksAndProbes(at, container, grace)
		} else {
			c.noHooksOrProbes(at, container)
		}
	}
}

func (c *checker) container(at *field.Path, container *corev1.Container, spec *corev1.PodSpec, volumes []*corev1.Volume) {
	c.requiredFormat(at.Child("name"), container.Name, isDNSLabel)
	c.present(at.Child("image"), container.Image)
	oneOf(c, at.Child("terminationMessagePolicy"), container.TerminationMessagePolicy,
		corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
	c.containerPorts(at.Child("ports"), container.Ports)
	for i := range container.Env {
		c.variable(at.Child("env").Index(i), &container.Env[i])
	}
	c.variableSources(at.Child("envFrom"), container.EnvFrom)
	c.mounts(at.Child("volumeMounts"), container, volumes)
	c.devices(at.Child("volumeDevices"), container, volumes)
	oneOf(c, at.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	c.resources(at.Child("resources"), &container.Resources, c.containerResourceName)
	c.claimUses(at.Child("resources", "claims"), container.Resources.Claims, spec.ResourceClaims)
	c.resizePolicy(at.Child("resizePolicy"), container.ResizePolicy, spec.RestartPolicy)
	if container.SecurityContext != nil {
		c.containerSecurity(at.Child("securityContext"), container.SecurityContext, spec)
	}
}

func (c *checker) protocol(at *field.Path, protocol corev1.Protocol) {
	oneOf(c, at, protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
}

func (c *checker) containerPorts(list *field.Path, ports []corev1.ContainerPort) {
	var names []string
	for i, port := range ports {
		at, before := list.Index(i), len(c.errs)
		c.optionalFormat(at.Child("name"), port.Name, validation.IsValidPortName)
		if port.Name != "" && len(c.errs) == before && seenBefore(&names, port.Name) {
			c.duplicate(at.Child("name"), port.Name)
		}
		if port.ContainerPort == 0 {
			c.required(at.Child("containerPort"), "")
		} else {
			c.portNumber(at.Child("containerPort"), port.ContainerPort)
		}
		if port.HostPort != 0 {
			c.portNumber(at.Child("hostPort"), port.HostPort)
		}
		c.protocol(at.Child("protocol"), port.Protocol)
	}
}

func (c *checker) hostPorts(list *field.Path, containers []corev1.Container) {
	var taken []string
	for i := range containers {
		for j, port := range containers[i].Ports {
			if port.HostPort == 0 {
				continue
			}
			if key := fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort); seenBefore(&taken, key) {
				c.duplicate(list.Index(i).Child("ports").Index(j).Child("hostPort"), key)
			}
		}
	}
}

func (c *checker) hooksAndProbes(at *field.Path, container *corev1.Container, grace int64) {
	if hooks := container.Lifecycle; hooks != nil {
		c.handler(at.Child("lifecycle", "postStart"), hooks.PostStart, nil, grace)
		c.handler(at.Child("lifecycle", "preStop"), hooks.PreStop, nil, grace)
	}
	c.probe(at, "livenessProbe", container.LivenessProbe)
	c.probe(at, "readinessProbe", container.ReadinessProbe)
	c.probe(at, "startupProbe", container.StartupProbe)
}

func (c *checker) noHooksOrProbes(at *field.Path, container *corev1.Container) {
	c.refuse(at, "may not be set for init containers without restartPolicy=Always",
		given{"lifecycle", container.Lifecycle != nil}, given{"livenessProbe", container.LivenessProbe != nil},
		given{"readinessProbe", container.ReadinessProbe != nil}, given{"startupProbe", container.StartupProbe != nil})
}

func (c *checker) probe(container *field.Path, name string, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	at := container.Child(name)
	c.handler(at, &corev1.LifecycleHandler{Exec: probe.Exec, HTTPGet: probe.HTTPGet, TCPSocket: probe.TCPSocket}, probe.GRPC, 0)
	notNegative(c, at.Child("initialDelaySeconds"), &probe.InitialDelaySeconds)
	notNegative(c, at.Child("timeoutSeconds"), &probe.TimeoutSeconds)
	notNegative(c, at.Child("periodSeconds"), &probe.PeriodSeconds)
	notNegative(c, at.Child("successThreshold"), &probe.SuccessThreshold)
	notNegative(c, at.Child("failureThreshold"), &probe.FailureThreshold)
	if grace := probe.TerminationGracePeriodSeconds; grace != nil {
		if *grace <= 0 {
			c.invalid(at.Child("terminationGracePeriodSeconds"), *grace, "must be greater than 0")
		}
		if name == "readinessProbe" {
			c.invalid(at.Child("terminationGracePeriodSeconds"), *grace, "must not be set for readinessProbes")
		}
	}
	if name != "readinessProbe" && probe.SuccessThreshold != 1 {
		c.invalid(at.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
}

// handler checks the action of a hook or a probe, which must have exactly one.
func (c *checker) handler(at *field.Path, action *corev1.LifecycleHandler, grpc *corev1.GRPCAction, grace int64) {
	if action == nil {
		return
	}
	count := 0
	chosen := func(name string, set bool) bool {
		if count += countSet(set); set && count > 1 {
			c.forbidden(at.Child(name), "may not specify more than 1 handler type")
		}
		return set && count == 1
	}
	if chosen("exec", action.Exec != nil) && len(action.Exec.Command) == 0 {
		c.required(at.Child("exec", "command"), "")
	}
	if chosen("httpGet", action.HTTPGet != nil) {
		c.portNumberOrName(at.Child("httpGet", "port"), action.HTTPGet.Port)
		oneOf(c, at.Child("httpGet", "scheme"), action.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for _, header := range action.HTTPGet.HTTPHeaders {
			c.format(at.Child("httpGet", "httpHeaders"), header.Name, validation.IsHTTPHeaderName)
		}
	}
	if chosen("tcpSocket", action.TCPSocket != nil) {
		c.portNumberOrName(at.Child("tcpSocket", "port"), action.TCPSocket.Port)
	}
	if chosen("grpc", grpc != nil) {
		c.portNumber(at.Child("grpc", "port"), grpc.Port)
	}
	if chosen("sleep", action.Sleep != nil) && (action.Sleep.Seconds < 0 || action.Sleep.Seconds > grace) {
		c.invalid(at.Child("sleep"), action.Sleep.Seconds, fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", grace))
	}
	if count == 0 {
		c.required(at, "must specify a handler type")
	}
}
