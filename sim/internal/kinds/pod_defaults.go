package kinds

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/squall/squall/sim/internal/podspec"
)

// defaultPod adds the defaults that a pod gets and a template does not.
func defaultPod(pod *corev1.Pod) {
	spec := &pod.Spec
	defaultPodSpec(spec)
	orPoint(&spec.EnableServiceLinks, true)
	if *spec.TerminationGracePeriodSeconds < 0 {
		spec.TerminationGracePeriodSeconds = new(int64(1))
	}
	for container := range podspec.Containers(spec) {
		requestLimits(&container.Resources)
		for j := range container.Ports {
			if port := &container.Ports[j]; spec.HostNetwork {
				orDefault(&port.HostPort, port.ContainerPort)
			}
		}
	}
	if shared := spec.Resources; shared != nil && len(shared.Limits) > 0 {
		requests := withMissing(podspec.ContainerRequests(spec), shared.Limits)
		maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return !isCompute(name) && !isHugePages(name)
		})
		shared.Requests = withMissing(shared.Requests, requests)
	}
	status := &pod.Status
	switch {
	case status.PodIP == "" && len(status.PodIPs) > 0:
		status.PodIP = status.PodIPs[0].IP
	case status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP):
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
}

// requestLimits requests the limit of each resource that has no request.
func requestLimits(resources *corev1.ResourceRequirements) {
	resources.Requests = withMissing(resources.Requests, resources.Limits)
}

// withMissing fills the gaps in list from fallback.
func withMissing(list, fallback corev1.ResourceList) corev1.ResourceList {
	for name, quantity := range fallback {
		if _, ok := list[name]; ok {
			continue
		}
		if list == nil {
			list = corev1.ResourceList{}
		}
		list[name] = quantity.DeepCopy()
	}
	return list
}

func defaultPodSpec(spec *corev1.PodSpec) {
	orDefault(&spec.DNSPolicy, corev1.DNSClusterFirst)
	orDefault(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	orDefault(&spec.SchedulerName, corev1.DefaultSchedulerName)
	orEmpty(&spec.SecurityContext)
	orPoint(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	orDefault(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	roundResources(spec.Overhead, valueOf(spec.Resources).Limits, valueOf(spec.Resources).Requests)
	for i := range spec.Volumes {
		defaultVolume(&spec.Volumes[i].VolumeSource)
	}
	for i := range spec.InitContainers {
		defaultContainer(&spec.InitContainers[i])
	}
	for i := range spec.Containers {
		defaultContainer(&spec.Containers[i])
	}
	for i := range spec.EphemeralContainers {
		defaultContainer((*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
}

func defaultContainer(container *corev1.Container) {
	orDefault(&container.ImagePullPolicy, pullPolicyFor(container.Image))
	orDefault(&container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	orDefault(&container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	roundResources(container.Resources.Limits, container.Resources.Requests)
	for i := range container.Ports {
		orDefault(&container.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			defaultFieldRef(variable.ValueFrom.FieldRef)
		}
	}
	defaultProbe(container.LivenessProbe)
	defaultProbe(container.ReadinessProbe)
	defaultProbe(container.StartupProbe)
	if hooks := container.Lifecycle; hooks != nil {
		defaultHTTPGet(valueOf(hooks.PostStart).HTTPGet)
		defaultHTTPGet(valueOf(hooks.PreStop).HTTPGet)
	}
}

// imageReference is a registry, a repository, a tag and a digest. Only the repository is needed.
var imageReference = regexp.MustCompile(`^(([a-zA-Z\d]([a-zA-Z\d.-]*[a-zA-Z\d])?|\[[a-fA-F\d:]+\])(:\d+)?/)?` +
	`[a-z\d]+(([._/]|__|-+)[a-z\d]+)*(:\w[\w.-]{0,127})?(@\w+:[a-f\d]{32,})?$`)

var isImageReference = remembered(func(image string) []string {
	if !imageReference.MatchString(image) {
		return []string{"invalid reference format"}
	}
	return nil
})

// pullPolicyFor is Always for the tag "latest", which is implied by a well-formed
// reference with neither tag nor digest.
func pullPolicyFor(image string) corev1.PullPolicy {
	// A repository's path has at most 255 characters, with the "library/" that may be implied.
	const longest = 255 - len("library/")
	name, _, pinned := strings.Cut(image, "@")
	repository, tag, tagged := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ":")
	if (tag == "latest" || !tagged && !pinned) && len(repository) <= longest && len(isImageReference(image)) == 0 {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// roundResources rounds up to thousandths, the finest amount that is stored.
func roundResources(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			if exact := quantity.RoundUp(resource.Milli); !exact {
				list[name] = quantity
			}
		}
	}
}

func defaultProbe(probe *corev1.Probe) {
	if probe == nil {
		return
	}
	orDefault(&probe.TimeoutSeconds, 1)
	orDefault(&probe.PeriodSeconds, 10)
	orDefault(&probe.SuccessThreshold, 1)
	orDefault(&probe.FailureThreshold, 3)
	defaultHTTPGet(probe.HTTPGet)
	if probe.GRPC != nil {
		orPoint(&probe.GRPC.Service, "")
	}
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		orDefault(&get.Path, "/")
		orDefault(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		orDefault(&ref.APIVersion, "v1")
	}
}

func defaultVolume(source *corev1.VolumeSource) {
	const fileMode = 0o644
	if *source == (corev1.VolumeSource{}) {
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
	}
	defaultOldDriver(source)
	if v := source.HostPath; v != nil {
		orEmpty(&v.Type)
	}
	if v := source.Secret; v != nil {
		orPoint(&v.DefaultMode, fileMode)
	}
	if v := source.ConfigMap; v != nil {
		orPoint(&v.DefaultMode, fileMode)
	}
	if v := source.DownwardAPI; v != nil {
		orPoint(&v.DefaultMode, fileMode)
		defaultDownwardFiles(v.Items)
	}
	if v := source.Projected; v != nil {
		orPoint(&v.DefaultMode, fileMode)
		for _, part := range v.Sources {
			defaultDownwardFiles(valueOf(part.DownwardAPI).Items)
			if token := part.ServiceAccountToken; token != nil {
				orPoint(&token.ExpirationSeconds, 3600)
			}
		}
	}
	if v := source.Ephemeral; v != nil && v.VolumeClaimTemplate != nil {
		defaultClaimSpec(&v.VolumeClaimTemplate.Spec)
	}
}

func defaultDownwardFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		defaultFieldRef(file.FieldRef)
	}
}

// dropGatedFields removes the fields whose feature gates are off by default.
func dropGatedFields(spec *corev1.PodSpec) {
	spec.HostnameOverride = nil
	var images []string
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Image != nil && !seenBefore(&images, v.Name) })
	for i := range spec.Containers {
		spec.Containers[i].RestartPolicy = nil
	}
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		for j := range valueOf(volume.Projected).Sources {
			source := &volume.Projected.Sources[j]
			source.ClusterTrustBundle, source.PodCertificate = nil, nil
		}
	}
	for container := range podspec.Containers(spec) {
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return slices.Contains(images, m.Name) })
		if container.RestartPolicyRules = nil; !podspec.IsSidecar(container) {
			container.RestartPolicy = nil
		}
		if hooks := container.Lifecycle; hooks != nil && hooks.StopSignal != nil {
			if hooks.StopSignal = nil; *hooks == (corev1.Lifecycle{}) {
				container.Lifecycle = nil
			}
		}
		for _, variable := range container.Env {
			if variable.ValueFrom != nil {
				variable.ValueFrom.FileKeyRef = nil
			}
		}
	}
}
