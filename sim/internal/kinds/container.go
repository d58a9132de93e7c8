package kinds

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) containers(pod *field.Path, spec *corev1.PodSpec, volumes []string) {
	list := pod.Child("containers")
	if len(spec.Containers) == 0 {
		c.required(list, "")
	}
	var names []string
	for i := range spec.Containers {
		container, at := &spec.Containers[i], list.Index(i)
		c.container(at, container, volumes)
		if seenBefore(&names, container.Name) {
			c.duplicate(at.Child("name"), container.Name)
		}
		c.hooksAndProbes(at, container)
	}
	c.hostPorts(list, spec.Containers)
	for i := range spec.InitContainers {
		container, at := &spec.InitContainers[i], pod.Child("initContainers").Index(i)
		c.container(at, container, volumes)
		if container.Name != "" && seenBefore(&names, container.Name) {
			c.duplicate(at.Child("name"), container.Name)
		}
		if isSidecar(container) {
			c.hooksAndProbes(at, container)
		} else {
			c.noHooksOrProbes(at, container)
		}
	}
}

func isSidecar(container *corev1.Container) bool {
	return valueOf(container.RestartPolicy) == corev1.ContainerRestartPolicyAlways
}

func (c *checker) container(at *field.Path, container *corev1.Container, volumes []string) {
	c.requiredFormat(at.Child("name"), container.Name, isDNSLabel)
	c.present(at.Child("image"), container.Image)
	oneOf(c, at.Child("terminationMessagePolicy"), container.TerminationMessagePolicy,
		corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
	c.containerPorts(at.Child("ports"), container.Ports)
	for i := range container.Env {
		c.variable(at.Child("env").Index(i), &container.Env[i])
	}
	c.variableSources(at.Child("envFrom"), container.EnvFrom)
	c.mounts(at.Child("volumeMounts"), container.VolumeMounts, volumes)
	oneOf(c, at.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	c.resources(at.Child("resources"), &container.Resources)
	if security := container.SecurityContext; security != nil {
		c.id(at.Child("securityContext", "runAsUser"), security.RunAsUser)
		c.id(at.Child("securityContext", "runAsGroup"), security.RunAsGroup)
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

func (c *checker) variable(at *field.Path, variable *corev1.EnvVar) {
	c.requiredFormat(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName)
	from := variable.ValueFrom
	if from == nil {
		return
	}
	at = at.Child("valueFrom")
	if from.FieldRef != nil {
		c.fieldRef(at.Child("fieldRef", "fieldPath"), from.FieldRef.FieldPath)
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		c.keyRef(at.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		c.keyRef(at.Child("secretKeyRef"), ref.Name, ref.Key)
	}
	sources := countSet(from.FieldRef != nil, from.ResourceFieldRef != nil, from.ConfigMapKeyRef != nil, from.SecretKeyRef != nil, from.FileKeyRef != nil)
	switch {
	case sources == 0:
		c.invalid(at, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`")
	case variable.Value != "":
		c.invalid(at, "", "may not be specified when `value` is not empty")
	case sources > 1:
		c.invalid(at, "", "may not have more than one field specified at a time")
	}
}

var (
	variableFields = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	otherPodFields = []string{"metadata.annotations", "metadata.labels", "spec.restartPolicy", "spec.schedulerName", "status.phase"}
)

func (c *checker) fieldRef(at *field.Path, path string) {
	switch {
	case !c.present(at, path), path == "spec.host", slices.Contains(variableFields, path):
	case strings.HasPrefix(path, "metadata.labels['"), strings.HasPrefix(path, "metadata.annotations['"):
	case slices.Contains(otherPodFields, path):
		oneOf(c, at, path, variableFields...)
	default:
		c.invalid(at, path, "error converting fieldPath: field label not supported: "+path)
	}
}

func (c *checker) keyRef(at *field.Path, name, key string) {
	c.format(at.Child("name"), name, isDNSSubdomain)
	c.requiredFormat(at.Child("key"), key, validation.IsConfigMapKey)
}

func (c *checker) variableSources(list *field.Path, sources []corev1.EnvFromSource) {
	name := func(text string) []string { return apivalidation.NameIsDNSSubdomain(text, true) }
	for i, source := range sources {
		if source.ConfigMapRef != nil {
			c.requiredFormat(list.Index(i).Child("configMapRef", "name"), source.ConfigMapRef.Name, name)
		}
		if source.SecretRef != nil {
			c.requiredFormat(list.Index(i).Child("secretRef", "name"), source.SecretRef.Name, name)
		}
		switch countSet(source.ConfigMapRef != nil, source.SecretRef != nil) {
		case 0:
			c.invalid(list, "", "must specify one of: `configMapRef` or `secretRef`")
		case 2:
			c.invalid(list, "", "may not have more than one field specified at a time")
		}
	}
}

func (c *checker) mounts(list *field.Path, mounts []corev1.VolumeMount, volumes []string) {
	var paths []string
	for i, mount := range mounts {
		at := list.Index(i)
		c.present(at.Child("name"), mount.Name)
		if !slices.Contains(volumes, mount.Name) {
			c.add(field.NotFound(at.Child("name"), mount.Name))
		}
		c.present(at.Child("mountPath"), mount.MountPath)
		if seenBefore(&paths, mount.MountPath) {
			c.invalid(at.Child("mountPath"), mount.MountPath, "must be unique")
		}
		c.optionalFormat(list.Child("subPath"), mount.SubPath, isDescendingPath)
	}
}

func (c *checker) resources(at *field.Path, resources *corev1.ResourceRequirements) {
	for _, name := range sortedKeys(resources.Limits) {
		c.resourceAmount(at.Child("limits").Key(string(name)), name, resources.Limits[name])
	}
	for _, name := range sortedKeys(resources.Requests) {
		request := resources.Requests[name]
		c.resourceAmount(at.Child("requests").Key(string(name)), name, request)
		limit, limited := resources.Limits[name]
		exact := isExtended(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		switch {
		case exact && !limited:
			c.required(at.Child("limits"), "Limit must be set for non overcommitable resources")
		case exact && request.Cmp(limit) != 0:
			c.invalid(at.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, limit.String()))
		case limited && request.Cmp(limit) > 0:
			c.invalid(at.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String()))
		}
	}
}

// isExtended is true of a vendor's resource, such as a GPU.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func (c *checker) resourceAmount(at *field.Path, name corev1.ResourceName, quantity resource.Quantity) {
	switch text := string(name); {
	case name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
	case strings.Contains(text, "/"), strings.HasPrefix(text, corev1.ResourceHugePagesPrefix):
		c.format(at, text, isQualifiedName)
	case name == corev1.ResourceStorage:
		c.invalid(at, text, "must be a standard resource for containers")
	default:
		c.invalid(at, text, "must be a standard resource type or fully qualified", "must be a standard resource for containers")
	}
	if quantity.Sign() < 0 {
		c.invalid(at, quantity.String(), apivalidation.IsNegativeErrorMsg)
	}
	if isExtended(name) && quantity.MilliValue()%1000 != 0 {
		c.invalid(at, quantity.String(), "must be an integer")
	}
}

func (c *checker) hooksAndProbes(at *field.Path, container *corev1.Container) {
	if hooks := container.Lifecycle; hooks != nil {
		c.handler(at.Child("lifecycle", "postStart"), hooks.PostStart, false)
		c.handler(at.Child("lifecycle", "preStop"), hooks.PreStop, false)
	}
	c.probe(at, "livenessProbe", container.LivenessProbe)
	c.probe(at, "readinessProbe", container.ReadinessProbe)
	c.probe(at, "startupProbe", container.StartupProbe)
}

func (c *checker) noHooksOrProbes(at *field.Path, container *corev1.Container) {
	refuse := func(name string, set bool) {
		if set {
			c.forbidden(at.Child(name), "may not be set for init containers without restartPolicy=Always")
		}
	}
	refuse("lifecycle", container.Lifecycle != nil)
	refuse("livenessProbe", container.LivenessProbe != nil)
	refuse("readinessProbe", container.ReadinessProbe != nil)
	refuse("startupProbe", container.StartupProbe != nil)
}

func (c *checker) probe(container *field.Path, name string, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	at := container.Child(name)
	c.handler(at, &corev1.LifecycleHandler{Exec: probe.Exec, HTTPGet: probe.HTTPGet, TCPSocket: probe.TCPSocket}, probe.GRPC != nil)
	notNegative(c, at.Child("initialDelaySeconds"), &probe.InitialDelaySeconds)
	notNegative(c, at.Child("timeoutSeconds"), &probe.TimeoutSeconds)
	notNegative(c, at.Child("periodSeconds"), &probe.PeriodSeconds)
	notNegative(c, at.Child("successThreshold"), &probe.SuccessThreshold)
	notNegative(c, at.Child("failureThreshold"), &probe.FailureThreshold)
	if name != "readinessProbe" && probe.SuccessThreshold != 1 {
		c.invalid(at.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
}

// handler checks the action of a hook or a probe, which must have exactly one.
func (c *checker) handler(at *field.Path, action *corev1.LifecycleHandler, grpc bool) {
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
	}
	if chosen("tcpSocket", action.TCPSocket != nil) {
		c.portNumberOrName(at.Child("tcpSocket", "port"), action.TCPSocket.Port)
	}
	chosen("grpc", grpc)
	chosen("sleep", action.Sleep != nil)
	if count == 0 {
		c.required(at, "must specify a handler type")
	}
}
